#include "engine/rule_settings.h"

#include <fmt/core.h>

#include "dsvalidate/error.h"
#include "io/glob.h"
#include "model/text.h"

namespace dsvalidate {
namespace {

std::size_t number_of(const Rule& rule) { return static_cast<std::size_t>(&rule - rules().data()); }

/// The rules that an id, a family such as "box" or "box-", or a glob names.
std::vector<std::size_t> matching(const std::string& pattern) {
  if (const Rule* exact = find_rule(pattern)) return {number_of(*exact)};
  const std::string glob = is_glob(pattern) ? pattern : pattern + (pattern.ends_with('-') ? "*" : "-*");
  std::vector<std::size_t> found;
  for (const Rule& rule : rules()) {
    if (glob_matches(glob, std::string(rule.id))) found.push_back(number_of(rule));
  }
  if (found.empty()) rule_named(pattern);
  return found;
}

}  // namespace

const Rule& rule_named(std::string_view id) {
  if (const Rule* rule = find_rule(id)) return *rule;
  std::vector<std::string> ids;
  for (const Rule& rule : rules()) ids.emplace_back(rule.id);
  const std::string guess = did_you_mean(id, ids);
  throw Error(fmt::format("there is no rule {}{}", in_quotes(id),
                          guess.empty() ? "; `dsvalidate rules` lists them" : guess));
}

RuleSettings::RuleSettings(const Options& options)
    : settings_(rules().size(), {.on = options.select.empty()}) {
  for (const auto& [id, level] : options.levels) {
    Setting& setting = settings_[number_of(rule_named(id))];
    setting = {setting.on && level.has_value(), level};
  }
  for (const std::string& pattern : options.select) {
    for (const std::size_t i : matching(pattern)) settings_[i].on = true;
  }
  for (const std::string& pattern : options.ignore) {
    for (const std::size_t i : matching(pattern)) settings_[i].on = false;
  }
}

bool RuleSettings::is_on(std::string_view rule) const { return settings_[number_of(rule_named(rule))].on; }

std::optional<Verdict> RuleSettings::judge(const Problem& problem, const Trainer* trainer,
                                           std::string_view format) const {
  const Rule& rule = rule_named(problem.rule);
  const Setting& setting = settings_[number_of(rule)];
  const Outcome* outcome = trainer != nullptr ? trainer->outcome(rule.id, problem.variant, format) : nullptr;
  if (!setting.on || (rule.needs_model && outcome == nullptr)) return std::nullopt;

  Verdict verdict{problem.severity.value_or(rule.severity), problem.effect.value_or(rule.effect),
                  problem.consequence.empty() ? rule.consequence : problem.consequence};
  // A case that is only a note says what was not checked, which no trainer or level makes a defect.
  if (problem.severity == Severity::note) return verdict;
  if (outcome != nullptr)
    verdict = {outcome->severity.value_or(verdict.severity), outcome->effect, outcome->consequence};
  verdict.severity = setting.level.value_or(verdict.severity);
  return verdict;
}

}  // namespace dsvalidate
