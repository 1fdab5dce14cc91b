#include "engine/conclusions.h"

#include <fmt/core.h>
#include <xxhash.h>

#include "checks/copies.h"
#include "io/parallel.h"
#include "model/text.h"

namespace dsvalidate {
namespace {

std::uint64_t hash_file(FileSystem& fs, const std::string& path) {
  constexpr std::uint64_t kPiece = 1 << 20;
  const auto file = fs.open(path);
  std::uint64_t hash = 0;
  for (std::uint64_t offset = 0; offset < file->size(); offset += kPiece) {
    const std::string piece = read_range(*file, offset, kPiece);
    hash = XXH3_64bits_withSeed(piece.data(), piece.size(), hash);
  }
  return hash;
}

std::vector<std::uint64_t> hash_files(const std::vector<std::string>& paths, Environment& environment) {
  std::vector<std::uint64_t> hashes;
  auto next = paths.begin();
  run_ordered(environment.jobs, [&]() -> std::optional<Task> {
    if (next == paths.end()) return std::nullopt;
    return Task{.work = [&, path = next++]() -> Task::Commit {
      return [&hashes, hash = hash_file(environment.fs, *path)] { hashes.push_back(hash); };
    }};
  });
  return hashes;
}

}  // namespace

bool images_absent(const Job& job, const DatasetState& state, const Options& options) {
  return !job.dataset.traits.embeds_images && options.image_check != ImageCheck::none &&
         options.images.empty() && state.images > 0 && state.images_found == 0;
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
                     .consequence = "none, if the images are kept elsewhere"}});
  }
  check_pose_usage(state.pose, job.dataset, problems);
  for (LateProblem& problem : problems) {
    problem.dataset = number;
    report(problem);
  }
}

void conclude_classes(const Workload& workload, std::span<const DatasetState> states,
                      const LateSink& report) {
  std::vector<ClassesOfDataset> datasets;
  for (std::size_t i = 0; i < states.size(); ++i) {
    const Job& job = workload.jobs[i];
    datasets.push_back({&states[i].classes, job.label_map ? &job.label_map->list() : &job.dataset.classes,
                        job.dataset.traits.format});
  }
  std::vector<LateProblem> problems;
  check_class_usage(datasets, problems);
  for (const LateProblem& problem : problems) report(problem);
}

void conclude_copies(const Workload& workload, std::span<const DatasetState> states, Environment& environment,
                     const LateSink& report) {
  std::vector<ImagesOfDataset> datasets;
  datasets.reserve(states.size());
  for (std::size_t i = 0; i < states.size(); ++i)
    datasets.push_back({&workload.jobs[i].dataset, &states[i].index});
  check_copies(
      datasets, [&](const std::vector<std::string>& paths) { return hash_files(paths, environment); },
      report);
}

}  // namespace dsvalidate
