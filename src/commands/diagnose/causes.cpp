#include "commands/diagnose/causes.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <string>
#include <utility>

#include "base/text.h"
#include "model/rules.h"
#include "report/wording.h"

namespace dsvalidate::logs {
namespace {

using Version = std::pair<int, int>;

constexpr Version kFirstNewCapability{8, 0};
constexpr Version kFirstNewCuda{11, 0};
constexpr Version kFirstNewTensorFlow{2, 4};  // the first that was built for CUDA 11

Version version_of(const std::string& text) {
  Version version;
  const char* end = text.data() + text.size();
  const char* dot = std::from_chars(text.data(), end, version.first).ptr;
  if (dot != end) std::from_chars(dot + 1, end, version.second);
  return version;
}

/// The best witness to the framework's build, and whether it is older than CUDA `needed`. A pip list may hold
/// a framework that this run never loaded, and an installed toolkit need not be the one that the framework
/// was built for.
std::pair<const Fact*, bool> build_of(const LogFacts& log, Version needed) {
  // A library's name has only the major version.
  if (const Fact* loaded = log.find("cuda-loaded"))
    return {loaded, version_of(loaded->value).first < needed.first};
  const bool uses_tensorflow = log.has("uses-tensorflow");
  const bool uses_pytorch = log.has("uses-pytorch");
  if (uses_tensorflow || !uses_pytorch) {
    if (const Fact* ported = log.find("tensorflow-ported")) return {ported, false};
    const Fact* version = log.find("tensorflow");
    if (version != nullptr && version_of(version->value) < kFirstNewTensorFlow) return {version, true};
    if (const Fact* first = log.find("tensorflow-1")) return {first, true};
    if (version != nullptr) return {version, false};
  }
  const Fact* cuda = uses_pytorch || !uses_tensorflow ? log.find("cuda-build") : nullptr;
  if (cuda == nullptr) cuda = log.find("cuda-installed");
  return {cuda, cuda != nullptr && version_of(cuda->value) < needed};
}

Confidence confidence_of(Weight weight) {
  if (weight >= Weight::indicated) return Confidence::likely;
  return weight >= Weight::hinted || weight == Weight::aside ? Confidence::possible : Confidence::untested;
}

using RuleHits = DataEvidence::RuleHits;

std::string describe(const RuleHits& hits) {
  const Finding& first = hits.first;
  return fmt::format("{}, {}: {}: {}", first.rule, counted(hits.count, "finding"), place_text(first),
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

void cite(const std::vector<const RuleHits*>& defects, const DataEvidence& data, Candidate& cause) {
  cause.borne_out = true;
  for (const RuleHits* hits : defects) cause.notes.push_back(describe(*hits));
  cause.advice = fmt::format("{} {}", remedy(defects, data), cause.advice);
}

void add_if_found(std::string_view id, Weight weight, Severity least, const Quote& failure,
                  const DataEvidence& data, Candidates& candidates) {
  const Explanation& explanation = inferred_cause(id);
  const auto defects = defects_among(explanation.rules, data, least);
  if (defects.empty()) return;
  const auto gives_nan = [](const RuleHits* hits) { return hits->first.effect == Effect::nan_loss; };
  if (data.screens_boxes && std::ranges::none_of(defects, gives_nan)) {
    cite(defects, data, candidates.add(inferred_cause("screened-defect"), Weight::aside, {}));
  } else {
    cite(defects, data, candidates.add(explanation, weight, {&failure}));
  }
}

void hold_against_data(const Explanation& failure, const DataEvidence& data, Candidate& candidate) {
  if (failure.generic) candidate.weight = Weight::hinted;
  if (!data.checked) {
    candidate.advice +=
        " To find the place, run diagnose again with the dataset or pipeline config after the log.";
    return;
  }
  // What stops or drops something is an error to its trainer, so a lesser finding counts only in want of one.
  auto defects = defects_among(failure.rules, data, Severity::error);
  if (defects.empty() && !failure.generic) defects = defects_among(failure.rules, data, Severity::warning);
  if (!defects.empty()) {
    cite(defects, data, candidate);
    if (!failure.warning) candidate.weight = Weight::found;
    return;
  }
  std::vector<std::string> absent;
  for (const std::string& rule : failure.rules) {
    const auto why = data.unchecked.find(rule);
    if (why != data.unchecked.end()) {
      candidate.notes.push_back(fmt::format("{} was not checked, since {}", rule, why->second));
    } else if (!data.by_rule.contains(rule)) {
      absent.push_back(rule);
    }
  }
  if (!candidate.notes.empty()) {
    candidate.advice += " " + inferred_cause(data.model.empty() ? "model-unnamed" : "partly-checked").advice;
  } else {
    candidate.advice = fmt::format("{} {}", candidate.advice, inferred_cause("not-in-the-data").advice);
  }
  if (!absent.empty())
    candidate.notes.push_back(fmt::format("the data given has no finding of {}", join(absent, ", ")));
  if (!failure.warning && !failure.generic) candidate.weight = Weight::suspected;
}

/// Of "dropped.kept". Any dataset may have some backgrounds, but seldom a quarter.
bool is_large_share(const std::string& counts) {
  const std::size_t dot = counts.find('.');
  const double dropped = std::stod(counts.substr(0, dot));
  return dropped > 0 && 3 * dropped >= std::stod(counts.substr(dot + 1));
}

/// The line that names the failure, unless the run got over it.
const Fact* line_naming(const Explanation& failure, const LogFacts& log) {
  const Fact* line = log.find(failure.id);
  if (line == nullptr || !log.has_all(failure.needs)) return nullptr;
  if (failure.share && !is_large_share(line->value)) return nullptr;
  const Quote* exception = final_exception(log);
  if (failure.aftermath && exception != nullptr && exception->line < line->line) return nullptr;
  const bool trained_on = log.outlived(line->line);
  const bool wrong_results = failure.id == "gpu-unsupported" && log.not_finite;
  return failure.survivable && trained_on && !wrong_results ? nullptr : line;
}

void name_the_build(const LogFacts& log, Candidate& candidate) {
  const Machine machine = machine_of(log);
  candidate.advice += " " + machine.advice;
  for (const Fact* fact : {machine.new_gpu, machine.old_gpu, machine.old_build, machine.new_build}) {
    if (fact != nullptr && std::ranges::count(candidate.quotes, fact->text, &Quote::text) == 0)
      candidate.quotes.push_back(*fact);
  }
}

/// Weighs the causes of a broken loss that lie in the run and not in its data.
class RunCauses {
 public:
  RunCauses(const LogFacts& log, const Quote& failure, Candidates& candidates)
      : log_(log), failure_(failure), machine_(machine_of(log)), candidates_(candidates) {}

  void add_evident() {
    if (on_gpu()) add_gpu_generation();
    add_learning_rate();
    add_mixed_precision();
    add_batch_norm();
  }

  void add_experiments(const DataEvidence& data) {
    if (!data.checked) add_unchecked_data();
    if (on_gpu() && !gpu_suspected_) add_platform();
    if (!rate_suspected_) {
      add("rate-untested", at_once() ? Weight::unlikely : Weight::open, {&failure_}).notes.push_back(shape());
    }
  }

 private:
  Candidate& add(std::string_view id, Weight weight, std::initializer_list<const Quote*> quotes) {
    return candidates_.add(inferred_cause(id), weight, quotes);
  }

  bool on_gpu() const { return !log_.has("cpu-only"); }

  /// The first loss is printed before any weight has been updated.
  bool at_once() const { return log_.curve.count() <= 1; }

  std::string shape() const {
    if (log_.curve.count() == 0) return "the log shows no finite loss before it";
    if (at_once()) return "the log shows just one finite loss before it";
    return fmt::format("{} came before it, with no clear climb at the end",
                       counted(log_.curve.count(), "finite loss", "finite losses"));
  }

  void add_gpu_generation() {
    const Fact* name = log_.find("gpu");
    const Fact* compiled_late = log_.find("gpu-compiled-late");
    const Weight partial = at_once() && !log_.has("uses-faster-rcnn") ? Weight::suspected : Weight::open;
    if (machine_.new_gpu != nullptr && machine_.old_build != nullptr) {
      Candidate& cause =
          add("gpu-newer-than-build", Weight::shown, {name, machine_.new_gpu, machine_.old_build, &failure_});
      cause.advice = fmt::format("{} {}", machine_.advice, cause.advice);
      if (log_.has("uses-deeplabcut") && !log_.has("deeplabcut-pytorch"))
        cause.advice += " " + inferred_cause("deeplabcut-upgrade").advice;
    } else if (compiled_late != nullptr) {
      add("gpu-compiled-late", Weight::hinted, {compiled_late, &failure_});
    } else if (machine_.old_build != nullptr && machine_.old_gpu == nullptr && at_once()) {
      add("old-build", partial, {machine_.old_build, &failure_}).notes = {shape(), "no GPU is named"};
    } else if (machine_.new_gpu != nullptr && machine_.new_build == nullptr && at_once()) {
      Candidate& cause = add("new-gpu", partial, {machine_.new_gpu, &failure_});
      cause.notes = {shape(), "no framework version is named"};
      cause.advice += " " + machine_.advice;
    } else {
      return;
    }
    gpu_suspected_ = true;
  }

  void add_learning_rate() {
    const LossCurve& curve = log_.curve;
    if (curve.climbs() || curve.exploded()) {
      add("loss-climbed", Weight::indicated, {&log_.last_loss, &failure_})
          .notes.push_back(fmt::format("the loss climbed from {:.4g} to {:.4g}", curve.low(), curve.last()));
    } else if (log_.has("uses-openpifpaf")) {
      const Fact* checkpoint = log_.find("from-checkpoint");
      add(checkpoint != nullptr ? "openpifpaf-fine-tuning" : "openpifpaf-rate", Weight::suspected,
          {checkpoint, &failure_});
    } else {
      return;
    }
    rate_suspected_ = true;
  }

  void add_mixed_precision() {
    const Fact* enabled = log_.find("amp-on");
    const Fact* card = log_.find("gpu-without-fp16");
    if (const Fact* refused = log_.find("amp-check-failed")) {
      add("amp-check-failed", Weight::suspected, {refused, card, &failure_});
    } else if (enabled != nullptr && card != nullptr) {
      add("amp-on-this-gpu", Weight::shown, {card, enabled, &failure_});
    } else if (log_.scale.keeps_falling()) {
      add("amp-scale-falling", Weight::indicated, {&log_.last_scale, &failure_});
    } else if (enabled != nullptr && on_gpu()) {
      add("amp-on", Weight::hinted, {enabled, &failure_});
    } else if (card != nullptr && log_.has("uses-ultralytics") && !log_.has("amp-off")) {
      // It is on there unless it is turned off.
      add("amp-on-this-gpu", Weight::suspected, {card, &failure_});
    }
  }

  /// TensorFlow names whichever NaN variable it meets first, so the name counts only with the batch size.
  void add_batch_norm() {
    const Fact* variance = log_.find("moving-variance-nan");
    const Fact* batch = log_.find("batch-size");
    if (variance == nullptr || (batch != nullptr && batch->value != "1")) return;
    // Faster R-CNN freezes batch norm unless it is told not to.
    if (log_.has("uses-faster-rcnn")) return;
    add("batch-norm-of-one", batch != nullptr ? Weight::indicated : Weight::suspected, {variance, batch});
  }

  /// One bad box breaks a run without warning, whenever its turn comes.
  void add_unchecked_data() {
    if (log_.has("uses-deeplabcut")) {
      add("labels-unchecked", Weight::unlikely, {&failure_}).notes.emplace_back("no dataset was given");
    } else {
      add("data-unchecked", Weight::first_test, {&failure_}).notes = {shape(), "no dataset was given"};
    }
  }

  void add_platform() {
    const Fact* windows = log_.find("windows");
    const Fact* gpu = log_.has("gpu") ? log_.find("gpu") : log_.find("capability");
    const bool gpu_on_windows = windows != nullptr && gpu != nullptr;
    Weight weight = at_once() || gpu_on_windows ? Weight::first_test : Weight::unlikely;
    if (at_once() && gpu_on_windows) weight = Weight::hinted;
    Candidate& cause =
        add(windows != nullptr ? "windows-untested" : "platform-untested", weight, {gpu, windows, &failure_});
    cause.notes.push_back(shape());
    if (machine_.old_gpu != nullptr) {
      cause.notes.emplace_back("this GPU is of a generation that CUDA 10 builds support");
    } else if (machine_.new_gpu == nullptr) {
      cause.advice += " The log names no GPU: pass the output of `nvidia-smi -L` and `pip list` with --env.";
    }
  }

  const LogFacts& log_;
  const Quote& failure_;
  Machine machine_;
  Candidates& candidates_;
  bool gpu_suspected_ = false;
  bool rate_suspected_ = false;
};

}  // namespace

Machine machine_of(const LogFacts& log) {
  Machine machine{.advice = inferred_cause("gpu-unnamed").advice};
  Version needed = kFirstNewCuda;
  if (const Fact* gpu = log.has("capability") ? log.find("capability") : log.find("gpu")) {
    const Version capability = version_of(gpu->value);
    (capability < kFirstNewCapability ? machine.old_gpu : machine.new_gpu) = gpu;
    const auto generations = gpu_generations();
    const auto generation = std::ranges::find_if(
        generations, [&](const GpuGeneration& one) { return version_of(one.capability) <= capability; });
    if (generation != generations.end()) {
      needed = std::max(needed, version_of(generation->runs_from));
      machine.advice = generation->advice;
    }
  }
  const auto [build, old] = build_of(log, needed);
  (old ? machine.old_build : machine.new_build) = build;
  return machine;
}

Candidate& Candidates::add(const Explanation& explanation, Weight weight,
                           std::initializer_list<const Quote*> quotes) {
  Candidate& candidate = all_.emplace_back();
  candidate.id = explanation.id;
  candidate.kind = explanation.kind;
  candidate.summary = explanation.summary;
  candidate.advice = explanation.advice;
  candidate.weight = weight;
  for (const Quote* quote : quotes) {
    const auto same = [&](const Quote& other) {
      return other.file == quote->file && other.text == quote->text;
    };
    if (quote != nullptr && std::ranges::none_of(candidate.quotes, same)) candidate.quotes.push_back(*quote);
  }
  return candidate;
}

bool Candidates::any_reaches(Weight weight) const {
  return std::ranges::any_of(all_, [&](const Candidate& candidate) { return candidate.weight >= weight; });
}

void Candidates::settle_asides() {
  for (Candidate& candidate : all_) {
    if (candidate.borne_out) candidate.weight = Weight::found;
  }
}

std::vector<Cause> Candidates::ranked() && {
  std::multimap<Weight, Candidate*, std::greater<>> by_weight;
  for (Candidate& candidate : all_) by_weight.emplace(candidate.weight, &candidate);
  std::vector<Cause> causes;
  for (const auto& [weight, candidate] : by_weight) {
    candidate->confidence = confidence_of(weight);
    causes.push_back(std::move(*candidate));
  }
  return causes;
}

const Quote* final_exception(const LogFacts& log) {
  const Fact* exception = log.find("exception");
  if (exception == nullptr || !log.has("traceback") || log.outlived(exception->line)) return nullptr;
  const Fact* stopped = log.find("stopped");
  return stopped != nullptr && !log.outlived(stopped->line) ? nullptr : exception;
}

bool add_named_failures(const LogFacts& log, const DataEvidence& data, bool loss_broke,
                        Candidates& candidates) {
  bool unexplained = false;
  for (const Explanation& failure : known_failures()) {
    const Fact* line = line_naming(failure, log);
    if (line == nullptr || (failure.fallback && (loss_broke || candidates.any_reaches(Weight::suspected))))
      continue;
    Candidate& candidate = candidates.add(failure, failure.warning ? Weight::aside : Weight::shown, {line});
    if (failure.id == "gpu-unsupported") name_the_build(log, candidate);
    if (failure.rules.empty()) continue;
    hold_against_data(failure, data, candidate);
    unexplained = unexplained || !candidate.borne_out;
  }
  return unexplained;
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

void add_crash_defects(const LogFacts& log, const Quote& crash, const DataEvidence& data,
                       Candidates& candidates) {
  std::vector<const RuleHits*> defects;
  for (const auto& [rule, hits] : data.by_rule) {
    const bool stops = hits.first.effect == Effect::crash || hits.first.effect == Effect::nan_loss;
    if (stops && hits.first.severity == Severity::error) defects.push_back(&hits);
  }
  if (defects.empty()) return;
  const Fact* loading = log.find("in-loader");
  if (loading != nullptr && !log.outlived(loading->line) && !data.model.empty()) {
    cite(defects, data,
         candidates.add(inferred_cause("loader-defect"), Weight::indicated, {loading, &crash}));
  } else {
    cite(defects, data, candidates.add(inferred_cause("crash-defect"), Weight::hinted, {&crash}));
  }
}

void add_run_causes(const LogFacts& log, const Quote& failure, const DataEvidence& data,
                    Candidates& candidates) {
  RunCauses causes(log, failure, candidates);
  causes.add_evident();
  if (!candidates.any_reaches(Weight::indicated)) causes.add_experiments(data);
}

}  // namespace dsvalidate::logs
