#pragma once

#include <functional>
#include <set>
#include <span>
#include <vector>

#include "checks/dataset_state.h"
#include "lint/scan.h"

/// The checks that need a whole dataset or a whole run. They read no dataset, only the states that its pass
/// left.
namespace dsvalidate {

using LateSink = std::function<void(const LateProblem&)>;

/// Whether image files were looked for and none was found, which is how labels alone are checked.
bool images_absent(const Job& job, const DatasetState& state, const Options& options);

/// Whether so few images are damaged that to drop them is worth suggesting. Many have a common cause, such as
/// a download that broke off.
bool may_drop_damaged_images(const Job& job, const DatasetState& state);

/// All but whole-dataset causes, for which see Isolation::conclude().
void conclude_dataset(const Job& job, std::size_t number, const DatasetState& state, const Options& options,
                      const LateSink& report);

/// Adds what only the whole of a dataset's label-unknown findings shows.
void remark_on_unknown_classes(const Job& job, const ClassUsage& usage, std::vector<std::string>& remarks);

/// They point into the workload and the states.
std::vector<ClassesOfDataset> classes_of(const Workload& workload, std::span<const DatasetState> states,
                                         const Options& options);

void conclude_classes(const Workload& workload, std::span<const DatasetState> states, const Options& options,
                      const LateSink& report);

/// Where id 0 is never used and the last id is one too many, how many objects have that one. Else 0.
std::uint64_t objects_counted_from_one(const Dataset& dataset, const ClassUsage& usage);

/// Restates the findings of a dataset's samples in the light of all of it.
class Hindsight {
 public:
  Hindsight(const Job& job, const DatasetState& state);

  /// Takes them in their order. False for one that an earlier one now stands for.
  bool restate(Finding& finding);

 private:
  std::uint64_t from_one_;  // Where the ids look 1-based, how many objects have the last.
  bool told_from_one_ = false;
  std::string emptied_;  // A split of which the loader keeps no image, until that has been told.
  std::set<std::string_view> emptied_files_;
};

/// `has_cause` says for each dataset whether one mistake runs through it.
void conclude_splits(const Workload& workload, std::span<const DatasetState> states,
                     const std::vector<bool>& has_cause, const LateSink& report);

/// Whether comparing pixels could show a leak that this run cannot: two splits of one format have images.
bool may_hide_leaks(const Workload& workload, std::span<const DatasetState> states, const Options& options);

/// Reads the image files that may be copies of each other.
void conclude_copies(const Workload& workload, std::span<const DatasetState> states, Environment& environment,
                     const LateSink& report);

}  // namespace dsvalidate
