#include "lint/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "checks/repairs.h"
#include "lint/conclusions.h"
#include "lint/leftovers.h"
#include "model/finding.h"
#include "model/rules.h"

namespace dsvalidate {
namespace {

std::string_view kind_of_case(const Problem& problem) {
  return problem.variant.substr(0, problem.variant.find('.'));
}

/// Of equal severities, the graver effect.
void keep_worse(Verdict& kept, const Verdict& other) {
  if (other.severity > kept.severity || (other.severity == kept.severity && other.effect < kept.effect))
    kept = other;
}

/// Sums up the problems that name a Habit, so that one exporter's mistake is one finding.
class Habits {
 public:
  void add(const Problem& problem, const Verdict& verdict, const Dataset& dataset, const Sample& sample) {
    const std::uint64_t cases =
        sample.kind == Sample::Kind::notice ? 0 : std::max<std::uint64_t>(problem.cases, 1);
    if (Sum* sum = sum_of(problem)) {
      sum->first.cases += cases;
      keep_worse(sum->verdict, verdict);
      return;
    }
    sums_.push_back({problem, place_in(dataset, sample, problem.object, problem.point), verdict});
    sums_.back().first.cases = cases;
  }

  void merge(const Habits& later) {
    for (const Sum& theirs : later.sums_) {
      if (Sum* ours = sum_of(theirs.first)) {
        ours->first.cases += theirs.first.cases;
        keep_worse(ours->verdict, theirs.verdict);
      } else {
        sums_.push_back(theirs);
      }
    }
  }

  /// In the order of their first cases, each with the worst verdict on any.
  std::vector<Finding> conclude(const Dataset& dataset) const {
    std::vector<Finding> findings;
    for (const auto& [first, place, verdict] : sums_) {
      const Habit& habit = *first.habit;
      const auto words = [&](std::uint64_t count) {
        const std::string many = counted(count, habit.noun);
        return habit.text.empty() ? many : fmt::format(fmt::runtime(habit.text), many);
      };
      // A baseline knows it as a problem of the file, whichever case comes first and however many there are.
      const Problem whole{.rule = first.rule,
                          .message = words(2),
                          .variant = kind_of_case(first),
                          .cases = std::max<std::uint64_t>(first.cases, 1)};
      Finding& finding =
          findings.emplace_back(finding_in_sample(whole, verdict, dataset, {.kind = Sample::Kind::notice}));
      finding.fix = flags_for(first.repair, first.rule);
      finding.message = words(whole.cases);
      if (!habit.text.empty()) continue;
      static_cast<Place&>(finding) = place;
      if (first.offset) finding.offset = first.offset;
      finding.message = whole.cases == 1 ? first.message
                                         : fmt::format("the first of {}: {}", finding.message, first.message);
    }
    return findings;
  }

 private:
  struct Sum {
    Problem first;  ///< Its `cases` count them all.
    Place place;
    Verdict verdict;
  };

  Sum* sum_of(const Problem& problem) {
    const auto found = std::ranges::find_if(sums_, [&](const Sum& sum) {
      return sum.first.habit == problem.habit && sum.first.rule == problem.rule &&
             sum.first.repair == problem.repair && kind_of_case(sum.first) == kind_of_case(problem);
    });
    return found == sums_.end() ? nullptr : &*found;
  }

  std::vector<Sum> sums_;
};

/// What the batches of one dataset share.
struct LintPass {
  const Job& job;
  std::size_t number;
  FileSystem& fs;
  const CheckContext& context;
  const RuleSettings& settings;
  const LintHooks& hooks;
  const PackedSink& findings;
  DatasetState state;
  Habits habits;
};

class LintBatch final : public BatchHandler {
 public:
  explicit LintBatch(LintPass& pass)
      : pass_(pass), survey_(pass.hooks.survey != nullptr ? pass.hooks.survey->fork() : nullptr) {}

  void add(Sample& sample, SampleKey key) override {
    if (pass_.hooks.transform) pass_.hooks.transform(pass_.number, sample, key, pass_.context);
    const Canvas canvas = canvas_of(sample, pass_.context.storage);
    Losses losses{.max_boxes = pass_.job.max_boxes};
    if (pass_.findings) check(sample, canvas, losses);
    state_.add({sample, canvas, pass_.context.storage, pass_.job.loader, 0, losses}, key, pass_.job.splits);
  }

  void commit() override {
    pass_.state.merge(state_);
    pass_.habits.merge(habits_);
    if (!packed_.empty()) pass_.findings(packed_);
    if (survey_) pass_.hooks.survey->merge(*survey_);
  }

