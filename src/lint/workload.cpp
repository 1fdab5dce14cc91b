#include "lint/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <set>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/layout.h"
#include "formats/tfrecord/format.h"
#include "syntax/text_file.h"
#include "trainers/label_map.h"
#include "trainers/pipeline.h"

namespace dsvalidate {
namespace {

/// What a path in a pipeline config stands for on this machine.
struct ResolvedPath {
  std::string pattern;  ///< Empty when nothing was found.
  std::vector<std::string> files;
  std::optional<Dataset> shards;  ///< In place of `files`, for name@N.
  /// The path as written leads nowhere, and a file of the same name near the config stands in for it.
  bool stand_in = false;
};

/// The usual workspace has its config in models/NAME/ or exported-models/NAME/.
constexpr int kFoldersUp = 3;

ResolvedPath try_pattern(FileSystem& fs, const std::string& pattern) {
  ResolvedPath found{.files = expand_glob(fs, pattern)};
  std::erase_if(found.files, [&](const std::string& file) { return !is_file(fs, file); });
  if (found.files.empty()) found.shards = tfrecord_shard_spec(fs, pattern);
  if (found.shards && found.shards->files.empty()) found.shards.reset();
  if (!found.files.empty() || found.shards) found.pattern = pattern;
  return found;
}

ResolvedPath try_near(FileSystem& fs, const std::string& config, const std::string& relative) {
  std::string folder = path::parent(config);
  for (int up = 0; up <= kFoldersUp; ++up, folder = path::parent(folder)) {
    ResolvedPath found = try_pattern(fs, path::normal(path::join(folder, relative)));
    if (!found.pattern.empty()) return found;
  }
  return {};
}

/// Whether a path is still the placeholder of a stock config.
bool is_placeholder(const std::string& written) {
  return written.find("PATH_TO_BE_CONFIGURED") != std::string::npos;
}

/// Tries a relative path from the current folder, as the trainer would, then from the config's folder and
/// those above it. Backslashes are slashes, and C:\ is /mnt/c/, as under WSL.
ResolvedPath resolve_config_path(FileSystem& fs, const std::string& config, const std::string& written) {
  const std::string text = path::under_wsl(written);
  if (text.empty()) return {};
  ResolvedPath found = try_pattern(fs, text);
  if (found.pattern.empty() && !text.starts_with('/')) found = try_near(fs, config, text);
  // A workspace that was moved or downloaded keeps the old start of its paths. A relative path has no such
  // start.
  const bool moved = text.starts_with('/') || is_placeholder(text) || text.find("://") != std::string::npos;
  for (std::size_t slash = text.find('/', 1); moved && found.pattern.empty() && slash != std::string::npos;
       slash = text.find('/', slash + 1)) {
    const std::string rest = text.substr(slash + 1);
    if (!rest.empty() && !rest.starts_with('/')) found = try_near(fs, config, rest);
    found.stand_in = !found.pattern.empty();
  }
  return found;
}

using TrainerPtr = std::shared_ptr<const Trainer>;
using TablePtr = std::shared_ptr<const ClassTable>;

bool is_stock(const Pipeline& pipeline) {
  return std::ranges::all_of(pipeline.inputs, [](const PipelineInput& input) {
    return std::ranges::all_of(input.input_paths, is_placeholder, &ConfiguredPath::text);
  });
}

/// A search can meet a folder of labels by itself, and again through a list that names it.
void remove_contained_folders(RealNames& real_name, std::vector<Job>& jobs) {
  const auto may_be_part = [](const Job& job) {
    return job.dataset.layout == Dataset::Layout::folder && !job.dataset.files.empty();
  };
  if (jobs.size() < 2 || std::ranges::none_of(jobs, may_be_part)) return;
  // Three files stand for a folder's.
  const auto probes_of = [](const Job& job) {
    const std::vector<std::string>& files = job.dataset.files;
    return std::array<std::string_view, 3>{files[files.size() / 2], files.back(), files.front()};
  };
  std::unordered_set<std::string_view> names;
  std::map<std::string, std::set<std::size_t>> holders;
  for (const Job& job : jobs) {
    if (!may_be_part(job)) continue;
    for (const std::string_view file : probes_of(job)) {
      names.insert(path::name(file));
      holders.try_emplace(real_name(file));
    }
  }
  for (std::size_t j = 0; j < jobs.size(); ++j) {
    for (const std::string& file : jobs[j].dataset.files) {
      const auto probe = names.contains(path::name(file)) ? holders.find(real_name(file)) : holders.end();
      if (probe != holders.end()) probe->second.insert(j);
    }
  }
  const auto is_contained = [&](const Job& part) {
    std::vector<const std::set<std::size_t>*> sets;
    for (const std::string_view file : probes_of(part)) sets.push_back(&holders.at(real_name(file)));
    return std::ranges::any_of(
        *std::ranges::min(sets, {}, [](const auto* set) { return set->size(); }), [&](std::size_t j) {
          const Dataset& whole = jobs[j].dataset;
          return whole.storage.format == part.dataset.storage.format &&
                 whole.files.size() > part.dataset.files.size() &&
                 std::ranges::all_of(sets, [&](const auto* set) { return set->contains(j); });
        });
  };
  std::vector<std::size_t> wholes;
  for (std::size_t j = 0; j < jobs.size(); ++j) {
    if (!may_be_part(jobs[j]) || !is_contained(jobs[j])) wholes.push_back(j);
  }
  std::vector<Job> kept;
  kept.reserve(wholes.size());
  for (const std::size_t j : wholes) kept.push_back(std::move(jobs[j]));
  jobs = std::move(kept);
}

/// The names of the label maps in a folder.
struct MapsOfFolder {
  std::set<std::string> original;
  std::set<std::string> fixed;

