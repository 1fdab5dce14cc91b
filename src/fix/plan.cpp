#include "fix/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <unordered_map>

#include "base/path.h"
#include "base/text.h"
#include "formats/layout.h"
#include "formats/yolo/config.h"
#include "lint/conclusions.h"
#include "lint/run.h"

namespace dsvalidate {
namespace {

bool is_dropped(const Repairs& repairs, std::string_view rule) {
  return std::ranges::find(repairs.drop, rule) != repairs.drop.end();
}

/// A dataset without a map does not stop the others from being relabelled.
void require_label_map(const Workload& workload, std::vector<std::string>& warnings) {
  const auto has_ids = [](const Job& job) { return job.loader.class_key == Loader::ClassKey::text_then_id; };
  const bool any =
      std::ranges::any_of(workload.jobs, [&](const Job& job) { return has_ids(job) && job.label_map; });
  for (const Job& job : workload.jobs) {
    if (!has_ids(job) || job.label_map) continue;
    const std::string text =
        fmt::format("--relabel needs a label map for {}; name one with --label-map", job.dataset.path);
    if (!any) throw Error(text);
    warnings.push_back(text + ".");
  }
}

/// Whether a file beside a YOLO dataset's own goes by class ids: a label file, or another list of names.
bool goes_by_ids(FileSystem& fs, const std::string& file) {
  const std::string extension = path::extension(file);
  if (extension == ".yaml" || extension == ".yml") {
    const std::string head = "\n" + layout::head_of(fs, file);
    return head.find("\nnames:") != std::string::npos;
  }
  if (yolo::is_names_file(path::name(file))) return true;
  return extension == ".txt" && file.find("labels/") != std::string::npos &&
         ascii::is_digit((layout::head_of(fs, file) + ' ')[0]);
}

/// Ids cannot move while a file that this run does not read would keep the old ones.
void note_unread_users(FileSystem& fs, const Workload& workload, std::vector<ClassesOfDataset>& datasets) {
  std::set<std::string> read;
  for (const Job& job : workload.jobs) {
    for (const std::string& file : job.dataset.files) read.insert(path::normal(file));
    for (const SplitClasses& own : job.dataset.split_classes) read.insert(path::normal(own.list.file));
    read.insert(path::normal(job.dataset.classes.file));
  }
  const auto objection_under = [&](const std::string& root) -> std::string {
    for (const Folder& folder : layout::tree(fs, layout::list(fs, root))) {
      for (const FolderEntry& item : folder.entries) {
        const std::string file = path::normal(path::join(folder.path, item.name));
        if (item.kind == FileKind::file && !read.contains(file) && goes_by_ids(fs, file))
          return fmt::format("{} is no part of it, and would keep the old ids; list it, or move it away",
                             file);
      }
    }
    return {};
  };
  std::map<std::string, std::string> by_root;
  for (ClassesOfDataset& entry : datasets) {
    if (entry.syntax != ClassSyntax::names || entry.dataset->layout != Dataset::Layout::folder ||
        !entry.unseen.empty())
      continue;
    const auto [known, is_new] = by_root.try_emplace(entry.dataset->root);
    if (is_new) known->second = objection_under(known->first);
    entry.unseen = known->second;
  }
}

void add_late_findings(const Repairs& repairs, Workload& workload, Environment& environment,
                       FixPlans& result) {
  std::uint64_t unsure = 0;
  const LateSink keep = [&](const LateProblem& late) {
    if (!late.row || !is_dropped(repairs, late.problem.rule)) return;
    if (late.problem.variant == kUnsureLeak) {
      ++unsure;
      return;
    }
    const ImageIndex::Row& row = result.states[late.dataset].index.rows[*late.row];
    FixPlan& plan = result.plans[late.dataset];
    plan.late[row.key].push_back(late.problem);
    if (std::popcount(row.splits) > 1) plan.in_two_splits.insert(row.key);
  };
  for (std::size_t i = 0; i < workload.jobs.size(); ++i) {
    conclude_dataset(workload.jobs[i], i, result.states[i], environment.options, keep);
  }
  conclude_classes(workload, result.states, environment.options, keep);
  if (is_dropped(repairs, "image-duplicate") || is_dropped(repairs, "split-leak")) {
    conclude_copies(workload, result.states, environment, keep);
  }
  if (unsure == 0) return;
  result.warnings.push_back(fmt::format(
      "--drop split-leak keeps {} that may be another photo of the same name; compare the pictures.",
      counted(unsure, "image")));
}

void adopt_lists(const std::vector<ListChange>& lists, Workload& workload) {
  std::map<std::string, ClassList> planned;
  std::map<std::string, std::shared_ptr<const ClassTable>> maps;
  for (const ListChange& change : lists) {
    const ClassList list = change.relisting.after();
    if (change.relisting.syntax == ClassSyntax::label_map) {
      maps[list.file] = std::make_shared<const ClassTable>(list);
    } else {
      planned[list.file] = list;
    }
  }
  for (Job& job : workload.jobs) {
    const auto adopt = [&](const ClassList& own) {
      if (const auto found = planned.find(own.file); found != planned.end())
        job.planned_classes.push_back(found->second);
    };
    adopt(job.dataset.classes);
    for (const SplitClasses& own : job.dataset.split_classes) adopt(own.list);
    if (job.label_map && maps.contains(job.label_map->list().file))
      job.label_map = maps.at(job.label_map->list().file);
  }
}

}  // namespace

void find_own_images(FileSystem& fs, const Workload& workload, bool in_place, FixPlans& plans) {
  RealNames real_name(fs);
  std::unordered_map<std::string, std::uint64_t> users;
  for (const DatasetState& state : plans.states) {
    for (const ImageIndex::Row& row : state.index.rows) {
      const std::string file(state.index.path(row));
      if (file.empty()) continue;
      ++users[real_name(file)];
      if (fs.is_link(file)) ++users[fs.real_path(file)];
    }
  }
  for (std::size_t job = 0; job < workload.jobs.size(); ++job) {
    const Dataset& dataset = workload.jobs[job].dataset;
    // Where lists make the splits, the pictures are a pool.
    if (dataset.layout != Dataset::Layout::folder || std::ranges::any_of(dataset.files, layout::is_image_set))
      continue;
    const std::string real_root = fs.real_path(dataset.root);
    const ImageIndex& index = plans.states[job].index;
    for (const ImageIndex::Row& row : index.rows) {
      const std::string_view file = index.path(row);
      if (file.empty() || !path::within(file, dataset.root)) continue;
      const std::string real = real_name(file);
      if (users[real] == 1 && (!in_place || path::within(real, real_root)))
        plans.plans[job].own_images.emplace(file);
    }
  }
}

FixPlan plan_from(const Repairs& repairs, const Job& job, const DatasetState& state, const Options& options) {
  const Assessment assessment = state.isolation.conclude(state.causes, job.dataset.storage);
  FixPlan plan{.repairs = repairs, .doubts = assessment.doubts};
  if (repairs.normalize && (assessment.undo_is_safe || repairs.insist)) plan.undo = assessment.undo;
  if (objects_counted_from_one(job.dataset, state.classes) > 0) {
    plan.doubts.reasons[Doubts::ids] =
        "the ids look 1-based, so the other objects would keep wrong classes "
        "(--map-class 1=0 --map-class 2=1 and so on lowers them)";
  }
  if (repairs.insist && (!assessment.certain || plan.undo)) plan.doubts = {};
  if (plan.undo) {
    plan.doubts.reasons[Doubts::boxes].clear();
    // Undoing this exchanges the size itself, and needs the old one for that.
    if (*plan.undo == Explanation::transposed && job.dataset.storage.unit == Unit::fraction)
      plan.repairs.fix_sizes = false;
  }
  // The images are somewhere else, not lost.
  if (images_absent(job, state, options)) std::erase(plan.repairs.drop, "image-missing");
  return plan;
}

Sample with_real_size(const Sample& sample, SampleKey key, const CheckContext& context) {
  return fix_sample(sample, key, {.repairs = {.fix_sizes = true}}, context).fixed;
}

FixPlans plan_fixes(const Repairs& repairs, Workload& workload, Environment& environment, StateReader read) {
  const RuleSettings settings(environment.options);
  if (!read) {
    read = [&](std::size_t job, bool real_sizes) {
      LintHooks hooks;
      if (real_sizes) {
        hooks.transform = [](std::size_t, Sample& sample, SampleKey key, const CheckContext& context) {
          sample = with_real_size(sample, key, context);
        };
      }
      return lint_dataset(workload.jobs[job], job, environment, settings, hooks, {});
    };
  }
  FixPlans result;
  if (repairs.relabel) require_label_map(workload, result.warnings);
  for (std::size_t i = 0; i < workload.jobs.size(); ++i) {
    const Job& job = workload.jobs[i];
    DatasetState& state = result.states.emplace_back(read(i, false));
    Assessment assessment = state.isolation.conclude(state.causes, job.dataset.storage);
    // Sizes are fixed first, and that can settle a cause or change which explanation fits.
    if (repairs.fix_sizes && assessment.certain && assessment.doubts.reasons[Doubts::sizes].empty()) {
      state.causes = read(i, true).causes;
      assessment = state.isolation.conclude(state.causes, job.dataset.storage);
    }
    if (const std::string_view why = job.format->why_read_only(); !why.empty()) {
      result.warnings.push_back(fmt::format("{} was left as it is: {}.", job.dataset.path, why));
      result.plans.emplace_back();
      continue;
    }
    const FixPlan& plan = result.plans.emplace_back(plan_from(repairs, job, state, environment.options));
    if (assessment.undo_is_safe && !plan.undo) {
      result.warnings.push_back(fmt::format("{} has {}: --normalize undoes it.", job.dataset.path,
                                            std::string_view(assessment.causes[0].problem.rule)));
    }
  }
  if (!repairs.drop.empty()) add_late_findings(repairs, workload, environment, result);
  if (repairs.align_classes || !repairs.map_class.empty()) {
    std::vector<ClassesOfDataset> datasets = classes_of(workload, result.states, environment.options);
    note_unread_users(environment.fs, workload, datasets);
    ClassPlan classes = plan_classes(repairs, datasets);
    for (std::size_t i = 0; i < workload.jobs.size(); ++i)
      result.plans[i].classes = std::move(classes.steps[i]);
    result.warnings.insert(result.warnings.end(), classes.warnings.begin(), classes.warnings.end());
    result.lists = std::move(classes.lists);
    adopt_lists(result.lists, workload);
  }
  return result;
}

}  // namespace dsvalidate
