#pragma once

#include <cstdint>
#include <map>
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
  bool by_error = false;               ///< As Losses::by_error, of any sample.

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
  bool has_error = false;  ///< Then the cause of what it loses has been told.
};

/// split-empty. The datasets of one format are taken for parts of the same splits.
void check_splits(std::span<const LoadsOfDataset> datasets, std::vector<LateProblem>& problems);

}  // namespace dsvalidate