 private:
  void check(const Sample& sample, const Canvas& canvas, Losses& losses) {
    problems_ = sample.problems;
    check_sample(sample, canvas, pass_.context, problems_);
    findings_.clear();
    lost_.clear();
    for (const Problem& problem : problems_) {
      Verdict verdict = verdict_on(problem, pass_.job.trainer.get(), pass_.context.storage.format);
      const bool loses = verdict.loss != Loss::none || sample.kind != Sample::Kind::image;
      losses.by_error = losses.by_error || (loses && verdict.reported && verdict.severity == Severity::error);
      verdict = pass_.settings.adjust(problem, std::move(verdict));
      losses.whole = std::max(losses.whole, verdict.loss);
      // The problems come in the order of their objects.
      if (verdict.loss == Loss::object && problem.object) lost_.push_back(*problem.object);
      if (!verdict.reported) continue;
      if (problem.habit != nullptr) {
        habits_.add(problem, verdict, pass_.job.dataset, sample);
        continue;
      }
      Finding finding = finding_in_sample(problem, verdict, pass_.job.dataset, sample);
      finding.dataset = pass_.number;
      if (!pass_.job.format->comes_from_memory())
        finding.fix = flags_for(safe_repair(problem, sample, canvas, pass_.context.storage), problem.rule);
      pack(finding, packed_);
      if (survey_) findings_.push_back(std::move(finding));
    }
    losses.objects = lost_;
    if (survey_) survey_->add({pass_.fs, pass_.job, pass_.number, sample, canvas, findings_, pass_.context});
  }

