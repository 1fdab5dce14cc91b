#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/path.h"
#include "base/url.h"
#include "fix/outcome.h"
#include "fix/output.h"
#include "fs/remote_file_system.h"
#include "lint/leftovers.h"
#include "shards/cluster.h"
#include "shards/merge.h"
#include "shards/settings.h"

namespace dsvalidate::shards {
namespace {

class ClusterFix {
 public:
  ClusterFix(Cluster& cluster, const FixOptions& options)
      : cluster_(cluster),
        fs_(cluster.files()),
        options_(options),
        workload_(find_datasets()),
        destinations_(plan_destinations(fs_, workload_, options_)),
        environment_(fs_, options_.lint, workload_),
        shards_(workload_.jobs.size()),
        table_(workload_.jobs.size()) {}

  FixResult run(const ChangeSink& changed, const FindingSink& remains) {
    FindingSink renaming;
    // Made first, so that a bad baseline stops the run before its long part.
    LintRun lint(workload_, environment_, renaming);

    const FixPlans plans =
        plan_fixes(options_.repairs, workload_, environment_,
                   [&](std::size_t job, bool real_sizes) { return state_of(job, real_sizes); });
    rewrite(plans);
    FixOutcome outcome(workload_, destinations_, options_, plans);
    renaming = outcome.renaming(remains);
    for (std::size_t job = 0; job < workload_.jobs.size(); ++job)
      outcome.add_dataset(counts_of(job, changed));
    add_datasets(lint, workload_, table_, nullptr);
    Summary remaining = lint.finish();
    outcome.check_output(std::move(remaining), lint.states());
    return outcome.finish(fs_, options_.dry_run ? std::vector<std::string>() : publish(outcome));
  }

 private:
  struct Shard {
    Trial trial;
    bool rewritten = false;  // It had a task in the second round.
    bool changed = false;
  };
  using Position = std::pair<std::size_t, std::uint32_t>;  // Job, then file.

  Workload find_datasets() const {
    Workload workload = discover(fs_, options_.lint);
    // The other formats are fixed in one transaction on a disk, and a URL with a secret is only ever read.
    const auto has_secret = [](const std::string& file) { return url_to_fetch(file) != file; };
    for (const Job& job : workload.jobs) {
      if (!has_parts(job) || !zip_holding(job.dataset.path).empty() ||
          std::ranges::any_of(job.dataset.files, has_secret))
        cluster_.hand_back();
    }
    if (options_.repairs.align_classes || !options_.repairs.map_class.empty())
      throw Error("--map-class and --align-classes do not run on a cluster; `dsvalidate fix` takes them");
    workload.mounts.push_back(mount_url(fs_, options_.output));
    for (const Job& job : workload.jobs) {
      if (job.dataset.layout != Dataset::Layout::folder) continue;
      throw Error(
          fmt::format("{} has a file for each record; `dsvalidate fix` takes those", job.dataset.path));
    }
    refuse_overlaps(workload);
    const std::vector<std::string> unfinished = unfinished_fixes(fs_, transaction_homes(fs_, workload));
    if (!unfinished.empty()) throw Error(unfinished.front());
    refuse_unfinished_cluster_fixes(fs_, workload);
    return workload;
  }

  void refuse_overlaps(const Workload& workload) const {
    std::set<std::string> seen;
    for (const Job& job : workload.jobs) {
      for (const std::string& file : job.dataset.files) {
        if (!seen.insert(path::join(fs_.real_path(path::parent(file)), path::name(file))).second)
          throw Error(fmt::format("{} belongs to two of the datasets named; fix them one at a time", file));
      }
    }
  }

  std::size_t share(std::size_t job, const FixPlan& plan) {
    return cluster_.share(
        shared_task(settings_of(fs_, workload_.jobs[job], options_.lint).for_task, &plan, options_.dry_run));
  }

  void run_round(const std::vector<Cluster::Task>& tasks, const std::vector<Position>& positions) {
    Environment progress(fs_, options_.lint, workload_);
    cluster_.run(
        tasks, Cluster::Parts::apart,
        [&](std::size_t number) { progress.advance(fs_.info(tasks[number].file).value_or(FileInfo{}).size); },
        [&](std::size_t number, const PartPlace& place) {
          const auto [job, file] = positions.at(number);
          table_[job][file] = place;
        });
  }

  void try_repairs() {
    std::vector<Cluster::Task> tasks;
    std::vector<Position> positions;
    for (std::size_t job = 0; job < workload_.jobs.size(); ++job) {
      const std::vector<std::string>& files = workload_.jobs[job].dataset.files;
      shards_[job].resize(files.size());
      table_[job].resize(files.size());
      const std::size_t shared = share(job, {.repairs = options_.repairs});
      for (std::uint32_t file = 0; file < files.size(); ++file) {
        tasks.push_back({"lint", files[file], shared, own_task(fs_, files[file]), {}});
        positions.emplace_back(job, file);
      }
    }
    run_round(tasks, positions);
  }

