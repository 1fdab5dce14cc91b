#include "formats/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/path.h"
#include "base/text.h"
#include "formats/dlc/project.h"
#include "formats/layout.h"
#include "syntax/hdf5.h"

namespace dsvalidate {
namespace dlc {
namespace {

constexpr std::string_view kConfigName = "config.yaml";

constexpr Storage kStorage{.format = "dlc",
                           .has_boxes = false,
                           .video_frames = true,
                           .lists_all_points = true,
                           .unlabelled = Storage::Unlabelled::by_empty_pair,
                           .editable = {.clears_points = true}};

std::string head_of(FileSystem& fs, const std::string& file) {
  return read_range(*fs.open(file), 0, 16 << 10);
}

/// The label files among a folder's entries. Their name tells, so that a damaged one is not missed; a CSV by
/// another name is taken for its header, and its .h5 with it. Predictions lie in such folders by right.
std::vector<std::string> label_files_in(FileSystem& fs, const std::string& folder,
                                        const std::vector<FolderEntry>& entries) {
  std::vector<std::string> candidates;
  std::set<std::string_view> stems;
  // Excel marks an open file with a lock file whose name starts with "~$".
  for (const FolderEntry& entry : entries) {
    const bool csv = path::extension(entry.name) == ".csv";
    if (entry.kind != FileKind::file || (!csv && !has_h5_extension(entry.name)) ||
        entry.name.starts_with("~$"))
      continue;
    candidates.push_back(path::join(folder, entry.name));
    if (has_label_name(entry.name) ||
        (csv && classify_csv(head_of(fs, candidates.back())) == CsvContent::labels)) {
      stems.insert(path::stem(entry.name));
    }
  }
  std::erase_if(candidates, [&](const std::string& file) { return !stems.contains(path::stem(file)); });
  return candidates;
}

std::vector<std::string> label_files_under(FileSystem& fs, const std::string& root) {
  const std::string labeled_data = path::join(root, kLabeledData);
  if (!is_folder(fs, labeled_data)) return {};
  const std::vector<FolderEntry> entries = layout::list(fs, labeled_data).entries;
  std::vector<std::string> files = label_files_in(fs, labeled_data, entries);
  for (const FolderEntry& entry : entries) {
    if (entry.kind != FileKind::folder) continue;
    const std::string folder = path::join(labeled_data, entry.name);
    for (std::string& file : label_files_in(fs, folder, layout::list(fs, folder).entries))
      files.push_back(std::move(file));
  }
  return files;
}

Dataset project_at(FileSystem& fs, const std::string& root, const std::string& config) {
  Dataset dataset{.path = root,
                  .storage = kStorage,
                  .layout = Dataset::Layout::folder,
                  .root = root,
                  .files = label_files_under(fs, root)};
  if (!config.empty()) dataset.files.insert(dataset.files.begin(), config);
  return dataset;
}

Dataset pair_at(FileSystem& fs, const std::string& file) {
  Dataset dataset{.path = file, .storage = kStorage, .root = path::parent(file), .files = {file}};
  const bool h5 = has_h5_extension(file);
  if (!h5 && path::extension(file) != ".csv") return dataset;
  const std::string stem = file.substr(0, file.rfind('.'));
  for (const char* extension : {h5 ? ".csv" : ".h5", h5 ? ".CSV" : ".H5"}) {
    if (dataset.files.size() == 1 && is_file(fs, stem + extension)) dataset.files.push_back(stem + extension);
  }
  return dataset;
}

/// What DeepLabCut itself fills: merged copies of the labels, networks and predictions.
bool is_generated(std::string_view folder) {
  return folder == "training-datasets" || folder == "videos" || folder.starts_with("dlc-models") ||
         folder.starts_with("evaluation-results") || folder.starts_with("exported-models");
}

std::optional<Dataset> take_project(FileSystem& fs, Folder& folder) {
  if (std::ranges::find(folder.entries, kLabeledData, &FolderEntry::name) == folder.entries.end())
    return std::nullopt;
  const std::string config = path::join(folder.path, kConfigName);
  const bool configured = read_config(fs, config).has_value();
  Dataset project = project_at(fs, folder.path, configured ? config : "");
  // Lightning Pose keeps its one table beside labeled-data, and may have inherited a config.
  const bool table_beside = std::ranges::any_of(
      folder.entries, [](const FolderEntry& entry) { return has_label_name(entry.name); });
  if (std::ranges::all_of(project.files, has_yaml_extension) && (!configured || table_beside))
    return std::nullopt;
  std::erase_if(folder.entries, [&](const FolderEntry& entry) {
    return entry.name == kLabeledData || (configured && entry.name == kConfigName) ||
           (entry.kind == FileKind::folder && is_generated(entry.name));
  });
  return project;
}

class DlcFormat : public Format {
 public:
  std::string_view name() const override { return kStorage.format; }
  std::string_view usual_loader() const override { return "deeplabcut"; }

  bool recognises(FileSystem& /*fs*/, const std::string& path, std::string_view head) const override {
    if (has_yaml_extension(path)) return looks_like_config(head);
    return head.starts_with(hdf5::kSignature) || classify_csv(head) != CsvContent::other;
  }

  bool suggested_by_name(const std::string& path) const override {
    return has_label_name(path) || has_h5_extension(path) || path::name(path) == kConfigName;
  }

  Dataset from_file(FileSystem& fs, const std::string& path) const override {
    return has_yaml_extension(path) ? project_at(fs, path::parent(path), path) : pair_at(fs, path);
  }

  std::vector<Dataset> search(FileSystem& fs, Folder& folder) const override {
    std::vector<Dataset> datasets;
    if (auto project = take_project(fs, folder)) datasets.push_back(std::move(*project));
    std::set<std::string, std::less<>> taken;
    for (const std::string& file : label_files_in(fs, folder.path, folder.entries)) {
      if (taken.contains(path::name(file))) continue;
      datasets.push_back(pair_at(fs, file));
      for (const std::string& each : datasets.back().files) taken.emplace(path::name(each));
    }
    std::erase_if(folder.entries, [&](const FolderEntry& entry) { return taken.contains(entry.name); });
    return datasets;
  }

  std::unique_ptr<Reader> open(Dataset& dataset, const ReadContext& context) const override {
    return open_reader(dataset, context);
  }

  std::string next_step(const Dataset& dataset, const std::string& output) const override {
    const bool has_h5 = std::ranges::any_of(dataset.files, has_h5_extension);
    const std::string run = fmt::format("run {}deeplabcut.create_training_dataset again",
                                        has_h5 ? "" : "deeplabcut.convertcsv2h5 and ");
    if (output.empty()) return fmt::format("Before training, {}.", run);
    if (dataset.layout == Dataset::Layout::folder)
      return fmt::format("Give DeepLabCut {}, and {}.", path::join(output, kConfigName), run);
    return fmt::format(
        "DeepLabCut reads only the original name: put {}{} in place of the original, or fix with --in-place, "
        "and {}.",
        output, dataset.files.size() > 1 ? " and its twin" : "", run);
  }
};

}  // namespace
}  // namespace dlc

const Format& dlc_format() {
  static const dlc::DlcFormat format;
  return format;
}

}  // namespace dsvalidate
