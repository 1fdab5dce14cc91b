#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "checks/labels.h"

/// What class ids mean in each split, and whether the splits agree.
namespace dsvalidate {

/// No class is given an id above this, so that counting on cannot overflow.
inline constexpr std::int64_t kLargestClassId = std::int64_t{1} << 62;

/// Labels whose ids go by one list: a dataset's, or those of its files that lie with a list of their own.
struct ClassScope {
  const ClassesOfDataset* owner = nullptr;
  std::size_t dataset = 0;
  std::string split;
  std::string folder;  ///< Empty for a whole dataset.
  /// For records with no label map, it has no file and holds the id that most objects of each text have.
  ClassList list;
  std::map<std::int64_t, std::uint64_t> uses;  ///< Objects, by id.
  /// The scope whose ids this one must have: the training split of the same data, or else its validation
  /// split.
  std::optional<std::size_t> reference;

  bool ids_are_places() const { return owner->syntax == ClassSyntax::names; }
  /// What a message calls it.
  const std::string& place() const { return folder.empty() ? owner->dataset->path : folder; }
  /// Of classes with one name, the one that most objects have. There is at least one.
  const Class* most_used(std::span<const Class* const> namesakes) const;
};

/// Each dataset's own comes before those of its folders. They point into `datasets`.
std::vector<ClassScope> class_scopes(std::span<const ClassesOfDataset> datasets);

/// For each class of `scope`, the one of `reference` that its name stands for, or null.
std::vector<const Class*> counterparts(const ClassScope& scope, const ClassScope& reference);

/// The classes that have objects in `scope`, and an id that means something else in `reference` or nothing.
std::vector<std::size_t> misnumbered(const ClassScope& scope, const ClassScope& reference);

/// Why the objects cannot be given other ids. `declared` are those that have a class afterwards, and `moved`
/// those that are replaced. Empty when they can.
std::string why_not_renumber(const ClassScope& scope, const std::set<std::int64_t>& declared,
                             const std::map<std::int64_t, std::int64_t>& moved = {});

/// class-ids-differ.
void check_class_ids(std::span<const ClassesOfDataset> datasets, std::vector<LateProblem>& problems);

}  // namespace dsvalidate
