#include "fix/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "fix/output.h"
#include "fs/recovery.h"
#include "lint/guard.h"
#include "lint/leftovers.h"

namespace dsvalidate {
namespace {

/// What the batches of one dataset share while it is rewritten.
struct FixPass {
  const Dataset& dataset;
  const FixPlan& plan;
  const CheckContext& context;
  Rewriter* rewriter;  // Null in a dry run.
  const ChangeSink& changed;
  FixCounts counts;
};

class FixBatch final : public BatchHandler {
 public:
  explicit FixBatch(FixPass& pass) : pass_(pass) {}

  void add(Sample& sample, SampleKey key) override {
    count_classes(sample, before_);
    SampleFix fix = fix_sample(sample, key, pass_.plan, pass_.context);
    if (fix.edits.empty() && fix.refusals.empty()) return;
    sample.embedded_image = {};
    sample.decoded_image.reset();
    fix.fixed = {.kind = fix.fixed.kind};
    fixes_.emplace_back(std::move(sample), std::move(fix));
  }

  void commit() override {
    add_counts(pass_.counts.before, before_);
    for (const auto& [sample, fix] : fixes_) {
      pass_.counts.add(pass_.dataset, sample, fix, pass_.changed);
      if (pass_.rewriter != nullptr && !fix.edits.empty()) pass_.rewriter->apply(sample, fix.edits);
    }
  }

 private:
  FixPass& pass_;
  ClassCounts before_;
  std::vector<std::pair<Sample, SampleFix>> fixes_;
};

class FixRun {
 public:
  FixRun(FileSystem& fs, const FixOptions& options, const ChangeSink& changed, const FindingSink& remains)
      : fs_(fs), options_(options), change_sink_(changed), finding_sink_(remains) {}

  FixResult run() {
    try {
      find_datasets();
      refuse_unfinished_cluster_fixes(fs_, workload_);
      FixResult result = write();
      result.warnings.insert(result.warnings.begin(), unfinished_.begin(), unfinished_.end());
      result.warnings.insert(result.warnings.begin(), recovered_.begin(), recovered_.end());
      return result;
    } catch (const Error& error) {
      // Files were moved all the same, and that may be the very cause: an output that now exists, say.
      if (recovered_.empty()) throw;
      throw Error(fmt::format("{}\n  before that, this run {}", error.what(), join(recovered_, "; ")));
    }
  }

 private:
  FixResult write() {
    OutputGuard guard(fs_, files_written(destinations_, workload_));
    FixOutput whole(fs_, workload_, destinations_, options_, guard);
    Environment planning(guard, options_.lint, workload_, options_.repairs.sync_from);
    plans_ = plan_fixes(options_.repairs, workload_, planning);
    if (!options_.repairs.drop.empty() || options_.repairs.drop_empty_images)
      find_own_images(fs_, workload_, options_.in_place, plans_);
    FixOutcome outcome(workload_, destinations_, options_, plans_);
    Environment rewriting(guard, options_.lint, workload_, options_.repairs.sync_from);
    std::vector<std::vector<const ListChange*>> lists(workload_.jobs.size());
    for (const ListChange& list : plans_.lists) lists[list.dataset].push_back(&list);
    for (std::size_t job = 0; job < workload_.jobs.size(); ++job) {
      const std::unique_ptr<Output> output = options_.dry_run ? nullptr : whole.output_for(job);
      FixCounts counts =
          fix_dataset(workload_.jobs[job], rewriting, plans_.plans[job], output.get(), change_sink_);
      for (const std::string& image : counts.removed_images) {
        if (!options_.dry_run) whole.remove(job, image);
      }
      for (const ListChange* list : lists[job]) change_list(*list, whole, counts);
      outcome.add_dataset(counts);
    }
    guard.check();
    lint_output(whole, outcome);
    const std::vector<std::string> remarks = options_.dry_run ? std::vector<std::string>() : whole.complete();
    FixResult result = outcome.finish(fs_, whole.commit());
    result.warnings.insert(result.warnings.end(), remarks.begin(), remarks.end());
    for (const Destination& list : outer_lists_) {
      result.outputs.push_back(list.target(list.source));
      if (!list.path.empty())
        result.next_steps.push_back(fmt::format("Use {} in place of {}.", list.path, list.source));
    }
    return result;
  }

