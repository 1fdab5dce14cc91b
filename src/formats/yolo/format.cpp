#include "formats/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/layout.h"
#include "formats/text_samples.h"
#include "formats/yolo/inventory.h"

namespace dsvalidate::yolo {
namespace {

/// Reads those of the inventory's label files that the dataset has.
class YoloReader : public TextSampleReader {
 public:
  YoloReader(const Dataset& dataset, FileSystem& fs, Inventory inventory, Dialect dialect)
      : TextSampleReader(dataset, fs),
        inventory_(std::move(inventory)),
        dialect_(std::move(dialect)),
        is_label_(dataset.files.size()) {
    // Unless the user excluded some, the label files stand in the order of the entries.
    std::uint32_t next =
        inventory_.config_file.empty() ? 0 : 1 + static_cast<std::uint32_t>(inventory_.lists.size());
    label_files_.reserve(inventory_.entries().size());
    for (const Entry& entry : inventory_.entries()) {
      std::optional<std::uint32_t> file;
      if (!entry.label.empty())
        file =
            next < dataset.files.size() && dataset.files[next] == entry.label ? next : file_of(entry.label);
      label_files_.push_back(file);
      if (!file) continue;
      is_label_[*file] = true;
      next = *file + 1;
    }
  }

 private:
  std::optional<std::uint32_t> file_of(const std::string& path) const {
    const std::vector<std::string>& files = dataset().files;
    if (!files.empty() && files[0] == path) return 0;
    std::call_once(indexed_, [&] {
      file_index_.reserve(files.size());
      for (std::uint32_t file = 0; file < files.size(); ++file) file_index_.emplace(files[file], file);
    });
    const auto at = file_index_.find(path);
    return at == file_index_.end() ? std::nullopt : std::optional(at->second);
  }

  /// The notices of the config and its lists come before the entries.
  std::size_t notices() const { return 1 + inventory_.lists.size(); }
  std::size_t size() const override {
    return dataset().files.empty() ? 0 : notices() + inventory_.entries().size();
  }

  bool read_notice(std::size_t index, Sample& sample) const {
    const ImageList* list = index == 0 ? nullptr : &inventory_.lists[index - 1];
    const std::optional<std::uint32_t> file = list == nullptr ? std::optional(0U) : file_of(list->file);
    sample = {.kind = Sample::Kind::notice,
              .file = file.value_or(0),
              .problems = list == nullptr ? inventory_.config.problems : list->problems};
    return file && !sample.problems.empty();
  }

  bool read(std::size_t index, Sample& sample) const override {
    if (index < notices()) return read_notice(index, sample);
    const Entry& entry = inventory_.entries()[index - notices()];
    if (entry.stray) sample.kind = Sample::Kind::orphans;
    sample.loss = entry.loss;
    sample.image = entry.image;
    sample.image_file = entry.image_file;
    sample.image_folders = entry.image_folders;
    sample.splits = entry.splits;
    if (const auto file = label_files_[index - notices()]) return read_labels(*file, entry, sample);
    if (!entry.label.empty() && is_file(fs(), entry.label)) return false;  // The user excluded it.
    // A background image is cited in the config that leads to it, or else as itself.
    const auto cited = file_of(inventory_.config_file.empty() ? entry.image_file : inventory_.config_file);
    sample.file = cited.value_or(0);
    if (!entry.unread.empty()) check_unread(entry, sample);
    return cited && (entry.label.empty() || !entry.image_file.empty());
  }

  void check_unread(const Entry& entry, Sample& sample) const {
    std::string_view cause = "is a link that leads to no file; fetch its content";
    if (is_file(fs(), entry.unread)) {
      const std::string head = layout::head_of(fs(), entry.unread);
      const bool is_text = layout::has_extension(entry.unread, ".txt");
      const auto has = [&](std::string_view mark) { return head.find(mark) != std::string::npos; };
      if (is_text ? likeness_of(head) != Likeness::fractions
                  : !has("<bndbox>") && !has("\"points\"") && !has("\"coordinates\""))
        return;
      cause = is_text ? "lies among the images; move it to the other label files"
                      : "has its labels in another format; convert it";
    }
    static constexpr Habit kUnread{.noun = "image"};
    sample.problems.push_back({.rule = "label-unpaired",
                               .message = fmt::format("{} is taken for background, but {} {}",
                                                      in_quotes(entry.image), entry.unread, cause),
                               .habit = &kUnread});
  }

