#pragma once

#include "formats/format.h"

namespace dsvalidate {

/// Pascal VOC: an XML file for each image.
const Format& voc_format();

}  // namespace dsvalidate
