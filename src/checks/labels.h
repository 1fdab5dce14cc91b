#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "checks/count_map.h"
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
    std::vector<Use> first;                     ///< Up to kMostPlaces.
    std::map<std::int64_t, std::uint64_t> ids;  ///< Of those objects that have one too.
  };

  CountMap<std::string, Spelling> texts;
  CountMap<std::int64_t, std::uint64_t> ids;  ///< Of the objects that have no text.
  /// The same, of samples that name their split.
  std::map<std::string, CountMap<std::int64_t, std::uint64_t>> ids_by_split;
  std::uint64_t hidden = 0;  ///< Places that cannot be read, and so may hold any class.

  void add(const Seen& seen);
  void merge(const ClassUsage& later, std::uint64_t rows_before);
  void store(stored::State& out) const;
  void load(const stored::State& in, const Origin& origin);
};

/// One dataset's part in the checks that span a run.
struct ClassesOfDataset {
  const ClassUsage* usage = nullptr;
  const ClassList* declared = nullptr;  ///< Its label map, else its own list. May be empty.
  const Dataset* dataset = nullptr;
  const ClassList* numbering = nullptr;    ///< The list that its objects' ids go by. May be empty.
  ClassSyntax syntax = ClassSyntax::none;  ///< Of `numbering`.
  std::string unseen;  ///< Why some labels that go by its ids may not be in this run. Mostly empty.
};

/// What is left of a name without its case, outer spaces, and choice of space, hyphen or underscore.
std::string plain_class_name(std::string_view name);

/// label-spelling and class-unused. A class that any dataset with the same list uses is used.
void check_class_usage(std::span<const ClassesOfDataset> datasets, std::vector<LateProblem>& problems);

}  // namespace dsvalidate
