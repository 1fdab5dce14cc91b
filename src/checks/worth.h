#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "checks/fold.h"
#include "checks/images.h"

namespace dsvalidate {

/// Counts objects that are each valid alone, and that teach nothing or the wrong thing when most are so.
struct Worth {
  /// Stored by position, so append only.
  enum Count : std::uint8_t {
    objects,
    crowds,
    listing_points,
    marking_points,  ///< Of those, with a point that is not left out.
    posed,           ///< Objects with a sound box and a labelled point.
    apart,           ///< Of those, with most points well outside the box.
    at_origin,       ///< Of those, with all points in the first pixel.
    exchanged,       ///< Of those, with the points inside once x and y change places.
    kCounts
  };

  std::array<std::uint64_t, kCounts> counts{};

  void add(const Seen& seen);
  void merge(const Worth& later, std::uint64_t rows_before);
  void store(stored::State& out) const;
  void load(const stored::State& in, const Origin& origin);
  /// iscrowd-widespread, keypoint-box-mismatch, and split-empty for a pose dataset without points.
  void conclude(const Loader& loader, std::vector<LateProblem>& problems) const;
};

}  // namespace dsvalidate