  LintPass& pass_;
  std::unique_ptr<Survey> survey_;
  DatasetState state_;
  Habits habits_;
  std::string packed_;
  Problems problems_;
  std::vector<std::uint32_t> lost_;
  std::vector<Finding> findings_;
};

Summary lint_workload(const Options& options, const FindingSink& sink, const LintHooks& hooks) {
  FileSystem& fs = local_file_system();
  Workload workload = discover_for_lint(fs, options);
  Environment environment(fs, options, workload);
  return LintRun(workload, environment, sink).run(hooks);
}

}  // namespace

DatasetState lint_dataset(Job& job, std::size_t number, Environment& environment,
                          const RuleSettings& settings, const LintHooks& hooks, const PackedSink& findings) {
  Scan scan(job, environment);
  scan.context().check_anchors = settings.is_on("box-no-anchor");
  LintPass pass{job, number, environment.fs, scan.context(), settings, hooks, findings, {}, {}};
  scan.run([&] { return std::make_unique<LintBatch>(pass); });
  std::string packed;
  for (Finding& finding : pass.habits.conclude(job.dataset)) {
    finding.dataset = number;
    pack(finding, packed);
  }
  if (!packed.empty()) findings(packed);
  return std::move(pass.state);
}

Workload discover_for_lint(FileSystem& fs, const Options& options) {
  Workload workload = discover(fs, options);
  for (std::string& remark : unfinished_fixes(fs, transaction_homes(fs, workload)))
    workload.remarks.push_back(std::move(remark));
  for (std::string& remark : unfinished_cluster_fixes(fs, workload))
    workload.remarks.push_back(std::move(remark));
  return workload;
}

LintRun::LintRun(Workload& workload, Environment& environment, const FindingSink& sink)
    : workload_(workload),
      environment_(environment),
      sink_(sink),
      settings_(environment.options),
      baseline_(open_baseline(environment.fs, environment.options, settings_)) {
  summary_.remarks = workload.remarks;
  summary_.config = environment.options.config;
  if (!summary_.config.empty())
    summary_.remarks.push_back(fmt::format("Used the settings in {}.", summary_.config));
}

Summary LintRun::run(const LintHooks& hooks) {
  while (states_.size() < workload_.jobs.size()) read_dataset(hooks);
  return finish();
}

void LintRun::read_dataset(const LintHooks& hooks) {
  const std::size_t number = states_.size();
  Spool findings;
  add_dataset(lint_dataset(workload_.jobs[number], number, environment_, settings_, hooks,
                           [&](std::string_view packed) { findings.append(packed); }),
              findings);
}

void LintRun::emit(const Finding& finding) {
  const bool error = finding.severity == Severity::error;
  if (baseline_ && baseline_->hides(finding)) return;
  if (error)
    ++(finding.fix.empty() ? summary_.errors_by_hand[finding.rule] : summary_.errors_by_fix[finding.fix]);
  ++summary_.by_rule[finding.rule];
  if (!finding.fix.empty()) ++summary_.by_fix[finding.fix];
  if (error) ++summary_.errors;
  if (finding.severity == Severity::warning) ++summary_.warnings;
  if (finding.severity == Severity::warning && !finding.fix.empty()) ++summary_.warnings_by_fix[finding.fix];
  if (finding.severity == Severity::note) ++summary_.notes;
  if (sink_) sink_(finding);
}

void LintRun::emit(const LateProblem& late, const Trainer* trainer) {
  const Job& job = workload_.jobs[late.dataset];
  const Verdict verdict = settings_.judge(late.problem, trainer, job.dataset.storage.format);
  if (!verdict.reported) return;
  Finding finding = late_finding(late, verdict, job.dataset, states_[late.dataset].index);
  finding.dataset = late.dataset;
  if (!job.format->comes_from_memory() && job.format->why_read_only().empty())
    finding.fix = late.fix.empty() ? flags_for(late.problem.repair, late.problem.rule) : late.fix;
  emit(finding);
}

void LintRun::add_dataset(DatasetState state, Spool& findings) {
  const std::size_t number = states_.size();
  const Job& job = workload_.jobs[number];
  const DatasetState& kept = states_.emplace_back(std::move(state));
  Assessment assessment = kept.isolation.conclude(kept.causes, job.dataset.storage);
  has_cause_.push_back(assessment.certain);
  for (LateProblem& cause : assessment.causes) {
    cause.dataset = number;
    if (cause.row >= kept.index.rows.size()) cause.row.reset();  // Only a doctored partial result has that.
    emit(cause, job.trainer.get());
  }
  const bool labels_only = images_absent(job, kept, environment_.options);
  bool missed_images = false;
  Hindsight hindsight(job, kept);
  Finding finding;
  findings.drain([&](std::string_view packed) {
    while (!packed.empty()) {
      unpack(packed, finding);
      if (labels_only && finding.rule == RuleId("image-missing")) {
        missed_images = true;
        continue;
      }
      if (!hindsight.restate(finding)) continue;
      if (!finding.fix.empty() && finding.fix != flags_for(Repair::fix_text, {}) &&
          !assessment.doubts.against(rule_named(finding.rule)).empty())
        finding.fix.clear();
      if (finding.rule == RuleId("image-corrupt") && may_drop_damaged_images(job, kept))
        finding.fix = flags_for(Repair::drop, "image-corrupt");
      if (!job.format->why_read_only().empty()) finding.fix.clear();
      emit(finding);
    }
  });
  conclude_dataset(job, number, kept, environment_.options, [&](const LateProblem& late) {
    // An image whose name could not be decoded was not found, but is not known to be missing.
    if (missed_images || late.problem.rule != "image-missing") emit(late, job.trainer.get());
  });
  describe(job, kept);
}

void LintRun::describe(const Job& job, const DatasetState& state) {
  const Dataset& dataset = job.dataset;
  summary_.datasets.push_back({.path = dataset.path,
                               .format = std::string(dataset.storage.format),
                               .split = dataset.split,
                               .images = state.images,
                               .objects = state.objects,
                               .keypoints = state.keypoints,
                               .images_checked = state.images_probed,
                               .model = job.trainer ? job.trainer->title : "",
                               .model_assumed = job.trainer && !job.trainer->named,
                               .label_map = job.label_map ? job.label_map->list().file : ""});
  const Loader* loader =
      job.trainer && job.trainer->named ? job.trainer->loader_for(dataset.storage.format) : nullptr;
  if (loader != nullptr && !loader->format.empty() && state.loads.images == state.images &&
      (!dataset.implied_model.empty() || !images_absent(job, state, environment_.options)))
    summary_.datasets.back().loads = state.loads.conclude(job.splits);
  for (const auto& [text, remark] : state.remarks) {
    const std::string& file = file_name(dataset, remark.first_file);
    const std::string others =
        remark.files > 1 ? fmt::format(" and {}", counted(remark.files - 1, "other file")) : "";
    summary_.remarks.push_back(fmt::format("{}{}: {}", file, others, text));
  }
  if (settings_.is_on("label-unknown")) remark_on_unknown_classes(job, state.classes, summary_.remarks);
}

Summary LintRun::finish() {
  for (const SetupProblem& setup : workload_.problems) {
    emit({.problem = setup.problem, .file = setup.file}, setup.trainer.get());
  }
  const LateSink report = [&](const LateProblem& late) {
    emit(late, workload_.jobs[late.dataset].trainer.get());
  };
  conclude_classes(workload_, states_, environment_.options, report);
  conclude_splits(workload_, states_, has_cause_, report);
  if (settings_.is_on("image-duplicate") || settings_.is_on("split-leak")) {
    conclude_copies(workload_, states_, environment_, report);
  }
  if (settings_.is_on("split-leak") && may_hide_leaks(workload_, states_, environment_.options))
    summary_.remarks.emplace_back(
        "The splits' images were not compared by their pixels; --image-check decode does that.");
  if (baseline_) baseline_->finish(summary_);
  return std::move(summary_);
}

Summary lint(const Options& options, const FindingSink& sink) { return lint_workload(options, sink, {}); }

Summary lint(const Options& options, const FindingSink& sink, Survey& survey) {
  return lint_workload(options, sink, {.survey = &survey});
}

Report lint(const Options& options) {
  Report report;
  report.summary = lint(options, [&](const Finding& finding) { report.findings.push_back(finding); });
  return report;
}

}  // namespace dsvalidate
