#pragma once

#include <optional>

#include "trainers/anchors.h"

/// How small a box a set of anchors can match.
namespace dsvalidate {

/// The box of least area that reaches `threshold`, in input pixels: one that lies inside the smallest anchor.
/// Empty when there are no anchors.
std::optional<Size> smallest_match(const AnchorSet& anchors, double threshold);

/// The distance between the anchors of the finest feature map, in input pixels. 0 when there are no anchors.
double finest_stride(const AnchorSet& anchors);

/// How many times larger the input must be for anchors of a box's own shape to match it as often as not.
/// Above 1, the box falls between the anchors, whatever their scales and ratios. `box` is in input pixels.
double enlargement_needed(Size box, double stride, double threshold);

}  // namespace dsvalidate
