#include "formats/yolo/config.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/layout.h"
#include "formats/text_samples.h"
#include "formats/yolo/rows.h"
#include "syntax/yaml.h"

namespace dsvalidate::yolo {
namespace {

/// For classes and for keypoints. ImageNet-21k has the most of any dataset.
constexpr double kLargestCount = 100'000;

std::optional<std::int64_t> count_in(std::string_view text) {
  const Value value = parse_value(text, 0);
  if (!is_whole(value) || value.number < 0 || value.number > kLargestCount) return std::nullopt;
  return static_cast<std::int64_t>(value.number);
}

ClassList read_names_file(FileSystem& fs, const std::string& path) {
  const TextFile file = read_text(fs, path, limits::kConfigBytes);
  const std::string_view text = trim(file.text);
  ClassList list{.file = text.empty() ? "" : path};
  for (TextLine line; next_line(text, line);) {
    const std::string_view name = trim(line.text);
    list.classes.push_back({.id = line.number - 1, .name = std::string(name), .may_be_unused = name.empty()});
  }
  return list;
}

class ConfigReader {
 public:
  ConfigReader(FileSystem& fs, const std::string& path, const YamlNode& root, Config& config)
      : fs_(fs), path_(path), root_(root), config_(config) {}

  void read() {
    if (const YamlNode* base = given("path")) config_.base = base->text;
    for (const YamlNode& entry : root_.items) {
      if (!layout::split_named(entry.key).empty() && entry.key.find('_') == std::string::npos) {
        read_sources(entry);
      }
    }
    if (config_.sources.empty()) report("config-path-missing", "no path is given for train or val", 1);
    read_names();
    read_class_count();
    read_pose();
    if (!config_.classes.classes.empty()) config_.classes.file = path_;
  }

 private:
  const YamlNode* given(std::string_view key) const {
    const YamlNode* node = root_.find(key);
    return node == nullptr || node->is_null() ? nullptr : node;
  }

  void report(RuleId rule, std::string message, std::uint64_t line) {
    config_.problems.push_back({.rule = rule, .message = std::move(message), .line = line});
  }

  void read_sources(const YamlNode& entry) {
    if (root_.find(entry.key) != &entry) return;
    for (const YamlNode& item : entry.is_list() ? std::span(entry.items) : std::span(&entry, 1)) {
      if (!trim(item.text).empty()) config_.sources.push_back({entry.key, item.text, item.line});
    }
  }

  void read_names() {
    const YamlNode* names = given("names");
    if (names == nullptr) return;
    if (names->is_scalar()) return read_named_file(*names);
    std::vector<Class>& classes = config_.classes.classes;
    for (const YamlNode& item : names->items) {
      const auto id = names->is_map() ? count_in(item.key) : std::ssize(classes);
      if (!id) {
        report("label-map-invalid",
               fmt::format("the key {} in names is no class number", in_quotes(item.key)), item.line);
        continue;
      }
      // YAML reads a class called null, which Roboflow writes, as nothing.
      classes.push_back({.id = id, .name = item.is_null() ? "null" : item.text});
    }
    std::ranges::sort(classes, {}, &Class::id);
    for (std::int64_t id = 0; id < std::ssize(classes); ++id) {
      if (classes[static_cast<std::size_t>(id)].id == id) continue;
      return report("label-map-invalid",
                    fmt::format("names must number its classes from 0 to {}, each once", classes.size() - 1),
                    names->line);
    }
  }

  /// Darknet's way, which some trainers kept.
  void read_named_file(const YamlNode& names) {
    const std::string file = path::join(path::parent(path_), path::name(path::forward_slashes(names.text)));
    if (is_file(fs_, file)) {
      config_.classes = read_names_file(fs_, file);
    } else {
      report("label-map-invalid", fmt::format("names is the text {}, and not a list", in_quotes(names.text)),
             names.line);
    }
  }

  void read_class_count() {
    const YamlNode* node = given("nc");
    std::vector<Class>& classes = config_.classes.classes;
    if (node == nullptr) {
      if (given("names") == nullptr) report("label-map-invalid", "neither names nor nc gives the classes", 1);
      return;
    }
    const auto count = count_in(node->text);
    if (!count) {
      report("class-count", fmt::format("nc is {}, which is no count of classes", in_quotes(node->text)),
             node->line);
    } else if (classes.empty()) {
      for (std::int64_t id = 0; id < *count; ++id) classes.push_back({.id = id, .name = std::to_string(id)});
    } else if (*count != std::ssize(classes)) {
      report("class-count",
             fmt::format("nc is {}, and names has {}", *count, counted(classes.size(), "class", "classes")),
             node->line);
    }
  }

