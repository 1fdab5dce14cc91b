#include "trainers/anchor_reach.h"

#include <algorithm>
#include <cmath>

namespace dsvalidate {

std::optional<Size> smallest_match(const AnchorSet& anchors, double threshold) {
  if (anchors.grids().empty()) return std::nullopt;
  const auto area = [](const AnchorGrid& grid) { return grid.x.length * grid.y.length; };
  const auto elongation = [](const AnchorGrid& grid) {
    return std::abs(std::log(grid.x.length / grid.y.length));
  };
  // The ratios of one scale have the same area but for rounding. The squarest is the easiest to picture.
  constexpr double kSameArea = 1.02;
  const AnchorGrid* chosen = &anchors.grids().front();
  for (const AnchorGrid& grid : anchors.grids()) {
    if (area(grid) > area(anchors.grids().front()) * kSameArea) break;
    if (elongation(grid) < elongation(*chosen)) chosen = &grid;
  }
  return Size{chosen->x.length * std::sqrt(threshold), chosen->y.length * std::sqrt(threshold)};
}

double finest_stride(const AnchorSet& anchors) {
  if (anchors.grids().empty()) return 0;
  const auto stride = [](const AnchorGrid& grid) { return std::max(grid.x.stride, grid.y.stride); };
  return stride(*std::ranges::min_element(anchors.grids(), {}, stride));
}

double enlargement_needed(Size box, double stride, double threshold) {
  // On average a box is a quarter of a stride off the nearest centre, on each axis. Two equal boxes that are
  // that far apart share (1 - a/k)(1 - b/k) of their area at enlargement k; this solves for the share needed.
  const double a = stride / 4 / box.width;
  const double b = stride / 4 / box.height;
  const double spare = 1 - 2 * threshold / (1 + threshold);
  return (a + b + std::sqrt((a + b) * (a + b) - 4 * a * b * spare)) / (2 * spare);
}

}  // namespace dsvalidate
