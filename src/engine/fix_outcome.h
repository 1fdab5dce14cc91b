#pragma once

#include <string>
#include <vector>

#include "engine/destination.h"
#include "engine/fix_plans.h"
#include "engine/fix_tally.h"
#include "engine/lint_run.h"

namespace dsvalidate {

/// An Error for options that contradict each other.
void check_request(const FixOptions& options);

/// Builds the result of a fix, here or on a cluster, and stops one whose output must not appear. Call it in
/// this order. The arguments outlive it.
class FixOutcome {
 public:
  FixOutcome(const Workload& workload, const std::vector<Destination>& destinations,
             const FixOptions& options, const FixPlans& plans);

  /// For each dataset in turn.
  void add_dataset(const FixCounts& counts);
  bool is_written(const Destination& destination) const;

  /// For the lint of the output: passes each finding on, under the name that its file will have.
  FindingSink renaming(const FindingSink& sink) const;
  void check_output(Summary remaining, const std::vector<DatasetState>& states);

  /// Once the output has appeared.
  FixResult finish(FileSystem& fs, std::vector<std::string> backups);

 private:
  std::string name_in_output(std::size_t job, const std::string& name) const;
  void describe(FileSystem& fs, const Destination& destination);

  const Workload& workload_;
  const std::vector<Destination>& destinations_;
  const FixOptions& options_;
  const FixPlans& plans_;
  std::vector<bool> changed_;                 // By job.
  std::vector<std::uint64_t> boxes_dropped_;  // By job.
  FixResult result_;
};

}  // namespace dsvalidate
