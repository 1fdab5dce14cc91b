#include <fmt/core.h>

#include <limits>
#include <mutex>

#include "dsvalidate/version.h"
#include "fix/plan.h"
#include "fix/run.h"
#include "part.pb.h"
#include "shards/cluster.h"
#include "shards/settings.h"
#include "shards/stand_ins.h"

namespace dsvalidate::shards {
namespace {

/// A task, ready to run.
struct Work {
  WorkerSetup setup;
  PartHeader header;
  std::optional<FixPlan> plan;
  bool dry_run = false;
};

FixPlan plan_in(const stored::Task& task) {
  FixPlan plan{.repairs = load(task.repairs())};
  std::copy_n(task.doubts().begin(), std::min<int>(task.doubts_size(), Doubts::kKinds),
              plan.doubts.reasons.begin());
  if (task.has_undo() && task.undo() < kExplanations) plan.undo = static_cast<Explanation>(task.undo());
  for (const stored::Task::Late& late : task.late()) {
    Problem problem{.rule = rule_named(late.rule())};
    if (late.has_object()) problem.object = late.object();
    if (late.has_point()) problem.point = late.point();
    plan.late[RecordKey{0, late.record()}.packed()].push_back(std::move(problem));
  }
  return plan;
}

Work read_task(const std::string& file, unsigned jobs) {
  stored::Task task;
  if (!task.ParseFromString(read_file(local_file_system(), file, std::numeric_limits<int>::max())) ||
      !task.has_release() || !task.has_name()) {
    throw Error(fmt::format("{} is not a task of dsvalidate-dask", file));
  }
  require_same_release(task.release());
  Work work{.setup = setup_from(*task.mutable_settings(), task.name()), .dry_run = task.dry_run()};
  work.setup.options.jobs = jobs;
  work.header = {
      .name = task.name(), .release = task.release(), .settings = task.settings().SerializeAsString()};
  if (task.has_stamp()) work.header.stamp = load(task.stamp());
  if (task.has_repairs()) work.plan = plan_in(task);
  return work;
}

/// Sees what the repairs would do to each sample, and changes none.
class TrialRun {
 public:
  TrialRun(const FixPlan& plan, Trial& trial) : plan_(plan), trial_(trial) {}

  void add(const Sample& sample, SampleKey key, CheckContext context) {
    context.check_anchors = true;  // As in a rewrite, whatever is reported.
    const SampleFix fix = fix_sample(sample, key, plan_, context);
    CauseEvidence causes;
    if (plan_.repairs.fix_sizes && sample.kind == Sample::Kind::image) {
      const Sample sized = with_real_size(sample, key, context);
      causes.add({sized, canvas_of(sized, context.storage), context.storage, context.loader});
    }
    const std::scoped_lock lock(mutex_);
    trial_.touched = trial_.touched || !fix.edits.empty() || !fix.refusals.empty();
    trial_.with_real_sizes.merge(causes, 0);
    count_classes(sample, trial_.objects_by_class);
  }

 private:
  const FixPlan& plan_;
  Trial& trial_;
  std::mutex mutex_;
};

class OneFile final : public Output {
 public:
  explicit OneFile(const std::string& file) : file_(file) {}

  std::unique_ptr<WritableFile> replace(std::uint32_t /*file*/) override {
    replaced_ = true;
    return local_file_system().create(file_, {});
  }
  void remove(std::uint32_t /*file*/) override { throw Error("a task cannot remove its file"); }

  bool replaced() const { return replaced_; }

 private:
  const std::string& file_;
  bool replaced_ = false;
};

}  // namespace

void require_same_release(const std::string& release) {
  if (release == version()) return;
  throw Error(fmt::format("a worker has dsvalidate {}, and the client {}; install the same on both",
                          version(), release));
}

std::string shared_task(const std::string& settings, const FixPlan* plan, bool dry_run) {
  stored::Task task;
  task.set_release(std::string(version()));
  if (!task.mutable_settings()->ParseFromString(settings)) throw Error("the settings cannot be sent");
  if (plan != nullptr) {
    store(plan->repairs, *task.mutable_repairs());
    if (plan->undo) task.set_undo(static_cast<std::uint32_t>(*plan->undo));
    for (const std::string& doubt : plan->doubts.reasons) task.add_doubts(doubt);
    task.set_dry_run(dry_run);
  }
  return task.SerializeAsString();
}

std::string own_task(FileSystem& fs, const std::string& file, const LateDrops& late) {
  stored::Task task;
  task.set_name(file);
  if (const std::optional<Stamp> stamp = stamp_of(fs, file)) store(*stamp, *task.mutable_stamp());
  for (const auto& [record, problem] : late) {
    stored::Task::Late& entry = *task.add_late();
    entry.set_record(record);
    entry.set_rule(std::string(problem.rule));
    if (problem.object) entry.set_object(*problem.object);
    if (problem.point) entry.set_point(*problem.point);
  }
  return task.SerializeAsString();
}

void run_lint_task(const std::string& task, unsigned jobs, const std::string& part) {
  Work work = read_task(task, jobs);
  work.setup.job.dataset.files = {"-"};
  Environment environment(local_file_system(), work.setup.options, {});
  Totals totals;
  std::optional<TrialRun> trial;
  LintHooks hooks;
  if (work.plan) {
    hooks.transform = [&run = trial.emplace(*work.plan, totals.trial)](
                          std::size_t, Sample& sample, SampleKey key, const CheckContext& context) {
      run.add(sample, key, context);
    };
  }
  write_chunks(local_file_system(), part, [&](ChunkWriter& chunks) {
    PartWriter(chunks, work.header).lint(work.setup.job, environment, hooks, totals);
  });
}

void run_merge_task(const std::string& task, const std::vector<std::string>& parts,
                    const std::string& output) {
  const Work work = read_task(task, 1);
  std::vector<StoredPart> stored;
  stored.reserve(parts.size());
  for (const std::string& file : parts) stored.push_back(list_parts(file).at(0));
  write_chunks(local_file_system(), output,
               [&](ChunkWriter& chunks) { merge_parts(chunks, stored, work.setup.job); });
}

void run_fix_task(const std::string& task, const std::string& input, unsigned jobs,
                  const std::string& output) {
  Work work = read_task(task, jobs);
  if (!work.plan) throw Error(fmt::format("the task {} is not a fix", task));
  const FixPlan& plan = *work.plan;
  Job& job = work.setup.job;
  StandIns fs(local_file_system());
  fs.redirect(work.header.name, input);
  Environment environment(fs, work.setup.options, {});
  LintHooks hooks;
  if (work.dry_run) {
    hooks.transform = [&](std::size_t, Sample& sample, SampleKey key, const CheckContext& context) {
      sample = fix_sample(sample, key, plan, context).fixed;
    };
  }
  write_chunks(local_file_system(), output + ".part", [&](ChunkWriter& chunks) {
    PartWriter writer(chunks, work.header);
    OneFile fixed(output);
    Totals totals;
    totals.fixed = fix_dataset(job, environment, plan, work.dry_run ? nullptr : &fixed,
                               [&](const Change& change) { writer.add(change); });
    if (fixed.replaced()) fs.redirect(work.header.name, output);
    writer.lint(job, environment, hooks, totals);
  });
}

}  // namespace dsvalidate::shards
