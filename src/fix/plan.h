#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "checks/dataset_state.h"
#include "checks/labels.h"
#include "fix/sample_fix.h"
#include "formats/class_lists.h"
#include "lint/scan.h"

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

/// The plan for one dataset, from the state that reading it left.
FixPlan plan_from(const Repairs& repairs, const Job& job, const DatasetState& state, const Options& options);

struct FixPlans {
  std::vector<FixPlan> plans;        ///< One for each job.
  std::vector<DatasetState> states;  ///< Of the input.
  std::vector<std::string> warnings;
  std::vector<ListChange> lists;
};

/// The sample as --fix-sizes alone would leave it.
Sample with_real_size(const Sample& sample, SampleKey key, const CheckContext& context);

/// The state of a job's dataset; with `real_sizes`, as it would be after --fix-sizes.
using StateReader = std::function<DatasetState(std::size_t job, bool real_sizes)>;

/// Fills in FixPlan::own_images. In place, a folder that a link leads out of the dataset to is left alone.
void find_own_images(FileSystem& fs, const Workload& workload, bool in_place, FixPlans& plans);

/// Learns what no single sample can tell. Without `read`, it reads the workload itself. It leaves each job
/// with its classes as the fix will.
FixPlans plan_fixes(const Repairs& repairs, Workload& workload, Environment& environment,
                    StateReader read = {});

}  // namespace dsvalidate
