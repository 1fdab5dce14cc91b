#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "checks/causes.h"
#include "checks/images.h"
#include "checks/isolation.h"
#include "checks/keypoints.h"
#include "checks/labels.h"
#include "checks/loads.h"
#include "checks/needs.h"
#include "checks/worth.h"

namespace dsvalidate {

/// All that dataset and run checks need of a stretch of samples. It is plain data, and merging the states of
/// consecutive stretches gives the state of the whole, wherever the cuts were.
struct DatasetState {
  struct Remark {
    std::uint64_t files = 0;
    std::uint32_t first_file = 0;
    std::uint32_t last_file = 0;
  };

  std::uint64_t images = 0;
  std::uint64_t objects = 0;
  std::uint64_t keypoints = 0;  ///< Labelled ones.
  std::uint64_t images_found = 0;
  std::uint64_t images_probed = 0;
  std::uint64_t images_damaged = 0;
  std::uint64_t unreadable = 0;  ///< Damaged records, and files or parts of them that are malformed.
  std::map<std::string, Remark> remarks;
  ImageIndex index;

  CauseEvidence causes;
  Isolation isolation;
  ClassUsage classes;
  PoseUsage pose;
  Loads loads;
  Extras extras;
  Worth worth;
  /// Each is a Fold.
  static constexpr std::tuple kFolds{&DatasetState::causes, &DatasetState::isolation, &DatasetState::classes,
                                     &DatasetState::pose,   &DatasetState::loads,     &DatasetState::extras,
                                     &DatasetState::worth};

  /// It sets `seen.row`. `splits` are the dataset's, for a sample that names none.
  void add(Seen seen, SampleKey key, const std::vector<std::string>& splits);
  void merge(const DatasetState& later);
  /// Without the index, which load() needs to be there.
  void store(stored::State& out) const;
  void load(const stored::State& in, std::uint32_t file);
};

}  // namespace dsvalidate
