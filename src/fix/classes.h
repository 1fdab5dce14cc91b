#pragma once

#include <span>
#include <string>
#include <vector>

#include "checks/labels.h"
#include "dsvalidate/fix.h"
#include "fix/sample_fix.h"
#include "formats/class_lists.h"

namespace dsvalidate {

/// What becomes of one file's list of classes.
struct ListChange {
  std::size_t dataset = 0;  ///< The first that goes by it.
  Relisting relisting;
  std::vector<Change> changes;  ///< As the user is told.
};

struct ClassPlan {
  std::vector<std::vector<ClassStep>> steps;  ///< For each dataset.
  std::vector<ListChange> lists;
  std::vector<std::string> warnings;
};

/// Works out --map-class, then --align-classes. Either is made whole or is an Error, since a class that only
/// some objects have left is a wrong label that no rule can see.
ClassPlan plan_classes(const Repairs& repairs, std::span<const ClassesOfDataset> datasets);

}  // namespace dsvalidate
