#include "formats/dlc/project.h"

#include <algorithm>

#include "formats/dlc/label_pair.h"
#include "formats/folders.h"
#include "io/path.h"
#include "model/text.h"

namespace dsvalidate::dlc {
namespace {

bool has_labels(FileSystem& fs, const Config& config, const std::string& video) {
  const std::string folder = path::join(path::join(path::parent(config.path), kLabeledData), video);
  if (video.find('\0') != std::string::npos || video.size() > 255 || config.scorer.size() > 200) return false;
  const std::string stem = path::join(folder, config.label_stem());
  return is_file(fs, stem + ".h5") || is_file(fs, stem + ".csv");
}

}  // namespace

Location::Location(FileSystem& fs, const std::string& file) : folder(path::parent(file)), root(folder) {
  const std::string name = folders::name_of(fs, folder);
  const std::string above = path::parent(folder);
  if (folders::name_of(fs, above) == kLabeledData) {
    root = path::parent(above);
    video = name;
    in_project = true;
  } else if (name == kLabeledData) {
    root = above;
    in_project = true;
  }
}

Project::Project(FileSystem& fs, const Dataset& dataset) {
  const auto listed = std::ranges::find_if(dataset.files, has_yaml_extension);
  if (listed != dataset.files.end()) {
    config = read_config(fs, *listed);
    config_file = static_cast<std::uint32_t>(listed - dataset.files.begin());
  } else if (!dataset.files.empty()) {
    const Location location(fs, dataset.files[0]);
    if (location.in_project) config = read_config(fs, path::join(location.root, "config.yaml"));
  }
  if (!has_usable_config()) return;
  if (std::ranges::none_of(config->videos, [&](const auto& video) { return has_labels(fs, *config, video); }))
    return;
  accounted_videos.insert(config->videos.begin(), config->videos.end());
  accounted_videos.insert(config->cropped_videos.begin(), config->cropped_videos.end());
}

std::string_view original_stem(std::string_view file) {
  constexpr std::string_view kFixed = ".fixed";
  std::string_view stem = path::stem(file);
  while (stem.ends_with(kFixed)) stem.remove_suffix(kFixed.size());
  return stem;
}

bool has_label_name(std::string_view file) {
  return (path::extension(file) == ".csv" || has_h5_extension(file)) &&
         to_lower(path::name(file)).find("collecteddata") != std::string::npos;
}

}  // namespace dsvalidate::dlc
