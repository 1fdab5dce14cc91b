#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/format.h"
#include "formats/yolo/rows.h"
#include "syntax/yaml.h"

namespace dsvalidate::yolo {

/// The variant of a problem at which the trainer stops before it has loaded anything.
inline constexpr std::string_view kStops = "config";
/// The same, for two mistakes whose repair only the rows can vouch for.
inline constexpr std::string_view kNamesFromOne = "names-from-one";
inline constexpr std::string_view kCountDiffers = "count-differs";

/// One path under train, val or test: a folder of images, or a list of them.
struct Source {
  std::string key;
  std::string split;
  YamlNode path;
  bool in_list = false;
};

/// A data.yaml.
struct Config {
  std::string text;
  YamlNode root;  ///< Null where there is no data.yaml, or it is no map.
  std::vector<Source> sources;
  ClassList classes;
  std::optional<PoseShape> pose;
  std::uint16_t channels = 0;  ///< 0 when nothing says.
  std::vector<Problem> problems;

  /// An entry that has a value.
  const YamlNode* given(std::string_view key) const;
  /// Where an entry's key stands. Empty unless it starts its line.
  std::optional<Span> key_span(const YamlNode& entry) const;
  /// Gives a scalar another value, or a key that has none its first. Empty where that cannot be written.
  std::vector<Mend> set(const YamlNode& node, std::string_view field, const std::string& spelled) const;
  /// Adds an entry above the first one that names a split.
  std::vector<Mend> add(std::string_view key, const std::string& spelled) const;
  /// Takes out an entry whose value is a scalar. A comment after it stays.
  std::vector<Mend> remove(const YamlNode& entry, std::string_view field) const;
};

/// A path as a YAML scalar.
std::string yaml_scalar(std::string_view text);

/// A problem of a config's paths or keys, which `mends` clear if there are any.
Problem config_problem(RuleId rule, std::string message, std::uint64_t line, std::vector<Mend> mends = {},
                       std::string_view variant = kStops);

bool is_yaml_name(std::string_view name);
/// data.yaml or dataset.yaml.
bool is_usual_config_name(std::string_view name);
/// classes.txt, obj.names and the like.
bool is_names_file(std::string_view name);
/// Whether a text, or its start, has the keys of a data.yaml.
bool looks_like_config(std::string_view text);
/// The same without the classes, which many another program's config would pass for.
bool names_a_split(std::string_view text);
Config read_config(FileSystem& fs, const std::string& path);

/// The lists of names that lie in these folders of labels, or beside them, if they are those of a split.
std::vector<SplitClasses> classes_of_splits(FileSystem& fs, const std::vector<std::string>& label_folders);

/// The classes and pose for labels in `folder`, from a names file or a data.yaml there or a little above.
Config config_near(FileSystem& fs, const Folder& folder);

}  // namespace dsvalidate::yolo
