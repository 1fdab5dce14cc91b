#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "checks/fold.h"
#include "checks/images.h"
#include "model/dataset.h"

namespace dsvalidate {

/// How often each class is used, and where the rare spellings are.
struct ClassUsage {
  /// A spelling with more objects than this is cited once, with its count.
  static constexpr std::size_t kMostPlaces = 200;

  struct Use {
    std::uint64_t row = 0;
    std::uint32_t object = 0;
    std::uint32_t line = 0;
  };
  struct Spelling {
    std::uint64_t count = 0;
    std::vector<Use> first;  ///< Up to kMostPlaces.
  };

  std::map<std::string, Spelling> texts;
  std::map<std::int64_t, std::uint64_t> ids;  ///< Of the objects that have no text.

  void add(const Seen& seen);
  void merge(const ClassUsage& later, std::uint64_t rows_before);
  void store(stored::State& out) const;
  void load(const stored::State& in, const Origin& origin);
};

/// One dataset's part in the checks that span a run.
struct ClassesOfDataset {
  const ClassUsage* usage = nullptr;
  const ClassList* declared = nullptr;  ///< Its label map, else its own list. May be empty.
  std::string_view format;
};

/// label-spelling and class-unused. A class that any dataset with the same list uses is used.
void check_class_usage(std::span<const ClassesOfDataset> datasets, std::vector<LateProblem>& problems);

}  // namespace dsvalidate
