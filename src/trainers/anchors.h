#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "model/geometry.h"
#include "trainers/anchor_settings.h"

namespace dsvalidate {

struct AnchorMatch {
  double iou = 0;
  Rect anchor;  ///< In fractions of the image. Meaningless when `iou` is 0.
};

/// Evenly spaced stretches of one length along one axis, in input pixels.
struct AnchorRow {
  double length = 0;
  double first = 0;  ///< The first one's centre.
  double stride = 1;
  double count = 0;
};

/// The anchors of one shape on one feature map: every stretch of `x` with every stretch of `y`.
struct AnchorGrid {
  AnchorRow x;
  AnchorRow y;
};

/// Where a resized image lies in the network's input: at its top left.
struct InputFrame {
  Size content;
  Size input;
};

/// A model's anchors for one image size. A query costs in proportion to the shapes, not the anchors.
/// Boxes must be finite; one with no area meets no anchor.
class AnchorSet {
 public:
  AnchorSet(InputFrame frame, std::vector<AnchorGrid> grids, EdgeAnchors edge);

  /// After pruning.
  std::uint64_t count() const { return count_; }
  AnchorMatch best(const Rect& fractions) const;
  /// Whether best(fractions).iou is at least `iou`. It stops at the first anchor that shows so.
  bool reaches(const Rect& fractions, double iou) const;

  const InputFrame& frame() const { return frame_; }
  /// By rising area.
  const std::vector<AnchorGrid>& grids() const { return grids_; }

 private:
  /// These two work in input pixels. Without clipping, the nearest anchor of a shape is also its best.
  AnchorMatch nearest_of(const AnchorGrid& grid, const Rect& box) const;
  AnchorMatch best_clipped_of(const AnchorGrid& grid, const Rect& box) const;

  InputFrame frame_;
  std::vector<AnchorGrid> grids_;
  std::vector<double> areas_;
  bool clipped_;
  std::uint64_t count_ = 0;
};

/// A model's anchors for any image. Safe to share between threads.
class AnchorModel {
 public:
  /// Throws Error when there would be no anchor shapes, or absurdly many anchors.
  explicit AnchorModel(AnchorSettings settings);

  /// Cheap enough to call for each image. Null when the size is needed, and is unknown or not a real one.
  std::shared_ptr<const AnchorSet> for_image(std::optional<Size> image) const;

  const AnchorSettings& settings() const { return settings_; }

 private:
  AnchorSettings settings_;
  std::shared_ptr<const AnchorSet> fixed_;  ///< Set when every image gets the same anchors.
  mutable std::mutex mutex_;
  /// By the size of the content, which many image sizes share.
  mutable std::map<std::pair<double, double>, std::shared_ptr<const AnchorSet>> cache_;
};

}  // namespace dsvalidate
