#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/format.h"
#include "formats/yolo/rows.h"

namespace dsvalidate::yolo {

/// One path under train, val or test: a folder of images, or a list of them.
struct Source {
  std::string key;
  std::string path;
  std::uint64_t line = 0;
};

/// A data.yaml.
struct Config {
  std::string base;  ///< Its `path`.
  std::vector<Source> sources;
  ClassList classes;
  std::optional<PoseShape> pose;
  std::vector<Problem> problems;
};

bool is_yaml_name(std::string_view name);
/// data.yaml or dataset.yaml.
bool is_usual_config_name(std::string_view name);
/// classes.txt, obj.names and the like.
bool is_names_file(std::string_view name);
/// Whether a text, or its start, has the keys of a data.yaml.
bool looks_like_config(std::string_view text);
Config read_config(FileSystem& fs, const std::string& path);

/// The lists of names that lie in these folders of labels, or beside them, if they are those of a split.
std::vector<SplitClasses> classes_of_splits(FileSystem& fs, const std::vector<std::string>& label_folders);

/// The classes and pose for labels in `folder`, from a names file or a data.yaml there or a little above.
Config config_near(FileSystem& fs, const Folder& folder);

}  // namespace dsvalidate::yolo
