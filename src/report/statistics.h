#pragma once

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "dsvalidate/lint.h"
#include "model/statistics.h"

/// The output of `stats`.
namespace dsvalidate {

std::string stats_json(const Statistics& statistics, const Summary& summary);

// Figures that every form of the output shows.

struct ObjectsPerImage {
  std::uint64_t least = 0;
  std::uint64_t median = 0;  ///< The lower one, where there are two.
  std::uint64_t most = 0;
  double mean = 0;
  std::array<Bucket, 7> histogram{{{"0", 0},
                                   {"1", 1},
                                   {"2 to 4", 2},
                                   {"5 to 9", 5},
                                   {"10 to 29", 10},
                                   {"30 to 99", 30},
                                   {"100 and up", 100}}};
};

ObjectsPerImage objects_per_image(const Statistics& statistics);

/// With their objects, the largest class first.
std::vector<std::pair<std::string, std::uint64_t>> ranked_classes(const SplitCounts& counts);

/// The few that the most images have, with how many.
std::vector<std::pair<Size, std::uint64_t>> usual_image_sizes(const Statistics& statistics);

}  // namespace dsvalidate
