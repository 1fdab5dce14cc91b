#include "trainers/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "base/text.h"
#include "pipeline.pb.h"
#include "trainers/trainer.h"

namespace dsvalidate {
namespace {

/// One trainer's verdict.
struct Opinion {
  Verdict verdict;
  const Trainer* trainer = nullptr;
  bool own = false;  ///< It is the trainer's, and not the page's.

  bool harmed() const { return verdict.reported && verdict.severity == Severity::error; }
};

Opinion opinion_of(const Trainer* trainer, const Problem& problem, std::string_view format) {
  const Rule& rule = *find_rule(problem.rule);
  const Outcome* outcome = trainer != nullptr ? trainer->outcome(rule.id, problem.variant, format) : nullptr;
  const Severity severity = problem.severity.value_or(rule.severity);
  // A case that is only a note says what was not checked, which no trainer makes a defect.
  if (outcome == nullptr || problem.severity == Severity::note) {
    return {{severity, problem.effect.value_or(rule.effect),
             std::string(problem.consequence.empty() ? rule.consequence : problem.consequence), Loss::none,
             !rule.needs_model || outcome != nullptr},
            trainer};
  }
  return {{outcome->severity.value_or(severity), outcome->effect, outcome->consequence, outcome->loss,
           outcome->reported},
          trainer,
          true};
}

/// The worst verdict, and of those the most common effect, with the names of the trainers that give it.
Verdict worst_of(const std::vector<Opinion>& opinions) {
  const auto rank = [&](const Opinion& one) {
    const Verdict& ours = one.verdict;
    const auto alike = std::ranges::count_if(opinions, [&](const Opinion& other) {
      return other.verdict.reported && other.verdict.severity == ours.severity &&
             other.verdict.effect == ours.effect;
    });
    return std::tuple(ours.reported, ours.severity, alike, -static_cast<int>(ours.effect), one.own);
  };
  const Opinion& worst = *std::ranges::max_element(opinions, {}, rank);
  Verdict verdict = worst.verdict;
  std::vector<std::string> families;
  for (const Opinion& opinion : opinions) {
    verdict.loss = std::max(verdict.loss, opinion.verdict.loss);
    if (opinion.own && opinion.verdict.consequence == verdict.consequence)
      add_once(families, opinion.trainer->family);
  }
  if (opinions.size() > 1 && !families.empty())
    verdict.consequence = fmt::format("{} ({})", verdict.consequence, join(families, ", "));
  return verdict;
}

/// By the start of the rules that they vote on.
using Voters = std::map<std::string, std::vector<Trainer>, std::less<>>;

const Voters* usual_trainers(std::string_view format) {
  static const auto all = [] {
    std::map<std::string, Voters, std::less<>> by_format;
    for (const std::string& name : preset_names()) {
      proto::Preset preset;
      merge_preset_file(name, preset);
      for (const proto::Preset::Usual& usual : preset.usual()) {
        const Trainer trainer = trainer_of(name, preset, false);
        Voters& voters = by_format[std::string(usual.format())];
        if (usual.rules().empty()) voters[""].push_back(trainer);
        for (const auto& start : usual.rules()) voters[std::string(start)].push_back(trainer);
      }
    }
    return by_format;
  }();
  const auto found = all.find(format);
  return found == all.end() ? nullptr : &found->second;
}

/// These are wrong labels whatever a trainer makes of them.
bool is_always_an_error(const Problem& problem) {
  return problem.rule == "box-swapped" || problem.rule == "box-empty" || problem.rule == "box-not-finite" ||
         problem.rule == "box-out-of-bounds";
}

Verdict vote_on(const Problem& problem, const Trainer* assumed, std::string_view format) {
  Verdict page = opinion_of(assumed, problem, format).verdict;
  const Voters* voters = usual_trainers(format);
  if (voters == nullptr) return page;
  const auto group = std::find_if(voters->rbegin(), voters->rend(),
                                  [&](const auto& entry) { return problem.rule.starts_with(entry.first); });
  if (group == voters->rend()) return page;
  std::vector<Opinion> opinions;
  for (const Trainer& trainer : group->second) opinions.push_back(opinion_of(&trainer, problem, format));
  if (std::ranges::none_of(opinions, &Opinion::own)) return page;

  const auto harmed = static_cast<std::size_t>(std::ranges::count_if(opinions, &Opinion::harmed));
  Verdict verdict = worst_of(opinions);
  if (page.severity == Severity::error && is_always_an_error(problem)) {
    page.loss = verdict.loss;
    return harmed > 0 ? verdict : page;
  }
  if (2 * harmed <= opinions.size())
    verdict.severity = harmed > 0 ? Severity::warning : std::min(verdict.severity, Severity::note);
  return verdict;
}

}  // namespace

Verdict verdict_on(const Problem& problem, const Trainer* trainer, std::string_view format) {
  if (trainer == nullptr || !trainer->named) return vote_on(problem, trainer, format);
  if (trainer->others.empty()) return opinion_of(trainer, problem, format).verdict;
  std::vector<Opinion> opinions{opinion_of(trainer, problem, format)};
  for (const Trainer& other : trainer->others) opinions.push_back(opinion_of(&other, problem, format));
  return worst_of(opinions);
}

}  // namespace dsvalidate
