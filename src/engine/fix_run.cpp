#include "engine/fix_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/fix_output.h"
#include "engine/fix_plans.h"
#include "engine/fix_tally.h"
#include "engine/leftovers.h"
#include "engine/lint_run.h"
#include "io/glob.h"
#include "io/path.h"
#include "model/add_once.h"
#include "model/text.h"

namespace dsvalidate {
namespace {

/// What the batches of one dataset share while it is rewritten.
struct Rewrite {
  const FixPlan& plan;
  const CheckContext& context;
  Rewriter* rewriter;  // Null in a dry run.
  FixTally& tally;
  std::map<std::string, std::uint64_t> objects_by_class;
};

class FixBatch final : public BatchHandler {
 public:
  explicit FixBatch(Rewrite& rewrite) : rewrite_(rewrite) {}

  void add(Sample& sample, SampleKey key) override {
    for (const Object& object : sample.objects) ++objects_by_class_[class_name(object)];
    SampleFix fix = fix_sample(sample, key, rewrite_.plan, rewrite_.context);
    if (fix.edits.empty() && fix.refusals.empty()) return;
    sample.embedded_image = {};
    fix.fixed = {.kind = fix.fixed.kind};
    fixes_.emplace_back(std::move(sample), std::move(fix));
  }

  void commit() override {
    for (const auto& [name, count] : objects_by_class_) rewrite_.objects_by_class[name] += count;
    for (const auto& [sample, fix] : fixes_) {
      rewrite_.tally.add(sample, fix);
      if (rewrite_.rewriter != nullptr && !fix.edits.empty()) rewrite_.rewriter->apply(sample, fix.edits);
    }
  }

 private:
  Rewrite& rewrite_;
  std::map<std::string, std::uint64_t> objects_by_class_;
  std::vector<std::pair<Sample, SampleFix>> fixes_;
};

void check_request(const FixOptions& options) {
  if (options.in_place && !options.output.empty()) throw Error("--in-place and -o exclude each other");
  const std::string& winner = options.repairs.sync_from;
  if (!winner.empty() && winner != "h5" && winner != "csv") throw Error("--sync-from takes h5 or csv");
  for (const std::string& id : options.repairs.drop) {
    if (is_cause_rule(rule_named(id).id))
      throw Error(fmt::format("{} cannot be dropped; --normalize undoes it", id));
  }
}

class FixRun {
 public:
  FixRun(FileSystem& fs, const FixOptions& options, const ChangeSink& changed, const FindingSink& remains)
      : fs_(fs), options_(options), change_sink_(changed), finding_sink_(remains) {}

  FixResult run() {
    check_request(options_);
    try {
      find_datasets();
      write();
    } catch (const Error& error) {
      // Files were moved all the same, and that may be the very cause: an output that now exists, say.
      if (recovered_.empty()) throw;
      throw Error(fmt::format("{}\n  before that, this run {}", error.what(), join(recovered_, "; ")));
    }
    result_.warnings.insert(result_.warnings.begin(), recovered_.begin(), recovered_.end());
    return std::move(result_);
  }

 private:
  void write() {
    FixOutput staging(fs_, workload_, destinations_, options_);
    Environment planning(fs_, options_.lint, workload_, options_.repairs.sync_from);
    plans_ = plan_fixes(options_.repairs, workload_, planning);
    result_.warnings.insert(result_.warnings.end(), plans_.warnings.begin(), plans_.warnings.end());
    Environment rewriting(fs_, options_.lint, workload_, options_.repairs.sync_from);
    for (std::size_t job = 0; job < workload_.jobs.size(); ++job) rewrite(job, rewriting, staging);
    if (!options_.dry_run) staging.complete();
    lint_output(staging);
    result_.backups = staging.commit();
    for (const Destination& destination : destinations_) describe(destination);
  }

  /// What a run that died left half done is settled first, and may change what there is to find.
  void find_datasets() {
    const std::vector<std::string>& paths = options_.lint.paths;
    recover(homes_around(fs_, paths.empty() ? std::vector<std::string>{"."} : paths));
    workload_ = discover(fs_, options_.lint);
    destinations_ = plan_destinations(fs_, workload_, options_);
    std::set<std::string> homes = transaction_homes(fs_, workload_);
    if (options_.dry_run) result_.warnings = unfinished_fixes(fs_, homes);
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
      for (std::string& done : recover_transactions(fs_, home)) {
        if (std::ranges::count(recovered_, done) == 0) recovered_.push_back(std::move(done));
      }
    }
    return recovered_.size() > before;
  }

