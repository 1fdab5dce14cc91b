#pragma once

#include <functional>
#include <string_view>

#include "checks/dataset_state.h"
#include "engine/rule_settings.h"
#include "engine/scan.h"
#include "engine/survey.h"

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

}  // namespace dsvalidate