  bool empty() const { return original.empty() && fixed.empty(); }
};

class Discovery {
 public:
  Discovery(FileSystem& fs, const Options& options) : fs_(fs), options_(options) {}

  Workload run() {
    Found found = search_paths(fs_, options_);
    workload_.mounts = std::move(found.mounts);
    workload_.remarks = std::move(found.remarks);
    load_given_model();
    // Configs come first, so that records which a search also met are held against their config.
    for (const Found::Config& config : found.configs) {
      if (config.named || options_.pipeline.empty()) follow(config);
    }
    for (Found::Entry& entry : found.datasets) {
      if (is_shared_out(entry.dataset)) continue;
      const std::string split =
          entry.dataset.split.empty() ? layout::split_of(fs_, entry.dataset.path) : entry.dataset.split;
      add_job(std::move(entry.dataset), split, entry.pattern, given_trainer_, given_map_, false);
    }
    if (workload_.jobs.empty()) throw Error(why_nothing());
    remove_contained_folders(real_name_, workload_.jobs);
    remark_on_outputs(found.outputs);
    drop_repeats(workload_.remarks);
    return std::move(workload_);
  }

 private:
  void remark(const std::string& text) { workload_.remarks.push_back(text); }

  void problem(const std::string& file, Problem found, const TrainerPtr& trainer) {
    if (known_problems_.emplace(file, found.line, found.message).second)
      workload_.problems.push_back({file, std::move(found), trainer});
  }

  void remark_on_outputs(const std::vector<std::string>& outputs) {
    if (outputs.empty()) return;
    std::set<std::string> read;
    for (const Job& job : workload_.jobs) {
      for (std::string& place : path::lineage(job.dataset.path)) read.insert(std::move(place));
    }
    for (const std::string& output : outputs) {
      if (!read.contains(path::normal(output)))
        remark(fmt::format("Passed over {}, the output of a fix; name it to check it.", output));
    }
  }

  /// Whether configs have named every shard of a set, in other groups than the whole.
  bool is_shared_out(const Dataset& dataset) {
    return !configured_files_.empty() && dataset.files.size() > 1 &&
           !job_numbers_.contains(identity(dataset)) &&
           std::ranges::all_of(dataset.files, [&](const std::string& file) {
             return configured_files_.contains(real_name_(file));
           });
  }

  std::string why_nothing() {
    drop_repeats(workload_.remarks);
    std::string message = "no dataset found";
    for (const SetupProblem& p : workload_.problems) {
      message += fmt::format("\n  {}{}: {}", p.file,
                             p.problem.line > 0 ? fmt::format(":{}", p.problem.line) : "", p.problem.message);
    }
    for (const std::string& text : workload_.remarks) message += "\n  " + text;
    return message;
  }

  TrainerPtr adopt(Trainer trainer, const std::string& source) {
    for (const std::string& text : trainer.remarks)
      remark(source.empty() ? text : fmt::format("{}: {}", source, text));
    return std::make_shared<const Trainer>(std::move(trainer));
  }