  bool read_labels(std::uint32_t file, const Entry& entry, Sample& sample) const {
    const TextFile text = read_text(fs(), dataset().files[file]);
    if (entry.doubt != Entry::Doubt::none && text.error.empty() && likeness_of(text.text) == Likeness::none &&
        (entry.doubt == Entry::Doubt::much || !trim(text.text).empty())) {
      if (entry.doubt == Entry::Doubt::much) return false;
      sample = {.kind = Sample::Kind::notice,
                .file = file,
                .remarks = {
                    "A text file among the labels has no image and no row of numbers, and was passed over."}};
      return true;
    }
    sample.file = file;
    if (report_placeholder(text, sample)) return true;
    read_rows(text, entry.label, dialect_, sample);
    guard_utf16_rows(text.text, sample);
    for (Object& object : sample.objects) {
      if (!object.keypoints.empty()) object.schema = &schema_;
    }
    if (entry.misnamed && !sample.objects.empty()) {
      sample.problems.push_back(
          {.rule = "label-unpaired",
           .message =
               fmt::format("the labels of {} are looked for in {}, in just that spelling; {} this file",
                           in_quotes(entry.image), in_quotes(std::string(path::stem(entry.image)) + ".txt"),
                           entry.stray ? "merge or remove" : "rename")});
      Problem& problem = sample.problems.back();
      if (!entry.place.empty()) {
        problem.repair = Repair::fix_paths;
        problem.mends = {{.text = entry.place, .field = kPlaceField, .before = entry.label}};
      } else if (!entry.why_it_stays.empty()) {
        problem.message += fmt::format(" yourself, since it {}", entry.why_it_stays);
      }
    }
    if (!entry.twin.empty() && !sample.objects.empty()) {
      sample.problems.push_back(
          {.rule = "label-unpaired",
           .message = fmt::format("{} and {} both get these labels; rename or remove one",
                                  in_quotes(entry.image), in_quotes(entry.twin)),
           .variant = "shared"});
    }
    return true;
  }

  std::unique_ptr<Splicer> splicer(std::string_view text) const override { return row_splicer(text); }

  bool has_own_file(const Sample& sample) const override { return is_label_[sample.file]; }

  void unlist(std::span<const Sample> dropped, ListEditor& lists) const override {
    std::set<std::string_view> labels;
    std::set<std::pair<std::string_view, std::string_view>> backgrounds;
    for (const Sample& sample : dropped) {
      if (has_own_file(sample)) {
        labels.insert(dataset().files[sample.file]);
      } else {
        backgrounds.emplace(sample.image, sample.image_file);
      }
    }
    for (const ImageList& list : inventory_.lists) {
      std::set<std::uint64_t> lines;
      for (const auto& [line, index] : list.entry_on_line) {
        const Entry& entry = inventory_.entries()[index];
        const bool gone = entry.label.empty() ? backgrounds.contains({entry.image, entry.image_file})
                                              : labels.contains(entry.label);
        if (gone) lines.insert(line);
      }
      if (const auto file = file_of(list.file)) {
        lists.drop_lines(*file, [&](const TextLine& line) { return lines.contains(line.number); });
      }
    }
  }

