#include "trainers/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "base/embedded.h"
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
  /// It trains, but its evaluation or one of its settings is harmed.
  bool at_risk() const {
    return own && verdict.reported && verdict.severity == Severity::warning &&
           verdict.effect != Effect::advice;
  }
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

/// By the start of the "rule:variant" that they vote on.
using Voters = std::map<std::string, std::vector<std::shared_ptr<const Trainer>>, std::less<>>;

Voters read_voters(std::string_view format) {
  Voters voters;
  // Parsing a preset costs more than linting a small dataset, so only those that name the format are parsed.
  const std::string mark = fmt::format("usual {{ format: \"{}\"", format);
  for (const EmbeddedFile& file : embedded_in("rules/models/", ".txtpb")) {
    if (file.content.find(mark) == std::string_view::npos) continue;
    proto::Preset preset;
    merge_preset_file(file.path, preset);
    const auto trainer = std::make_shared<const Trainer>(trainer_of(file.path, preset, false));
    for (const proto::Preset::Usual& usual : preset.usual()) {
      if (usual.format() != format) continue;
      if (usual.rules().empty()) voters[""].push_back(trainer);
      for (const auto& start : usual.rules()) voters[std::string(start)].push_back(trainer);
    }
  }
  return voters;
}

const Voters& usual_trainers(std::string_view format) {
  static std::mutex mutex;
  static std::map<std::string, Voters, std::less<>> by_format;
  const std::scoped_lock lock(mutex);
  const auto found = by_format.find(format);
  return found != by_format.end() ? found->second
                                  : by_format.emplace(format, read_voters(format)).first->second;
}

/// These are wrong labels whatever a trainer makes of them.
bool is_always_an_error(const Problem& problem) {
  return problem.severity.value_or(Severity::error) == Severity::error &&
         (problem.rule == "box-swapped" || problem.rule == "box-empty" || problem.rule == "box-not-finite" ||
          problem.rule == "box-out-of-bounds");
}

/// Empty where no usual trainer has an outcome of its own.
std::optional<Verdict> count_votes(const Problem& problem, std::string_view format) {
  const Voters& voters = usual_trainers(format);
  const std::string subject = fmt::format("{}:{}", std::string_view(problem.rule), problem.variant);
  const auto group = std::find_if(voters.rbegin(), voters.rend(),
                                  [&](const auto& entry) { return subject.starts_with(entry.first); });
  if (group == voters.rend()) return std::nullopt;
  std::vector<Opinion> opinions;
  for (const auto& trainer : group->second) opinions.push_back(opinion_of(trainer.get(), problem, format));
  if (std::ranges::none_of(opinions, &Opinion::own)) return std::nullopt;

  const auto harmed = static_cast<std::size_t>(std::ranges::count_if(opinions, &Opinion::harmed));
  Verdict verdict = worst_of(opinions);
  if (is_always_an_error(problem)) {
    if (harmed > 0) return verdict;
    if (!verdict.reported) verdict.consequence = opinion_of(nullptr, problem, format).verdict.consequence;
    return Verdict{Severity::error, Effect::silently_wrong, verdict.consequence, verdict.loss};
  }
  if (2 * harmed <= opinions.size()) {
    const bool some = harmed > 0 || std::ranges::any_of(opinions, &Opinion::at_risk);
    verdict.severity = some ? Severity::warning : Severity::note;
    verdict.loss = Loss::none;
  }
  return verdict;
}

Verdict vote_on(const Problem& problem, const Trainer* assumed, std::string_view format) {
  // Healthy data must not pay for reading the presets. It has notes, and a COCO file often comes without its
  // images, on which all of its trainers agree with the page.
  if (problem.severity.value_or(find_rule(problem.rule)->severity) == Severity::note ||
      (problem.rule == "image-missing" && format == "coco"))
    return opinion_of(assumed, problem, format).verdict;
  // A large dataset asks the same few questions many times over.
  using Question = std::tuple<std::string, std::string, std::string, std::string, int, int>;
  thread_local std::map<Question, std::optional<Verdict>, std::less<>> answers;
  const std::tuple question(std::string_view(problem.rule), problem.variant, format, problem.consequence,
                            problem.severity ? static_cast<int>(*problem.severity) : -1,
                            problem.effect ? static_cast<int>(*problem.effect) : -1);
  auto answer = answers.find(question);
  if (answer == answers.end())
    answer = answers.emplace(Question(question), count_votes(problem, format)).first;
  if (answer->second) return *answer->second;
  Verdict verdict = opinion_of(assumed, problem, format).verdict;
  // Rounding at the edge harms only a trainer that someone would have named.
  if (problem.rule == "box-out-of-bounds" && !is_always_an_error(problem)) verdict.severity = Severity::note;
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
