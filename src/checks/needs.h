#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "checks/fold.h"
#include "checks/images.h"

namespace dsvalidate {

struct Needs;

/// What a dataset's objects have besides their boxes, to be held against what a pipeline config reads.
struct Extras {
  enum MaskKind : std::uint8_t { no_mask, floats, png };

  std::map<std::int64_t, std::uint64_t> by_mask;    ///< Objects, by MaskKind.
  std::map<std::int64_t, std::uint64_t> by_points;  ///< Objects, by how many keypoints they list.

  void add(const Seen& seen);
  void merge(const Extras& later, std::uint64_t rows_before);
  void store(stored::State& out) const;
  void load(const stored::State& in, const Origin& origin);
  /// config-needs.
  void conclude(const Needs& needs, const Storage& storage, std::vector<LateProblem>& problems) const;
};

}  // namespace dsvalidate