  void rewrite(std::size_t number, Environment& environment, FixOutput& staging) {
    Job& job = workload_.jobs[number];
    Scan scan(job, environment);
    const std::unique_ptr<Output> output = staging.output_for(number);
    const std::unique_ptr<Rewriter> rewriter = options_.dry_run ? nullptr : scan.reader().rewriter(*output);
    FixTally tally(job.dataset, result_, change_sink_);
    Rewrite shared{plans_.plans[number], scan.context(), rewriter.get(), tally, {}};
    scan.run([&] { return std::make_unique<FixBatch>(shared); });
    if (tally.judge_losses(shared.objects_by_class) && options_.in_place && !options_.force &&
        !options_.dry_run) {
      throw Error(fmt::format("nothing was changed: in place, dropping this much needs --force\n  {}",
                              join(result_.warnings, "\n  ")));
    }
    if (rewriter) rewriter->finish();
    changed_.push_back(tally.changed());
    boxes_expected_.push_back(plans_.states[number].causes.boxes - tally.boxes_dropped());
  }

  const Destination& destination_of(std::size_t job) const {
    return *std::ranges::find_if(destinations_,
                                 [&](const Destination& d) { return std::ranges::count(d.jobs, job) > 0; });
  }

  bool is_written(const Destination& destination) const {
    return !options_.output.empty() ||
           std::ranges::any_of(destination.jobs, [&](std::size_t job) { return changed_[job]; });
  }

  /// What the user will call a file or dataset of `job` once the output is there.
  std::string name_in_output(std::size_t job, const std::string& name) const {
    const Destination& destination = destination_of(job);
    const Dataset& dataset = workload_.jobs[job].dataset;
    if (options_.dry_run || destination.path.empty() || !is_written(destination)) return name;
    if (destination.layout == Dataset::Layout::folder) {
      return path::within(name, destination.source) ? path::normal(destination.target(name)) : name;
    }
    if (std::ranges::find(dataset.files, name) != dataset.files.end()) return destination.target(name);
    return name == dataset.path ? destination.path : name;
  }

  /// Lints what is staged, or in a dry run the samples as they would be, before any of it appears.
  void lint_output(FixOutput& staging) {
    Workload output = workload_;
    for (Job& job : output.jobs) {
      std::erase_if(job.dataset.files,
                    [&](const std::string& file) { return staging.is_removed(path::normal(file)); });
    }
    LintHooks hooks;
    if (options_.dry_run) {
      hooks.transform = [&](std::size_t job, Sample& sample, SampleKey key, const CheckContext& context) {
        sample = fix_sample(sample, key, plans_.plans[job], context).fixed;
      };
    }
    const FindingSink renaming = [&](Finding finding) {
      finding.file = name_in_output(finding.dataset, finding.file);
      if (finding_sink_) finding_sink_(finding);
    };
    Environment environment(staging.preview(), options_.lint, output,
                            options_.dry_run ? options_.repairs.sync_from : "");
    LintRun lint(output, environment, renaming);
    result_.remaining = lint.run(hooks);
    for (std::size_t job = 0; job < output.jobs.size(); ++job) {
      const DatasetState& after = lint.states()[job];
      if (after.causes.boxes != boxes_expected_[job] || after.unreadable > plans_.states[job].unreadable) {
        throw Error(
            fmt::format("nothing was written: the fixed {} does not read back as it should. Either the input "
                        "changed during the run, or this is a fault in dsvalidate",
                        output.jobs[job].dataset.path));
      }
      std::string& shown = result_.remaining.datasets[job].path;
      shown = name_in_output(job, shown);
    }
  }

  void describe(const Destination& destination) {
    if (!is_written(destination)) return;
    for (const std::size_t number : destination.jobs) {
      const Job& job = workload_.jobs[number];
      if (destination.layout != Dataset::Layout::file) {
        add_once(result_.outputs, destination.path.empty() ? job.dataset.path : destination.path);
      }
      for (const std::string& file : job.dataset.files) {
        if (destination.layout == Dataset::Layout::file && is_file(fs_, file)) {
          add_once(result_.outputs, destination.target(file));
        }
      }
      if (changed_[number])
        add_once(result_.next_steps, job.format->next_step(job.dataset, destination.path));
      for (const std::string& pattern : job.patterns) {
        if (destination.layout != Dataset::Layout::file ||
            !glob_matches(path::normal(pattern), path::normal(destination.path)))
          continue;
        add_once(result_.warnings,
                 fmt::format("The pattern {} also matches {}, so a trainer would read both copies.", pattern,
                             destination.path));
      }
    }
  }

  FileSystem& fs_;
  const FixOptions& options_;
  const ChangeSink& change_sink_;
  const FindingSink& finding_sink_;
  Workload workload_;
  std::vector<Destination> destinations_;
  std::vector<std::string> recovered_;
  FixPlans plans_;
  std::vector<bool> changed_;                  // By job.
  std::vector<std::uint64_t> boxes_expected_;  // By job.
  FixResult result_;
};

}  // namespace

FixResult fix(FileSystem& fs, const FixOptions& options, const ChangeSink& changed,
              const FindingSink& remains) {
  return FixRun(fs, options, changed, remains).run();
}

FixResult fix(const FixOptions& options, const ChangeSink& changed, const FindingSink& remains) {
  return fix(local_file_system(), options, changed, remains);
}

}  // namespace dsvalidate
