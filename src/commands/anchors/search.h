#pragma once

#include <optional>
#include <span>

#include "model/geometry.h"
#include "trainers/anchors.h"

namespace dsvalidate {

/// A valid box, with the size of its image where that is known.
struct SizedBox {
  Rect fractions;
  std::optional<Size> image;
};

/// Looks for generator settings under which more of `boxes` reach `threshold`, with at most twice the anchors
/// on an image of size `usual`. The resizer and the network stay as they are. The result is the best that was
/// found, which may be no better than the model's own, and each of its numbers survives being written to a
/// config. `model` must have anchors for `usual` and for each box. The time grows with the boxes, so give a
/// sample.
AnchorSettings search_anchors(const AnchorModel& model, std::span<const SizedBox> boxes, double threshold,
                              std::optional<Size> usual);

}  // namespace dsvalidate
