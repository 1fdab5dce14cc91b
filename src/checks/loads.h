#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "checks/fold.h"
#include "checks/images.h"
#include "dsvalidate/lint.h"

namespace dsvalidate {

/// What a loader yields of each split.
struct Loads {
  std::map<std::string, Load> splits;  ///< Under "", the samples that name none.
  std::uint64_t images = 0;            ///< Fewer than the dataset's where a stored part has no counts.
  bool stopped = false;                ///< The loader yields nothing at all.
  /// The splits in which Losses::by_error held. "" stands for all.
  std::set<std::string> explained;

  void add(const Seen& seen);
  void merge(const Loads& later, std::uint64_t rows_before);
  void store(stored::State& out) const;
  void load(const stored::State& in, const Origin& origin);

  /// `dataset_splits` are those of the samples that name none.
  std::vector<Load> conclude(const std::vector<std::string>& dataset_splits) const;
};

/// One dataset's part in the check of whole splits.
struct LoadsOfDataset {
  const Dataset* dataset = nullptr;
  std::vector<Load> loads;
  std::set<std::string> explained;  ///< As in Loads.
};

/// split-empty. The datasets of one format are taken for parts of the same splits.
void check_splits(std::span<const LoadsOfDataset> datasets, std::vector<LateProblem>& problems);

}  // namespace dsvalidate
