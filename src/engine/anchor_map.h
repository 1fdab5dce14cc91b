#pragma once

#include <optional>

#include "model/statistics.h"
#include "trainers/trainer.h"

namespace dsvalidate {

/// Which box sizes a trainer's anchors reach on images of one size. The trainer must have anchors.
/// Empty when they depend on the size, and there is none.
std::optional<AnchorMap> map_anchors(const Trainer& trainer, std::optional<Size> image, double min_iou);

}  // namespace dsvalidate