  Pipeline pipeline_in(const std::string& file) {
    Pipeline pipeline = read_pipeline(fs_, file, options_.model);
    for (Problem& found : pipeline.problems) problem(file, std::move(found), nullptr);
    return pipeline;
  }

  void load_given_model() {
    if (!options_.label_map.empty()) given_map_ = label_map(options_.label_map, nullptr);
    if (options_.pipeline.empty()) {
      if (!options_.model.empty()) given_trainer_ = adopt(preset_trainer(options_.model), {});
      return;
    }
    Pipeline pipeline = pipeline_in(options_.pipeline);
    if (pipeline.error) {
      throw Error(fmt::format("{}:{}: {}", options_.pipeline, pipeline.error->line, pipeline.error->message));
    }
    given_trainer_ = adopt(std::move(pipeline.trainer), options_.pipeline);
    const auto input =
        std::ranges::find_if(pipeline.inputs, [](const auto& i) { return i.label_map.has_value(); });
    if (options_.label_map.empty() && input != pipeline.inputs.end()) {
      given_map_ = configured_map(options_.pipeline, *input->label_map, given_trainer_, Severity::note);
    }
    given_count_line_ = pipeline.num_classes_line;
  }

  /// Null for one that cannot be used. Its problems are reported once.
  TablePtr label_map(const std::string& file, const TrainerPtr& trainer) {
    if (!fs_.info(file)) throw Error(fmt::format("the label map {} does not exist", file));
    const auto [known, added] = label_maps_.try_emplace(fs_.real_path(file));
    if (!added) return known->second;
    LabelMap map = read_label_map(fs_, file);
    for (Problem& found : map.problems) problem(file, std::move(found), trainer);
    if (map.usable) known->second = std::make_shared<const ClassTable>(std::move(map.classes));
    return known->second;
  }

  /// Resolves a path of a config, and reports one that does not lead where it says.
  ResolvedPath resolve(const std::string& config, std::string_view key, const ConfiguredPath& written,
                       const TrainerPtr& trainer, std::optional<Severity> severity) {
    ResolvedPath found = resolve_config_path(fs_, config, written.text);
    if (!found.pattern.empty() && !found.stand_in) return found;
    const bool placeholder = is_placeholder(written.text);
    std::string message =
        fmt::format("{} {} {}", key, in_quotes(written.text),
                    placeholder ? "is still the stock config's placeholder" : "matches no file here");
    if (found.stand_in) message += fmt::format("; {} was checked in its place", found.pattern);
    problem(config,
            {.rule = "config-path-missing", .message = message, .line = written.line, .severity = severity},
            severity ? nullptr : trainer);
    return found;
  }

  TablePtr configured_map(const std::string& config, const ConfiguredPath& written, const TrainerPtr& trainer,
                          std::optional<Severity> severity) {
    const ResolvedPath found = resolve(config, "label_map_path", written, trainer, severity);
    return found.files.empty() ? nullptr : label_map(found.files.front(), trainer);
  }

  void check_class_count(const std::string& config, std::uint64_t line, const TrainerPtr& trainer,
                         const TablePtr& map) {
    if (!trainer || !map || map->largest_id() <= trainer->num_classes.value_or(map->largest_id())) return;
    problem(config,
            {.rule = "class-count",
             .message = fmt::format("num_classes is {}, but the ids in {} go up to {}", *trainer->num_classes,
                                    map->list().file, map->largest_id()),
             .line = line},
            trainer);
  }

  void follow(const Found::Config& config) {
    Pipeline pipeline = pipeline_in(config.path);
    if (pipeline.error) {
      problem(config.path,
              {.rule = "file-malformed", .message = pipeline.error->message, .line = pipeline.error->line},
              nullptr);
      return;
    }
    if (!config.named && is_stock(pipeline)) {
      problem(config.path,
              {.rule = "config-path-missing",
               .message = "a stock config whose paths are not filled in, so nothing was held against it",
               .severity = Severity::note,
               .effect = Effect::advice,
               .consequence = "none, unless you train with this config"},
              nullptr);
      return;
    }
    const TrainerPtr trainer =
        options_.pipeline.empty() ? adopt(std::move(pipeline.trainer), config.path) : given_trainer_;
    if (std::ranges::all_of(pipeline.inputs, [](const auto& input) { return input.input_paths.empty(); })) {
      problem(config.path, {.rule = "config-path-missing", .message = "the config has no input_path"},
              trainer);
    }
    for (const PipelineInput& input : pipeline.inputs) {
      TablePtr map = given_map_;
      if (options_.label_map.empty() && input.label_map)
        map = configured_map(config.path, *input.label_map, trainer, {});
      if (options_.pipeline.empty()) check_class_count(config.path, pipeline.num_classes_line, trainer, map);
      const std::size_t first = workload_.jobs.size();
      for (const ConfiguredPath& written : input.input_paths) {
        follow_input(config.path, written, input.split, trainer, map);
      }
      for (std::size_t j = first; j < workload_.jobs.size() && options_.pipeline.empty(); ++j) {
        Job& job = workload_.jobs[j];
        job.max_boxes = input.max_boxes;
        // Where the config names no map, the job has the one beside its records.
        if (!map) check_class_count(config.path, pipeline.num_classes_line, trainer, job.label_map);
      }
    }
  }

