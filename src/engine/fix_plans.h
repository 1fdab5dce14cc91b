#pragma once

#include <vector>

#include "checks/dataset_state.h"
#include "engine/scan.h"
#include "fixes/sample_fix.h"

namespace dsvalidate {

/// The plan for one dataset, from the state that reading it left.
FixPlan plan_from(const Repairs& repairs, const Job& job, const DatasetState& state, const Options& options);

struct FixPlans {
  std::vector<FixPlan> plans;        ///< One for each job.
  std::vector<DatasetState> states;  ///< Of the input.
  std::vector<std::string> warnings;
};

/// Reads the workload once, to learn what no single sample can tell.
FixPlans plan_fixes(const Repairs& repairs, Workload& workload, Environment& environment);

}  // namespace dsvalidate
