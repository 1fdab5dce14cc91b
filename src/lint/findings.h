#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checks/images.h"
#include "dsvalidate/finding.h"
#include "dsvalidate/options.h"
#include "dsvalidate/rules.h"
#include "model/dataset.h"
#include "model/sample.h"
#include "trainers/trainer.h"
#include "trainers/verdict.h"

namespace dsvalidate {

/// Which rules the user has on, and the levels that replace those of verdict_on().
class RuleSettings {
 public:
  /// A name that fits no rule is an Error.
  explicit RuleSettings(const Options& options);

  bool is_on(RuleId rule) const;
  /// What a loader loses is the same whether or not it is reported.
  Verdict judge(const Problem& problem, const Trainer* trainer, std::string_view format) const {
    return adjust(problem, verdict_on(problem, trainer, format));
  }
  Verdict adjust(const Problem& problem, Verdict verdict) const;

 private:
  struct Setting {
    bool on = true;
    std::optional<Severity> level;
  };

  std::vector<Setting> settings_;  // In the order of rules().
};

/// An unknown id is an Error that suggests the nearest.
const Rule& rule_named(std::string_view id);

/// Where a sample is, or one of its objects or points.
Place place_in(const Dataset& dataset, const Sample& sample, std::optional<std::uint32_t> object = {},
               std::optional<std::uint32_t> point = {});

Finding finding_in_sample(const Problem& problem, const Verdict& verdict, const Dataset& dataset,
                          const Sample& sample);
Finding late_finding(const LateProblem& late, const Verdict& verdict, const Dataset& dataset,
                     const ImageIndex& index);

}  // namespace dsvalidate