  void follow_input(const std::string& config, const ConfiguredPath& written, const std::string& split,
                    const TrainerPtr& trainer, const TablePtr& map) {
    ResolvedPath found = resolve(config, "input_path", written, trainer, {});
    if (found.shards) {
      problem(config,
              {.rule = "shard-spec-unsupported",
               .message = fmt::format("the trainer does not expand {}; write a glob, as in name-*-of-00010",
                                      in_quotes(written.text)),
               .line = written.line},
              trainer);
      add_job(std::move(*found.shards), split, {}, trainer, map, true);
    }
    if (found.files.empty()) return;
    for (const std::string& file : found.files) configured_files_.insert(real_name_(file));
    for (Dataset& dataset : group_record_files(fs_, std::move(found.files))) {
      // A glob may pick some shards of a set on purpose, and leave the others for evaluation.
      const auto on_disk = [&](const std::string& file) { return is_file(fs_, file); };
      if (std::erase_if(dataset.missing_files, on_disk) > 0) dataset.path = found.pattern;
      add_job(std::move(dataset), split, is_glob(found.pattern) ? found.pattern : "", trainer, map, true);
    }
  }

  TablePtr label_map_beside(const Dataset& dataset, const TrainerPtr& trainer) {
    if (dataset.files.empty() || dataset.files[0] == "-") return nullptr;
    std::string folder = path::parent(dataset.files[0]);
    // Fixed shards lie one folder below their originals.
    if (label_maps_in(folder).empty() && is_fix_output(path::name(folder))) folder = path::parent(folder);
    const MapsOfFolder& all = label_maps_in(folder);
    // A map whose classes a fix has renamed goes with the fixed records alone.
    const std::string_view name = path::name(dataset.files[0]);
    const bool fixed = is_fix_output(name) || is_fix_output(path::name(path::parent(dataset.files[0])));
    const std::set<std::string>& maps =
        all.original.empty() || (fixed && !all.fixed.empty()) ? all.fixed : all.original;
    if (maps.size() <= 1)
      return maps.empty() ? nullptr : label_map(path::join(folder, *maps.begin()), trainer);
    const std::string prefix = std::string(name.substr(0, name.find('.'))) + "_";
    const auto is_own = [&](auto map) { return map != maps.end() && map->starts_with(prefix); };
    if (const auto own = maps.lower_bound(prefix); is_own(own) && !is_own(std::next(own)))
      return label_map(path::join(folder, *own), trainer);
    remark(fmt::format("{} holds several label maps, so labels were not checked; name one with --label-map.",
                       folder));
    return nullptr;
  }

  std::vector<FolderEntry> entries_or_usual_map(const std::string& folder) {
    try {
      return fs_.list(folder);
    } catch (const IoError& error) {
      if (error.code() != EACCES) throw;
    }
    const FolderEntry usual{"label_map.pbtxt", FileKind::file};
    if (is_file(fs_, path::join(folder, usual.name))) return {usual};
    remark(fmt::format("{} cannot be listed, so no label map was found; name one with --label-map.", folder));
    return {};
  }

  const MapsOfFolder& label_maps_in(const std::string& folder) {
    const auto [known, added] = maps_by_folder_.try_emplace(folder);
    MapsOfFolder& maps = known->second;
    if (!added) return maps;
    for (const FolderEntry& entry : entries_or_usual_map(folder)) {
      if (entry.kind != FileKind::file || entry.name.starts_with('.') ||
          path::extension(entry.name) != ".pbtxt")
        continue;
      if (looks_like_label_map(read_range(*fs_.open(path::join(folder, entry.name)), 0, 64 << 10)))
        (is_fix_output(entry.name) ? maps.fixed : maps.original).insert(entry.name);
    }
    return maps;
  }

