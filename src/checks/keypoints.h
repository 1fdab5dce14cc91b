#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "checks/fold.h"
#include "checks/images.h"
#include "model/dataset.h"

namespace dsvalidate {

/// Counts of positive numbers in bins about 9% wide, for quantiles that merge exactly.
struct LogHistogram {
  int first_bin = 0;
  std::vector<std::uint64_t> bins;
  std::uint64_t count = 0;

  void add(double value);
  void add_to_bin(int bin, std::uint64_t more);
  void merge(const LogHistogram& other);
  double quantile(double share) const;
};

/// How a dataset's keypoints are labelled, and what proportions its animals have.
struct PoseUsage {
  /// Of each body part, only so many of the most distant points are judged.
  static constexpr std::size_t kMostCandidates = 200;

  struct FileCounts {
    std::uint64_t points = 0;
    std::uint64_t blank = 0;  ///< NaN or empty in both x and y.
  };
  /// A point that lies apart from the rest of its animal.
  struct Candidate {
    std::string individual;
    std::string label;
    std::uint64_t row = 0;
    std::uint32_t object = 0;
    std::uint32_t point = 0;
    std::uint32_t line = 0;
    bool all_labelled = false;  ///< No point of its animal is hidden.
    double x = 0;
    double y = 0;
    double gap = 0;
    double span = 0;
  };
  /// Lengths are in pixels; for an object with a box, in diagonals of that box.
  struct Part {
    std::uint64_t labelled = 0;
    LogHistogram gaps;   ///< From this part to the nearest other point of its animal.
    LogHistogram spans;  ///< The diagonal of those other points' extent.
    std::vector<Candidate> candidates;
  };
  /// Consecutive images whose objects have equally many points, in a format that declares no number.
  struct Stretch {
    std::uint64_t first_row = 0;
    std::uint64_t rows = 0;
    std::size_t points = 0;
  };

  std::map<std::uint32_t, FileCounts> files;
  std::map<std::string, Part, std::less<>> parts;  ///< By name; by "#" and number where points have none.
  std::vector<Stretch> stretches;

  void add(const Seen& seen);
  void merge(const PoseUsage& later, std::uint64_t rows_before);
  void store(stored::State& out) const;
  void load(const stored::State& in, const Origin& origin);
};

/// keypoint-unlabelled, bodypart-unlabelled, keypoint-outlier, and keypoint-count between images.
void check_pose_usage(const PoseUsage& usage, const Dataset& dataset, std::vector<LateProblem>& problems);

}  // namespace dsvalidate
