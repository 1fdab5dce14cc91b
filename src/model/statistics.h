#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/geometry.h"

namespace dsvalidate {

/// A histogram's bar. It takes what is at least `from`, and under the next bar's.
struct Bucket {
  std::string_view name;
  double from = 0;
  std::uint64_t count = 0;
};

inline void count_in(std::span<Bucket> buckets, double value, std::uint64_t count = 1) {
  // Fractions are often float32, which would put a box of exactly 32 px on either side of that edge.
  constexpr double kRounding = 1 + 1e-5;
  std::size_t index = buckets.size() - 1;
  while (index > 0 && value * kRounding < buckets[index].from) --index;
  buckets[index].count += count;
}

/// Width against height, each as a share of the image's, on log scales. Smaller boxes go to the first cells.
struct ShapeGrid {
  static constexpr int kOctaves = 9;
  static constexpr int kCellsPerOctave = 5;
  static constexpr int kSide = kOctaves * kCellsPerOctave;
  /// Cells are numbered row by row, from the narrowest and flattest.
  static constexpr int kCells = kSide * kSide;
};

/// Histograms hold valid boxes only, and of those only the ones whose measure is known.
struct BoxStatistics {
  std::uint64_t valid = 0;
  std::uint64_t invalid = 0;
  /// By the side of a square of the same area, in COCO's three sizes.
  std::array<Bucket, 3> by_pixels{{{"under 32 px", 0}, {"32 to 96 px", 32}, {"96 px and up", 96}}};
  /// The same side, as a share of the image's.
  std::array<Bucket, 6> by_share{{{"under 2%", 0},
                                  {"2% to 5%", 0.02},
                                  {"5% to 10%", 0.05},
                                  {"10% to 25%", 0.1},
                                  {"25% to 50%", 0.25},
                                  {"50% and up", 0.5}}};
  /// By width over height, in pixels.
  std::array<Bucket, 5> by_shape{{{"under 1:3", 0},
                                  {"1:3 to 2:3", 1.0 / 3},
                                  {"2:3 to 3:2", 2.0 / 3},
                                  {"3:2 to 3:1", 1.5},
                                  {"3:1 and up", 3}}};
  std::vector<std::uint64_t> grid = std::vector<std::uint64_t>(ShapeGrid::kCells);
};

struct SplitCounts {
  std::uint64_t images = 0;
  std::uint64_t empty_images = 0;
  std::uint64_t objects = 0;
  std::uint64_t keypoints = 0;                                ///< Labelled points.
  std::map<std::string, std::uint64_t, std::less<>> classes;  ///< Objects by class.
};

struct PointCoverage {
  std::string name;
  std::uint64_t objects = 0;  ///< Those that have a place for this point.
  std::uint64_t labelled = 0;
  std::uint64_t occluded = 0;  ///< Of the labelled ones.
};

/// A model's anchors, in the terms of ShapeGrid.
struct AnchorMap {
  /// What a box of some size reaches at most places in the image.
  enum class Reach : std::uint8_t { nothing, min_iou, matched };

  std::string model;
  bool assumed = false;
  std::optional<Size> image;  ///< The size that they are for, when they depend on it.
  double min_iou = 0;
  double matched_iou = 0;
  std::vector<Size> shapes;
  std::vector<Reach> reach;  ///< By cell.
};

/// What some datasets hold, taken together.
struct Statistics {
  /// Each sample counts once here, however many splits list it. Classes that are only declared have a 0.
  SplitCounts total;
  std::map<std::string, SplitCounts> splits;                       ///< The empty name is for no split.
  std::map<std::uint64_t, std::uint64_t> images_by_objects;        ///< How many images have each count.
  std::map<std::pair<double, double>, std::uint64_t> image_sizes;  ///< How many have each width and height.
  BoxStatistics boxes;
  std::vector<PointCoverage> points;  ///< In the datasets' order.
  std::optional<AnchorMap> anchors;
};

}  // namespace dsvalidate
