#pragma once

#include "formats/format.h"

namespace dsvalidate {

/// COCO JSON: boxes, polygons, run-length masks and keypoints.
const Format& coco_format();

}  // namespace dsvalidate
