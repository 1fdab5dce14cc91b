#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "formats/dlc/config.h"
#include "io/file_system.h"
#include "model/dataset.h"

namespace dsvalidate::dlc {

inline constexpr std::string_view kLabeledData = "labeled-data";

/// Where a label file lies.
struct Location {
  std::string folder;
  std::string root;         ///< What its frames' paths start from: the project, or else `folder`.
  std::string video;        ///< The folder's name, when that is labeled-data/VIDEO.
  bool in_project = false;  ///< It lies in labeled-data, or in a folder there.

  Location(FileSystem& fs, const std::string& file);
};

/// What all the label files of a dataset are held against.
struct Project {
  std::optional<Config> config;
  std::optional<std::uint32_t> config_file;  ///< Its index, when it is among the dataset's files.
  /// Empty when DeepLabCut trains on every folder, as it does when no entry of video_sets has labels.
  std::set<std::string> accounted_videos;

  Project(FileSystem& fs, const Dataset& dataset);

  bool has_usable_config() const { return config && config->fault.empty(); }
};

/// A file's name without its extension, and without the ".fixed" of a fixed copy.
std::string_view original_stem(std::string_view file);

bool has_label_name(std::string_view file);

}  // namespace dsvalidate::dlc