  Inventory inventory_;
  Dialect dialect_;
  KeypointSchema schema_;
  std::vector<std::optional<std::uint32_t>> label_files_;  // Of each entry.
  mutable std::once_flag indexed_;
  mutable std::unordered_map<std::string_view, std::uint32_t> file_index_;
  std::vector<bool> is_label_;
};

constexpr Storage kStorage{
    .format = "yolo",
    .convention = Convention::center_size,
    .unit = Unit::fraction,
    .tolerance = 1e-5,
    .least_decimals = 6,
    .editable = {
        .class_ids = true, .clears_points = true, .polygons = true, .class_list = ClassSyntax::names}};

/// Dataset::survey. Only the first pass may use it: a later one sees the files that a fix has staged.
using KeptInventory = std::optional<Inventory>;

Dataset dataset_of(Inventory inventory) {
  Dataset dataset{.path = inventory.config_file.empty() ? inventory.root : inventory.config_file,
                  .storage = kStorage,
                  .layout = Dataset::Layout::folder,
                  .root = inventory.root,
                  .classes = inventory.config.classes};
  if (!inventory.config_file.empty()) {
    dataset.files.push_back(inventory.config_file);
    dataset.implied_model = "ultralytics";
  }
  dataset.files.reserve(1 + inventory.lists.size() + inventory.entries().size());
  for (const ImageList& list : inventory.lists) dataset.files.push_back(list.file);
  for (const Entry& entry : inventory.entries()) {
    if (!entry.label.empty()) {
      dataset.files.push_back(entry.label);
    } else if (inventory.config_file.empty() && path::within(entry.image_file, inventory.root)) {
      dataset.files.push_back(entry.image_file);  // No other file speaks of a background image.
    }
  }
  // Without a config, what is found depends on what other formats took from the folder.
  if (!inventory.config_file.empty()) dataset.survey = std::make_shared<KeptInventory>(std::move(inventory));
  return dataset;
}

/// Erases what the inventory has taken from a folder under search, so that it is not found again.
void take(FileSystem& fs, const Inventory& inventory, Folder& folder) {
  std::set<std::string> holders;
  for (const std::string& labels : inventory.label_folders) {
    if (!path::within(labels, folder.path)) continue;
    const std::string below = path::relative(labels, folder.path);
    holders.insert(below.substr(0, below.find('/')));
  }
  std::erase_if(folder.entries, [&](const FolderEntry& entry) {
    if (entry.kind == FileKind::file)
      return holders.contains(".") && layout::has_extension(entry.name, ".txt");
    if (!holders.contains(entry.name)) return false;
    // survey_folder() has made sure of this already.
    return inventory.config_file.empty() ||
           !layout::may_hold_other_datasets(
               layout::tree(fs, layout::list(fs, path::join(folder.path, entry.name))), ".txt");
  });
}

/// A data.yaml that lacks its classes is told from another program's by leading to labels.
bool leads_to_labels(const Inventory& inventory) {
  return !inventory.config.sources.empty() &&
         std::ranges::any_of(inventory.entries(), [](const Entry& entry) { return !entry.label.empty(); });
}

struct FoundConfig {
  std::string path;
  std::optional<Inventory> inventory;  ///< Where it took one to know the file for a config.
};

/// Those with a usual name come first.
std::vector<FoundConfig> configs_in(FileSystem& fs, const Folder& folder) {
  std::vector<FoundConfig> found;
  for (const FolderEntry& entry : folder.entries) {
    if (entry.kind != FileKind::file || !is_yaml_name(entry.name)) continue;
    FoundConfig config{path::join(folder.path, entry.name)};
    const std::string head = layout::head_of(fs, config.path);
    const bool usual = is_usual_config_name(entry.name);
    if (!looks_like_config(head)) {
      if (!usual || !names_a_split(head)) continue;
      config.inventory = survey_config(fs, config.path);
      if (!leads_to_labels(*config.inventory)) continue;
    }
    found.insert(usual ? found.begin() : found.end(), std::move(config));
  }
  return found;
}

std::vector<Dataset> take_configs(FileSystem& fs, Folder& folder) {
  std::vector<Dataset> found;
  std::unordered_set<std::string> taken;
  std::vector<FoundConfig> configs = configs_in(fs, folder);
  for (FoundConfig& each : configs) {
    const std::string& config = each.path;
    Inventory inventory = each.inventory ? std::move(*each.inventory) : survey_config(fs, config);
    bool adds_labels = false;
    for (const Entry& entry : inventory.entries()) {
      if (!entry.label.empty() && (configs.size() == 1 || taken.insert(entry.label).second))
        adds_labels = true;
    }
    // A trainer's checkout has configs for dozens of datasets that nobody has downloaded.
    if (!adds_labels && !(found.empty() && is_usual_config_name(config))) continue;
    take(fs, inventory, folder);
    found.push_back(dataset_of(std::move(inventory)));
    std::erase_if(folder.entries, [&](const FolderEntry& entry) { return entry.name == path::name(config); });
  }
  return found;
}

bool is_config(const Dataset& dataset) {
  return dataset.layout == Dataset::Layout::folder && dataset.path != dataset.root;
}

class YoloFormat : public Format {
 public:
  std::string_view name() const override { return kStorage.format; }
  std::string_view usual_loader() const override { return "ultralytics"; }

