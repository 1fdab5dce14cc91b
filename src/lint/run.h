#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "checks/dataset_state.h"
#include "fs/spool.h"
#include "lint/baseline.h"
#include "lint/findings.h"
#include "lint/scan.h"

namespace dsvalidate {

struct LintHooks {
  Survey* survey = nullptr;
  /// Changes each sample before it is checked, on any thread. It is how a fix is tried without writing.
  std::function<void(std::size_t dataset, Sample&, SampleKey, const CheckContext&)> transform;
};

/// Takes runs of packed findings (see pack()), in order.
using PackedSink = std::function<void(std::string_view)>;

/// Reads one dataset, and runs the sample checks unless `findings` is empty. What is left to judge is in the
/// state.
DatasetState lint_dataset(Job& job, std::size_t number, Environment& environment,
                          const RuleSettings& settings, const LintHooks& hooks, const PackedSink& findings);

/// discover(), with a remark on each fix of these datasets that was cut off.
Workload discover_for_lint(FileSystem& fs, const Options& options);

/// Turns the passes over a workload's datasets into findings and a summary.
class LintRun {
 public:
  /// The arguments outlive it. The sink may be empty.
  LintRun(Workload& workload, Environment& environment, const FindingSink& sink);

  /// Reads every dataset, then finish().
  Summary run(const LintHooks& hooks = {});

  /// Reads and reports the next dataset of the workload.
  void read_dataset(const LintHooks& hooks);
  /// Reports the next dataset of the workload, from the state and the packed findings that reading it gave.
  /// They are held until now because what is true of a whole dataset changes them.
  void add_dataset(DatasetState state, Spool& findings);
  /// Reports what spans datasets.
  Summary finish();

  const RuleSettings& settings() const { return settings_; }
  const std::vector<DatasetState>& states() const { return states_; }

 private:
  void emit(const Finding& finding);
  void emit(const LateProblem& late, const Trainer* trainer);
  void describe(const Job& job, const DatasetState& state);

  Workload& workload_;
  Environment& environment_;
  const FindingSink& sink_;
  RuleSettings settings_;
  std::unique_ptr<Baseline> baseline_;  // Null without one.
  std::vector<DatasetState> states_;
  std::vector<bool> has_cause_;  // For each dataset.
  Summary summary_;
};

}  // namespace dsvalidate