  /// Tells a dataset that was reached twice: by its format, how many files it has, and the least of them.
  std::tuple<std::string_view, std::size_t, std::string> identity(const Dataset& dataset) {
    const std::string first = dataset.files.empty() ? dataset.path : std::ranges::min(dataset.files);
    return {dataset.storage.format, dataset.files.size(), real_name_(first)};
  }

  const TrainerPtr& implied_trainer(std::string_view preset) {
    TrainerPtr& trainer = implied_trainers_[preset];
    if (!trainer) trainer = adopt(preset_trainer(preset), {});
    return trainer;
  }

  void add_job(Dataset dataset, const std::string& split, const std::string& pattern, TrainerPtr trainer,
               TablePtr map, bool from_config) {
    const auto [known, added] = job_numbers_.try_emplace(identity(dataset), workload_.jobs.size());
    if (!added) {
      Job& job = workload_.jobs[known->second];
      add_once(job.patterns, pattern);
      if (from_config && job.trainer == trainer) add_once(job.splits, split);
      if (from_config && job.trainer->title != trainer->title) {
        remark(fmt::format("{} was held against {} only, not {}; lint each config by name to check both.",
                           job.dataset.path, job.trainer->title, trainer->title));
      }
      return;
    }
    const Format& format = format_named(dataset.storage.format);
    const bool given = trainer == given_trainer_;
    if (!trainer && !dataset.implied_model.empty()) trainer = implied_trainer(dataset.implied_model);
    const Loader& loader = loader_of(format, trainer.get());
    if (!map && options_.label_map.empty() && loader.zero_is_background)
      map = label_map_beside(dataset, trainer);
    if (given) check_class_count(options_.pipeline, given_count_line_, trainer, map);
    if (!trainer && loader.default_anchors) {
      if (!default_trainer_) default_trainer_ = std::make_shared<const Trainer>(default_trainer());
      trainer = default_trainer_;
    }
    Job job{.format = &format, .loader = loader, .trainer = std::move(trainer), .label_map = std::move(map)};
    if (job.trainer) job.max_boxes = job.trainer->max_boxes;
    job.dataset = std::move(dataset);
    job.dataset.split = split;
    if (job.trainer && job.trainer->exact_edges) job.dataset.storage.tolerance = 0;
    add_once(job.splits, split);
    add_once(job.patterns, pattern);
    workload_.jobs.push_back(std::move(job));
  }

  FileSystem& fs_;
  const Options& options_;
  RealNames real_name_{fs_};
  Workload workload_;
  TrainerPtr given_trainer_;
  TrainerPtr default_trainer_;
  std::map<std::string_view, TrainerPtr> implied_trainers_;
  TablePtr given_map_;
  std::uint64_t given_count_line_ = 0;
  std::set<std::tuple<std::string, std::uint64_t, std::string>> known_problems_;
  std::set<std::string> configured_files_;
  std::map<std::string, TablePtr> label_maps_;
  std::map<std::string, MapsOfFolder> maps_by_folder_;
  std::map<std::tuple<std::string_view, std::size_t, std::string>, std::size_t> job_numbers_;
};

}  // namespace

std::string RealNames::operator()(std::string_view file) {
  const auto [known, is_new] = folders_.try_emplace(path::parent(file));
  auto& [folder, real] = *known;
  if (is_new && is_folder(fs_, folder)) real = fs_.real_path(folder);
  return real.empty() ? std::string(file) : path::join(real, path::name(file));
}

Workload discover(FileSystem& fs, const Options& options) {
  EncodedFileSystem files(fs, options.encoding);
  return Discovery(files, with_public_names(options)).run();
}

const Loader& loader_of(const Format& format, const Trainer* trainer) {
  // The user's own loader has run. What is left of the trainer's is how its model counts classes.
  if (format.comes_from_memory()) {
    const bool from_one = trainer != nullptr && trainer->minds("label-background", "category", format.name());
    return loader_named(from_one ? "samples-from-one" : format.usual_loader());
  }
  const Loader* own = trainer != nullptr ? trainer->loader_for(format.name()) : nullptr;
  return own != nullptr ? *own : loader_named(format.usual_loader());
}

}  // namespace dsvalidate
