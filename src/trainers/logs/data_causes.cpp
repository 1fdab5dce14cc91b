#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "dsvalidate/rules.h"
#include "model/fix_flags.h"
#include "model/text.h"
#include "trainers/logs/candidates.h"

namespace dsvalidate::logs {
namespace {

using RuleHits = DataEvidence::RuleHits;

std::string place_of(const Finding& finding) {
  std::string place = finding.file;
  if (finding.line) place += fmt::format(":{}", *finding.line);
  if (finding.record) place += fmt::format(", record {}", *finding.record);
  if (!finding.image.empty()) place += fmt::format(" ({})", finding.image);
  if (finding.object) place += fmt::format(", object {}", *finding.object);
  return place;
}

std::string describe(const RuleHits& hits) {
  const Finding& first = hits.first;
  return fmt::format("{}, {}: {}: {}", first.rule, counted(hits.count, "finding"), place_of(first),
                     first.message);
}

/// The command repairs the data's other errors too, or training on its output would only fail again.
std::string remedy(const std::vector<const RuleHits*>& defects, const DataEvidence& data) {
  // The rules are listed with whole-dataset causes first, so the first defect decides whether to fix.
  const Finding& first = defects.front()->first;
  if (first.fix.empty()) {
    return fmt::format(
        "`dsvalidate lint {}` lists every place, and `dsvalidate explain {}` gives the way out.", data.paths,
        first.rule);
  }
  std::set<std::string> fixes;
  for (const auto& [rule, hits] : data.by_rule) {
    if (hits.first.severity == Severity::error || std::ranges::count(defects, &hits) > 0)
      fixes.insert(hits.fixes.begin(), hits.fixes.end());
  }
  return fmt::format("Run `dsvalidate fix {} {}`, and train on its output once that has no errors.",
                     data.paths, fix_flags(fixes));
}

/// The findings under any of `rules`, in that order. A note is never a defect.
std::vector<const RuleHits*> defects_among(const std::vector<std::string>& rules, const DataEvidence& data,
                                           Severity least) {
  std::vector<const RuleHits*> defects;
  for (const std::string& rule : rules) {
    const auto found = data.by_rule.find(rule);
    if (found != data.by_rule.end() && found->second.first.severity >= least)
      defects.push_back(&found->second);
  }
  return defects;
}

void cite(const std::vector<const RuleHits*>& defects, const DataEvidence& data, Cause& cause) {
  for (const RuleHits* hits : defects) cause.notes.push_back(describe(*hits));
  cause.advice = fmt::format("{} {}", remedy(defects, data), cause.advice);
}

void add_if_found(std::string_view id, Weight weight, Severity least, const Quote& failure,
                  const DataEvidence& data, Candidates& candidates) {
  const Explanation& explanation = inferred_cause(id);
  const auto defects = defects_among(explanation.rules, data, least);
  if (!defects.empty()) cite(defects, data, candidates.add(explanation, weight, {&failure}));
}

void hold_against_data(const Explanation& failure, const DataEvidence& data, Candidate& candidate) {
  if (!data.checked) {
    candidate.advice +=
        " To find the place, run diagnose again with the dataset or pipeline config after the log.";
    return;
  }
  const auto defects = defects_among(failure.rules, data, Severity::warning);
  if (defects.empty()) {
    for (const std::string& rule : failure.rules) {
      if (data.model_named || !find_rule(rule)->needs_model) continue;
      candidate.notes.push_back(fmt::format("{} was not checked, since no model was named", rule));
      candidate.advice += " Run diagnose again with --pipeline or --model to check the rest.";
      return;
    }
    candidate.notes.push_back(fmt::format("the data given has no finding of {}", join(failure.rules, ", ")));
    candidate.advice = fmt::format("{} {}", inferred_cause("not-in-the-data").advice, candidate.advice);
    if (!failure.warning) candidate.weight = Weight::suspected;
    return;
  }
  cite(defects, data, candidate);
  if (!failure.warning) candidate.weight = Weight::found;
}

}  // namespace

void add_named_failures(const LogFacts& log, const DataEvidence& data, Candidates& candidates) {
  for (const Explanation& failure : known_failures()) {
    const Fact* line = log.find(failure.id);
    if (line == nullptr) continue;
    const bool trained_on = log.last_finite_line > line->line;
    const bool wrong_results = failure.kind == "environment" && log.not_finite;
    if (failure.survivable && trained_on && !wrong_results) continue;
    Candidate& candidate = candidates.add(failure, failure.warning ? Weight::aside : Weight::shown, {line});
    if (!failure.rules.empty()) hold_against_data(failure, data, candidate);
  }
}

void add_nan_defects(const LogFacts& log, const DataEvidence& data, Candidates& candidates) {
  const Quote& failure = log.not_finite ? *log.not_finite : log.last_loss;
  add_if_found("nan-defect", Weight::found, Severity::error, failure, data, candidates);
  // DeepLabCut drops bad points before it trains.
  if (!log.has("uses-deeplabcut")) {
    add_if_found("suspect-defect", Weight::suspected, Severity::error, failure, data, candidates);
  }
  if (log.has("uses-openpifpaf")) {
    add_if_found("instance-without-scale", Weight::hinted, Severity::note, failure, data, candidates);
  }
}

void add_crash_defects(const Quote& crash, const DataEvidence& data, Candidates& candidates) {
  std::vector<const RuleHits*> defects;
  for (const auto& [rule, hits] : data.by_rule) {
    const bool stops = hits.first.effect == Effect::crash || hits.first.effect == Effect::nan_loss;
    if (stops && hits.first.severity == Severity::error) defects.push_back(&hits);
  }
  if (!defects.empty())
    cite(defects, data, candidates.add(inferred_cause("crash-defect"), Weight::hinted, {&crash}));
}

}  // namespace dsvalidate::logs