  void read_pose() {
    const YamlNode* node = given("kpt_shape");
    if (node == nullptr) return;
    if (node->is_list() && node->items.size() == 2) {
      const std::int64_t points = count_in(node->items[0].text).value_or(0);
      const std::int64_t values = count_in(node->items[1].text).value_or(0);
      if (points > 0 && (values == 2 || values == 3)) {
        config_.pose = {static_cast<std::size_t>(points), static_cast<std::size_t>(values)};
        return;
      }
    }
    report("field-type", "kpt_shape must be a count of points and 2 or 3, such as [17, 3]", node->line);
  }

  FileSystem& fs_;
  const std::string& path_;
  const YamlNode& root_;
  Config& config_;
};

bool has_key(std::string_view text, std::initializer_list<std::string_view> keys) {
  for (TextLine line; next_line(text, line);) {
    const std::size_t colon = line.text.find(':');
    if (colon == std::string_view::npos) continue;
    std::string_view key = trim(line.text.substr(0, colon));
    if (key.size() > 2 && (key[0] == '"' || key[0] == '\'')) key = key.substr(1, key.size() - 2);
    if (std::ranges::find(keys, key) != keys.end()) return true;
  }
  return false;
}

std::optional<Config> config_in(FileSystem& fs, const Folder& folder) {
  std::optional<Config> found;
  for (const FolderEntry& entry : folder.entries) {
    if (entry.kind != FileKind::file) continue;
    if (is_usual_config_name(entry.name)) {
      Config config = read_config(fs, path::join(folder.path, entry.name));
      if (!config.classes.file.empty())
        return Config{.classes = std::move(config.classes), .pose = config.pose};
    } else if (!found && is_names_file(entry.name)) {
      found = {.classes = read_names_file(fs, path::join(folder.path, entry.name))};
    }
  }
  return found;
}

}  // namespace

bool is_yaml_name(std::string_view name) {
  return layout::has_extension(name, ".yaml") || layout::has_extension(name, ".yml");
}

bool is_usual_config_name(std::string_view name) {
  return is_yaml_name(name) &&
         (equal_ignoring_case(path::stem(name), "data") || equal_ignoring_case(path::stem(name), "dataset"));
}

bool is_names_file(std::string_view name) {
  return equal_ignoring_case(name, "classes.txt") || layout::has_extension(name, ".names") ||
         name.ends_with("darknet.labels");
}

bool looks_like_config(std::string_view text) {
  return has_key(text, {"names", "nc"}) && has_key(text, {"train", "val", "test"});
}

Config read_config(FileSystem& fs, const std::string& path) {
  const YamlDocument document = load_yaml(read_text(fs, path, limits::kConfigBytes), path);
  Config config;
  // Ultralytics drops what is not printable UTF-8, so a mark and UTF-16's zeros do it no harm.
  if (!document.encoding.bom) {
    check_encoding(document.encoding,
                   {.name = "Ultralytics",
                    .severity = Severity::warning,
                    .effect = Effect::silently_wrong,
                    .consequence = "Ultralytics leaves those letters out of the class names and the paths"},
                   config.problems);
  }
  if (document.root.is_map()) {
    ConfigReader(fs, path, document.root, config).read();
  } else {
    config.problems.push_back({.rule = "file-malformed",
                               .message = document.error.empty()
                                              ? "it is not a map with the keys train, val and names"
                                              : document.error,
                               .line = std::max<std::uint64_t>(document.error_line, 1)});
  }
  return config;
}

Config config_near(FileSystem& fs, const Folder& folder) {
  constexpr int kLevels = 2;
  std::optional<Config> found = config_in(fs, folder);
  std::string at = folder.path;
  for (int level = 0; !found && level < kLevels; ++level) {
    // Only a folder that is plainly a part of a dataset takes its classes from above.
    const std::string name = layout::name_of(fs, at);
    const bool is_part = layout::is_label_folder_name(name) || !layout::split_named(name).empty();
    if (!is_part && name != "obj" && !name.starts_with("obj_") && name != "images") break;
    at = path::parent(at);
    found = config_in(fs, layout::glance(fs, at));
  }
  return found.value_or(Config{});
}

}  // namespace dsvalidate::yolo
