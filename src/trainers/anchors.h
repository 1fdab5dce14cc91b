#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "model/geometry.h"

/// All that decides where a model's anchors lie, as plain values. Names and defaults are the trainer's.
namespace dsvalidate {

/// How an image becomes the network's input.
struct Resizer {
  enum class Kind {
    fixed,        ///< Stretched to `size`.
    keep_aspect,  ///< As large as `min_side` and `max_side` allow, rounded.
    torchvision,  ///< Likewise, but rounded down.
    identity,
    shrink,   ///< A long side above `max_side` is brought down to it.
    enlarge,  ///< A short side below `min_side` is brought up to it.
  };

  Kind kind = Kind::fixed;
  Size size{300, 300};
  double min_side = 600;
  double max_side = 1024;
  bool pad_to_square = false;  ///< Of `max_side`.
  double pad_to_multiple = 1;

  bool operator==(const Resizer&) const = default;
};

/// The sizes of the feature maps that carry anchors.
struct Extractor {
  std::vector<double> strides;  ///< One a map, in input pixels.
  bool inception_v3 = false;    ///< Its unpadded convolutions give smaller maps than the strides would.
  double pad_to_multiple = 1;

  bool operator==(const Extractor&) const = default;
};

/// ssd_anchor_generator. Scales are shares of the input's short side; a ratio is width over height.
struct SsdGenerator {
  double min_scale = 0.2;
  double max_scale = 0.95;
  std::vector<double> scales;  ///< One a map. When given, it replaces the range.
  std::vector<double> aspect_ratios;
  double interpolated_ratio = 1;
  bool reduce_lowest_layer = true;
  Size base{1, 1};
  std::vector<Size> strides;  ///< In pixels; none, or one a map.
  std::vector<Size> offsets;

  bool operator==(const SsdGenerator&) const = default;
};

/// multiscale_anchor_generator.
struct MultiscaleGenerator {
  int min_level = 3;
  double anchor_scale = 4;
  int scales_per_octave = 2;
  std::vector<double> aspect_ratios;

  bool operator==(const MultiscaleGenerator&) const = default;
};

/// grid_anchor_generator, in pixels.
struct GridGenerator {
  Size base{256, 256};
  Size stride{16, 16};
  Size offset;
  std::vector<double> scales;
  std::vector<double> aspect_ratios;

  bool operator==(const GridGenerator&) const = default;
};

/// torchvision's AnchorGenerator. Here alone, a ratio is height over width.
struct TorchvisionGenerator {
  std::vector<std::vector<double>> sizes;  ///< In pixels, a list for each map.
  std::vector<double> aspect_ratios;

  bool operator==(const TorchvisionGenerator&) const = default;
};

/// What becomes of an anchor that crosses the input's edge.
enum class EdgeAnchors { kept, pruned, clipped };

struct AnchorSettings {
  Resizer resizer;
  Extractor extractor;
  std::variant<SsdGenerator, MultiscaleGenerator, GridGenerator, TorchvisionGenerator> generator;
  EdgeAnchors edge = EdgeAnchors::kept;

  bool operator==(const AnchorSettings&) const = default;
};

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
struct Placement {
  Size content;
  Size input;
};

/// A model's anchors for one image size. A query costs in proportion to the shapes, not the anchors.
/// Boxes must be finite; one with no area meets no anchor.
class AnchorSet {
 public:
  AnchorSet(Placement placement, std::vector<AnchorGrid> grids, EdgeAnchors edge);

  /// After pruning.
  std::uint64_t count() const { return count_; }
  AnchorMatch best(const Rect& fractions) const;
  /// Whether best(fractions).iou is at least `iou`. It stops at the first anchor that shows so.
  bool reaches(const Rect& fractions, double iou) const;

  const Placement& placement() const { return placement_; }
  /// By rising area.
  const std::vector<AnchorGrid>& grids() const { return grids_; }

 private:
  /// These two work in input pixels. Without clipping, the nearest anchor of a shape is also its best.
  AnchorMatch nearest_of(const AnchorGrid& grid, const Rect& box) const;
  AnchorMatch best_clipped_of(const AnchorGrid& grid, const Rect& box) const;

  Placement placement_;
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

// Where the trainers put an image and its anchors.

Placement placement_for(const Resizer& resizer, Size image);

/// Before any is pruned or clipped.
std::vector<AnchorGrid> lay_out_anchors(const AnchorSettings& settings, Size input);

/// How many grids lay_out_anchors() gives at most, without making them.
double shape_bound(const AnchorSettings& settings);

/// The scale of each of `layers` feature maps, and the one after the last.
std::vector<double> layer_scales(const SsdGenerator& generator, std::size_t layers);

}  // namespace dsvalidate