  /// It comes after the dataset's rewriter, which may have changed the same file.
  void change_list(const ListChange& list, FixOutput& whole, FixCounts& counts) {
    const std::string& file = list.relisting.before.file;
    EncodedFileSystem staged(whole.preview(), options_.lint.encoding);
    const std::string bytes = relisted(staged, list.relisting);
    if (!options_.dry_run) whole.replace_list(list.dataset, file, bytes);
    if (whole.destination_of(list.dataset).takes(file)) {
      counts.changed = true;
    } else {
      outer_lists_.push_back(destination_of_list(file, options_));
    }
    for (const Change& change : list.changes) {
      ++counts.changes[change.action];
      if (change_sink_) change_sink_(change);
    }
  }

  /// What a run that died left half done is settled first, and may change what there is to find.
  void find_datasets() {
    const std::vector<std::string>& paths = options_.lint.paths;
    recover(homes_around(fs_, paths.empty() ? std::vector<std::string>{"."} : paths));
    workload_ = discover(fs_, options_.lint);
    destinations_ = plan_destinations(fs_, workload_, options_);
    std::set<std::string> homes = transaction_homes(fs_, workload_);
    if (options_.dry_run) unfinished_ = unfinished_fixes(fs_, homes);
    for (const Destination& destination : destinations_) homes.insert(path::normal(destination.home));
    if (!recover(homes)) return;
    workload_ = discover(fs_, options_.lint);
    destinations_ = plan_destinations(fs_, workload_, options_);
  }

  /// Whether there was anything to do.
  bool recover(const std::set<std::string>& homes) {
    if (options_.dry_run) return false;
    const std::size_t before = recovered_.size();
    for (const std::string& home : homes) {
      for (std::string& done : recover_transactions(fs_, home)) recovered_.push_back(std::move(done));
    }
    drop_repeats(recovered_);
    return recovered_.size() > before;
  }

  /// Lints what is staged, or in a dry run the samples as they would be, before any of it appears.
  void lint_output(FixOutput& whole, FixOutcome& outcome) {
    Workload output = workload_;
    for (Job& job : output.jobs) {
      if (!options_.dry_run) job.planned_classes.clear();
      for (std::string& file : job.dataset.files) file = whole.place_of(file);
      std::erase_if(job.dataset.files,
                    [&](const std::string& file) { return whole.is_removed(path::normal(file)); });
    }
    LintHooks hooks;
    if (options_.dry_run) {
      hooks.transform = [&](std::size_t job, Sample& sample, SampleKey key, const CheckContext& context) {
        sample = fix_sample(sample, key, plans_.plans[job], context).fixed;
        sample.loss = Loss::none;  // Its cause may have been mended, and is otherwise still reported.
      };
    }
    Environment environment(whole.preview(), options_.lint, output,
                            options_.dry_run ? options_.repairs.sync_from : "");
    const FindingSink renaming = outcome.renaming(finding_sink_);
    LintRun lint(output, environment, renaming);
    Summary remaining = lint.run(hooks);
    outcome.check_output(std::move(remaining), lint.states());
  }

  FileSystem& fs_;
  const FixOptions& options_;
  const ChangeSink& change_sink_;
  const FindingSink& finding_sink_;
  Workload workload_;
  std::vector<Destination> destinations_;
  std::vector<Destination> outer_lists_;  // Of classes, outside their datasets.
  std::vector<std::string> recovered_;
  std::vector<std::string> unfinished_;  // What a dry run leaves for a real one to recover.
  FixPlans plans_;
};

}  // namespace

FixCounts fix_dataset(Job& job, Environment& environment, const FixPlan& plan, Output* output,
                      const ChangeSink& changed) {
  Scan scan(job, environment);
  const std::unique_ptr<Rewriter> rewriter = output != nullptr ? scan.reader().rewriter(*output) : nullptr;
  FixPass pass{job.dataset, plan, scan.context(), rewriter.get(), changed, {}};
  scan.run([&] { return std::make_unique<FixBatch>(pass); });
  if (rewriter) rewriter->finish();
  return std::move(pass.counts);
}

FixResult fix(FileSystem& fs, const FixOptions& options, const ChangeSink& changed,
              const FindingSink& remains) {
  return FixRun(fs, checked_request(options), changed, remains).run();
}

FixResult fix(const FixOptions& options, const ChangeSink& changed, const FindingSink& remains) {
  return fix(local_file_system(), options, changed, remains);
}

}  // namespace dsvalidate