  DatasetState state_of(std::size_t job, bool real_sizes) {
    if (!std::exchange(tried_, true)) try_repairs();
    DatasetState state;
    for (std::uint32_t file = 0; file < table_[job].size(); ++file) {
      Totals totals = read_part(table_[job][file], workload_.jobs[job], file, {});
      if (real_sizes) totals.state.causes = totals.trial.with_real_sizes;
      state.merge(totals.state);
      shards_[job][file].trial = std::move(totals.trial);
    }
    return state;
  }

  void refuse_to_replace(const Destination& destination) const {
    if (options_.dry_run || destination.path.empty() || !fs_.info(destination.path)) return;
    if (!options_.force)
      throw Error(fmt::format("{} already exists; give --force to replace it", destination.path));
    if (!is_folder(fs_, destination.path)) return;
    // Shards are replaced one by one, so those of another set would stay, and be trained on.
    std::set<std::string_view> names;
    for (const std::size_t job : destination.jobs) {
      for (const std::string& file : workload_.jobs[job].dataset.files) names.insert(path::name(file));
    }
    for (const FolderEntry& entry : fs_.list(destination.path)) {
      if (entry.name.starts_with('.') || names.contains(entry.name)) continue;
      throw Error(
          fmt::format("{} holds {}, which is no part of the new copy; move it away, or name another output",
                      destination.path, entry.name));
    }
  }

  void rewrite(const FixPlans& plans) {
    std::vector<Cluster::Task> tasks;
    std::vector<Position> positions;
    const std::vector<const Destination*> by_job = destinations_by_job(destinations_);
    for (std::size_t job = 0; job < workload_.jobs.size(); ++job) {
      const FixPlan& plan = plans.plans[job];
      std::map<std::uint32_t, LateDrops> late;
      for (const auto& [key, problems] : plan.late) {
        if (plan.in_two_splits.contains(key) &&
            std::ranges::count(problems, RuleId("split-leak"), &Problem::rule) > 0)
          throw Error(
              fmt::format("{} is in two splits at once, so a drop would take from both; name it for one",
                          workload_.jobs[job].dataset.path));
        const RecordKey at = RecordKey::of(key);
        for (const Problem& problem : problems) late[at.file].emplace_back(at.record, problem);
      }
      const Destination& destination = *by_job[job];
      const std::vector<std::string>& files = workload_.jobs[job].dataset.files;
      const std::size_t shared = share(job, plan);
      for (std::uint32_t file = 0; file < files.size(); ++file) {
        Shard& shard = shards_[job][file];
        // The trial knew of no whole-dataset cause.
        shard.rewritten = shard.trial.touched || plan.undo || late.contains(file);
        if (!shard.rewritten) continue;
        if (shard.trial.touched) refuse_to_replace(destination);
        tasks.push_back({"fix", files[file], shared, own_task(fs_, files[file], late[file]),
                         options_.dry_run ? "" : destination.home});
        positions.emplace_back(job, file);
      }
    }
    run_round(tasks, positions);
  }

  FixCounts counts_of(std::size_t job, const ChangeSink& changed) {
    FixCounts counts;
    for (std::uint32_t file = 0; file < table_[job].size(); ++file) {
      Shard& shard = shards_[job][file];
      add_counts(counts.before, shard.trial.objects_by_class);
      if (!shard.rewritten) continue;
      const Totals totals = read_part(table_[job][file], workload_.jobs[job], file, {}, changed);
      shard.changed = totals.fixed.changed;
      counts.merge(totals.fixed);
    }
    return counts;
  }

  std::vector<std::string> publish(const FixOutcome& outcome) {
    std::vector<Cluster::Output> outputs;
    for (const Destination& destination : destinations_) {
      if (!outcome.is_written(destination)) continue;
      refuse_to_replace(destination);
      for (const std::size_t job : destination.jobs) {
        const std::vector<std::string>& files = workload_.jobs[job].dataset.files;
        for (std::size_t file = 0; file < files.size(); ++file) {
          if (!options_.in_place || shards_[job][file].changed)
            outputs.push_back(
                {files[file], destination.home, destination.target(files[file]), shards_[job][file].changed});
        }
      }
    }
    return cluster_.publish(outputs);
  }

  Cluster& cluster_;
  FileSystem& fs_;
  const FixOptions& options_;
  Workload workload_;
  std::vector<Destination> destinations_;
  Environment environment_;
  std::vector<std::vector<Shard>> shards_;  // By job, then by file.
  PartTable table_;                         // The latest part of each.
  bool tried_ = false;
};

}  // namespace

FixResult fix_on(Cluster& cluster, FixOptions options, const ChangeSink& changed,
                 const FindingSink& remains) {
  options = checked_request(std::move(options));
  options.output = public_name(options.output);
  cluster.settle(options.lint, {options.output});
  return ClusterFix(cluster, options).run(changed, remains);
}

}  // namespace dsvalidate::shards