  bool recognises(FileSystem& /*fs*/, const std::string& path, std::string_view head) const override {
    if (is_yaml_name(path)) return looks_like_config(decode_head(head));
    const auto needed = layout::has_extension(path, ".txt") ? Likeness::numbers : Likeness::fractions;
    return !layout::has_extension(path, ".csv") && likeness_of(decode_head(head)) >= needed;
  }

  bool suggested_by_name(const std::string& path) const override {
    return is_usual_config_name(path) ||
           (layout::has_extension(path, ".txt") && !is_unlikely_label_name(path));
  }

  Dataset from_file(FileSystem& fs, const std::string& path) const override {
    if (is_yaml_name(path)) return dataset_of(survey_config(fs, path));
    return {.path = path, .storage = kStorage, .files = {path}};
  }

  std::vector<Dataset> search(FileSystem& fs, Folder& folder) const override {
    std::vector<Dataset> found = take_configs(fs, folder);
    Inventory inventory = survey_folder(fs, folder);
    if (!inventory.label_folders.empty()) {
      take(fs, inventory, folder);
      found.push_back(dataset_of(std::move(inventory)));
    }
    return found;
  }

  std::unique_ptr<Reader> open(Dataset& dataset, const ReadContext& context) const override {
    FileSystem& fs = context.fs;
    Inventory inventory(fs);
    if (auto* survey = static_cast<KeptInventory*>(dataset.survey.get()); survey != nullptr && *survey) {
      inventory = *std::exchange(*survey, std::nullopt);
      inventory.pairing->use(fs);
    } else if (dataset.layout == Dataset::Layout::file) {
      inventory = survey_label_file(fs, dataset.files[0]);
    } else if (is_config(dataset)) {
      inventory = survey_config(fs, dataset.files[0]);
    } else {
      inventory = survey_folder(fs, layout::list(fs, dataset.root));
    }
    dataset.classes = inventory.config.classes;
    dataset.split_classes = classes_of_splits(fs, inventory.label_folders);
    Dialect dialect = dialect_of(fs, inventory, context.loader.task);
    check_caches(fs, inventory, dialect);
    plan_moves(fs, inventory, dataset.files);
    dataset.task = dialect.task;
    dataset.channels = inventory.config.channels;
    return std::make_unique<YoloReader>(dataset, fs, std::move(inventory), std::move(dialect));
  }

  std::string next_step(const Dataset& dataset, const std::string& output) const override {
    if (output.empty()) return {};
    if (!is_config(dataset)) return fmt::format("Use {} in place of {}.", output, dataset.path);
    if (!path::within(dataset.path, dataset.root))
      return fmt::format("Change the paths in {} to lead into {}: it is not in the copy.", dataset.path,
                         output);
    return fmt::format("Train with {}.", path::join(output, path::relative(dataset.path, dataset.root)));
  }
};

}  // namespace
}  // namespace dsvalidate::yolo

const dsvalidate::Format& dsvalidate::yolo_format() {
  static const yolo::YoloFormat format;
  return format;
}
