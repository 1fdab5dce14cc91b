#pragma once

#include <cstdint>
#include <optional>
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

}  // namespace dsvalidate
