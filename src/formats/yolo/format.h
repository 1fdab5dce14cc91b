#pragma once

#include "formats/format.h"

namespace dsvalidate {

/// YOLO: a text file for each image, with a row for each box, polygon or pose.
const Format& yolo_format();

}  // namespace dsvalidate
