#include "lint/conclusions.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/parallel.h"
#include "base/path.h"
#include "base/text.h"
#include "checks/class_ids.h"
#include "checks/images.h"

namespace dsvalidate {
namespace {

/// `dataset` stands for them all in a cache.
std::vector<std::uint64_t> hash_files(const Dataset& dataset, std::span<const std::string> paths,
                                      Environment& environment) {
  constexpr std::size_t kMostInTask = 64;
  ImageSource reader(environment.fs);
  ImageSource& source = environment.images != nullptr ? *environment.images : reader;
  const std::size_t in_task = std::min(kMostInTask, 1 + paths.size() / environment.jobs);
  std::vector<std::uint64_t> hashes;
  run_ordered(environment.options.jobs, [&]() -> std::optional<Task> {
    if (paths.empty()) return std::nullopt;
    const auto some = paths.first(std::min(in_task, paths.size()));
    paths = paths.subspan(some.size());
    return Task{.work = [&, some]() -> Task::Commit {
      return [&hashes, images = source.files(dataset, some, Look::hash)] {
        for (const ImageInfo& image : images) hashes.push_back(image.key);
      };
    }};
  });
  return hashes;
}

/// A list of names may serve more label files than the run has.
std::string why_labels_unseen(const Dataset& dataset, const Options& options) {
  if (!options.exclude.empty()) return "--exclude may hide label files, which would keep the old ids";
  const std::string& list = dataset.classes.file;
  const auto holds_list = [&](const std::string& place) { return path::within(list, place); };
  if (list.empty() || options.paths.empty() || std::ranges::any_of(options.paths, holds_list) ||
      holds_list(dataset.path))
    return {};
  return fmt::format("other labels may go by {} too, so name the folder that holds it", list);
}

}  // namespace

std::uint64_t objects_counted_from_one(const Dataset& dataset, const ClassUsage& usage) {
  const std::vector<Class>& classes = dataset.classes.classes;
  if (!usage.texts.empty() || usage.ids.empty() || classes.empty() || classes.front().id != 0) return 0;
  const auto& [last, objects] = *usage.ids.rbegin();
  return usage.ids.begin()->first > 0 && last == classes.back().id.value_or(0) + 1 ? objects : 0;
}

Hindsight::Hindsight(const Job& job, const DatasetState& state)
    : from_one_(objects_counted_from_one(job.dataset, state.classes)) {
  if (!job.loader.verifies || !job.trainer || state.loads.stopped) return;
  for (const Load& load : state.loads.conclude(job.splits)) {
    if (emptied_.empty() && load.split != "test" && load.listed_images > 0 && load.images == 0)
      emptied_ = load.split;
  }
  if (emptied_.empty()) return;
  for (const ImageIndex::Row& row : state.index.rows) {
    if (std::ranges::count(state.index.splits(row), emptied_) > 0)
      emptied_files_.insert(file_name(job.dataset, row.file));
  }
}

bool Hindsight::restate(Finding& finding) {
  if (from_one_ > 0 && finding.rule == RuleId("label-unknown")) {
    if (std::exchange(told_from_one_, true)) return false;
    finding.message += fmt::format(
        "; {} it and none has id 0, so the ids look 1-based: lower every id by 1, since dropping the last "
        "class would leave the others wrong",
        counted(from_one_, "object has", "objects have"));
    finding.cases = from_one_;
  }
  if (finding.severity == Severity::error && finding.effect == Effect::silently_wrong &&
      emptied_files_.contains(finding.file)) {
    finding.effect = Effect::crash;
    finding.consequence += fmt::format("; no image of the {} split is left, so training stops", emptied_);
    emptied_files_.clear();
  }
  return true;
}

bool images_absent(const Job& job, const DatasetState& state, const Options& options) {
  return !job.dataset.storage.embeds_images && !job.format->comes_from_memory() &&
         options.image_check != ImageCheck::none && options.images.empty() && state.images > 0 &&
         state.images_found == 0;
}

bool may_drop_damaged_images(const Job& job, const DatasetState& state) {
  constexpr std::uint64_t kOneIn = 20;
  const std::uint64_t damaged = state.images_damaged;
  // A file that such a loader would still find has to leave the dataset's folder.
  if (job.loader.unlisted_images_train && !state.index.rows.empty() &&
      !path::within(state.index.path(state.index.rows.front()), job.dataset.root))
    return false;
  return damaged == 1 ? state.images_probed > 2 : damaged > 0 && damaged * kOneIn <= state.images_probed;
}

void conclude_dataset(const Job& job, std::size_t number, const DatasetState& state, const Options& options,
                      const LateSink& report) {
  std::vector<LateProblem> problems;
  if (state.images == 0 && state.objects == 0 && state.unreadable == 0) {
    problems.push_back({.problem = {.rule = "dataset-empty", .message = "it holds no image and no object"}});
  }
  if (images_absent(job, state, options)) {
    const std::string which = state.images == 1
                                  ? "its image file was not"
                                  : fmt::format("none of its {} was", counted(state.images, "image file"));
    problems.push_back(
        {.problem = {.rule = "image-missing",
                     .message = which + " found, so only the labels were checked; --images names the folder",
                     .severity = Severity::note,
                     .effect = Effect::advice,
                     .consequence = "none, if the images are kept elsewhere",
                     .cases = 1}});
  }
  if (const std::vector<std::string>& links = job.dataset.dead_links; !links.empty()) {
    const std::string others =
        links.size() == 1 ? "" : fmt::format(", like {}", counted(links.size() - 1, "more label file"));
    problems.push_back(
        {.problem = {.rule = "file-malformed",
                     .message = fmt::format("this is a link that leads to no file{}; fetch the "
                                            "content, as with `dvc pull` or `git annex get`",
                                            others),
                     .cases = links.size()},
         .file = links[0]});
  }
  check_pose_usage(state.pose, job.dataset, problems);
  state.worth.conclude(job.loader, problems);
  if (job.trainer) {
    const auto needs = job.trainer->needs.find(job.dataset.split.empty() ? "train" : job.dataset.split);
    if (needs != job.trainer->needs.end())
      state.extras.conclude(needs->second, job.dataset.storage, problems);
  }
  for (LateProblem& problem : problems) {
    problem.dataset = number;
    report(problem);
  }
}

void remark_on_unknown_classes(const Job& job, const ClassUsage& usage, std::vector<std::string>& remarks) {
  constexpr std::size_t kMostNames = 10;
  if (!job.label_map || job.loader.class_key == Loader::ClassKey::none) return;
  std::vector<std::string> unknown;
  for (const auto& [text, spelling] : usage.texts) {
    if (job.label_map->id_of(text)) continue;
    if (unknown.size() == kMostNames) {
      unknown.emplace_back("and more");
      break;
    }
    unknown.push_back(fmt::format("{} ({})", in_quotes(text), counted(spelling.count, "object")));
  }
  if (!unknown.empty())
    remarks.push_back(fmt::format("{}: Not in the label map: {}.", job.dataset.path, join(unknown, ", ")));
}

std::vector<ClassesOfDataset> classes_of(const Workload& workload, std::span<const DatasetState> states,
                                         const Options& options) {
  std::vector<ClassesOfDataset> datasets;
  for (std::size_t i = 0; i < states.size(); ++i) {
    const Job& job = workload.jobs[i];
    const bool mapped = job.label_map && (job.dataset.storage.records || job.dataset.classes.classes.empty());
    const ClassSyntax syntax = mapped ? ClassSyntax::label_map : job.dataset.storage.editable.class_list;
    datasets.push_back({&states[i].classes, job.label_map ? &job.label_map->list() : &job.dataset.classes,
                        &job.dataset, mapped ? &job.label_map->list() : &job.dataset.classes, syntax,
                        syntax == ClassSyntax::names ? why_labels_unseen(job.dataset, options) : ""});
  }
  return datasets;
}

void conclude_classes(const Workload& workload, std::span<const DatasetState> states, const Options& options,
                      const LateSink& report) {
  const std::vector<ClassesOfDataset> datasets = classes_of(workload, states, options);
  std::vector<LateProblem> problems;
  check_class_usage(datasets, problems);
  check_class_ids(datasets, problems);
  for (const LateProblem& problem : problems) report(problem);
}

void conclude_splits(const Workload& workload, std::span<const DatasetState> states,
                     const std::vector<bool>& has_cause, const LateSink& report) {
  std::vector<LoadsOfDataset> datasets;
  datasets.reserve(states.size());
  for (std::size_t i = 0; i < states.size(); ++i) {
    const Job& job = workload.jobs[i];
    const Loads& loads = states[i].loads;
    const bool unknown = loads.images != states[i].images || loads.stopped;
    datasets.push_back({&job.dataset, loads.conclude(job.splits), loads.explained});
    if (has_cause[i] || unknown) datasets.back().explained.emplace();
  }
  std::vector<LateProblem> problems;
  check_splits(datasets, problems);
  for (const LateProblem& problem : problems) report(problem);
}

bool may_hide_leaks(const Workload& workload, std::span<const DatasetState> states, const Options& options) {
  if (options.image_check == ImageCheck::decode) return false;
  std::map<std::string_view, std::string_view> split_by_format;
  for (std::size_t i = 0; i < states.size(); ++i) {
    const Storage& storage = workload.jobs[i].dataset.storage;
    if (storage.video_frames || (states[i].images_probed == 0 && options.image_check != ImageCheck::none))
      continue;
    for (const std::string& split : states[i].index.split_names) {
      if (split_by_format.try_emplace(storage.format, split).first->second != split) return true;
    }
  }
  return false;
}

void conclude_copies(const Workload& workload, std::span<const DatasetState> states, Environment& environment,
                     const LateSink& report) {
  std::vector<ImagesOfDataset> datasets;
  datasets.reserve(states.size());
  for (std::size_t i = 0; i < states.size(); ++i)
    datasets.push_back({&workload.jobs[i].dataset, &states[i].index});
  check_copies(
      datasets,
      [&](const std::vector<std::string>& paths) {
        return hash_files(workload.jobs.front().dataset, paths, environment);
      },
      report);
}

}  // namespace dsvalidate
