#include "formats/yolo/config.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/layout.h"
#include "formats/text_objects.h"
#include "formats/text_samples.h"
#include "syntax/yaml.h"

namespace dsvalidate::yolo {
namespace {

/// For classes and for keypoints. ImageNet-21k has the most of any dataset.
constexpr double kLargestCount = 100'000;

std::optional<std::int64_t> count_in(std::string_view text) {
  const Value value = parse_value(text, 0);
  if (!is_whole_number(value) || value.number < 0 || value.number > kLargestCount) return std::nullopt;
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
  ConfigReader(FileSystem& fs, const std::string& path, Config& config)
      : fs_(fs), path_(path), root_(config.root), config_(config) {}

  void read() {
    for (const std::string_view split : {"train", "val", "test"}) read_split(split);
    std::ranges::stable_sort(config_.sources, {}, [](const Source& source) { return source.path.line; });
    read_names();
    read_class_count();
    read_pose();
    read_channels();
    if (!config_.classes.classes.empty()) config_.classes.file = path_;
  }

 private:
  void report(RuleId rule, std::string message, std::uint64_t line, std::vector<Mend> mends = {}) {
    config_.problems.push_back(config_problem(rule, std::move(message), line, std::move(mends)));
  }

  /// A count that is in quotes is text to Python.
  void refuse_quotes(RuleId rule, std::string_view key, const YamlNode& node) {
    if (node.quoted) {
      report(rule, fmt::format("{} has {} in quotes, which makes it text", key, node.text), node.line,
             config_.set(node, key, node.text));
    }
  }

  void read_split(std::string_view split) {
    const YamlNode* own = root_.find(split);
    if (own == nullptr && split == "val") own = root_.find("validation");
    if (own != nullptr) return read_sources(*own, split);
    for (const YamlNode& entry : root_.items) {
      if (layout::split_named(entry.key) != split || entry.key.find('_') != std::string::npos) continue;
      read_sources(entry, split);
      if (split == "test") continue;
      std::vector<Mend> mends;
      if (const auto key = config_.key_span(entry)) mends = {{*key, std::string(split), "key", entry.key}};
      return report("config-path-missing",
                    fmt::format("the key {} must be spelled {}", in_quotes(entry.key), split), entry.line,
                    std::move(mends));
    }
  }

  void read_sources(const YamlNode& entry, std::string_view split) {
    for (const YamlNode& item : entry.is_list() ? std::span(entry.items) : std::span(&entry, 1)) {
      if (!trim(item.text).empty() && item.text != "None")
        config_.sources.push_back({entry.key, std::string(split), item, entry.is_list()});
    }
  }

  void read_names() {
    const YamlNode* names = root_.find("names");
    if (names == nullptr) {
      if (root_.find("nc") == nullptr)
        report("label-map-invalid", "neither names nor nc gives the classes", 1);
      return;
    }
    if (names->is_scalar()) return read_named_file(*names);
    if (names->items.empty()) return report("label-map-invalid", "names lists no class", names->line);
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
    const auto counts_from = [&](std::int64_t id) {
      return std::ranges::all_of(classes, [&](const Class& one) { return one.id == id++; });
    };
    if (counts_from(0)) return;
    report("label-map-invalid",
           fmt::format("names must number its classes from 0 to {}, each once", classes.size() - 1),
           names->line);
    if (!counts_from(1)) return;
    config_.problems.back().variant = kNamesFromOne;
    for (Class& one : classes) --*one.id;
  }

  /// Darknet's way. Ultralytics takes each letter of the file's name for a class.
  void read_named_file(const YamlNode& names) {
    report("label-map-invalid", fmt::format("names is the text {}, and not a list", in_quotes(names.text)),
           names.line);
    const std::string file = path::join(path::parent(path_), path::name(path::forward_slashes(names.text)));
    if (is_file(fs_, file)) config_.classes = read_names_file(fs_, file);
  }

  void read_class_count() {
    const YamlNode* node = root_.find("nc");
    if (node == nullptr) return;
    std::vector<Class>& classes = config_.classes.classes;
    const auto count = count_in(node->text);
    if (count.value_or(0) == 0) {
      return report("class-count",
                    fmt::format("nc is {}, which is no count of classes", in_quotes(node->text)), node->line);
    }
    const bool named = !classes.empty();
    if (named && *count != std::ssize(classes)) {
      report("class-count",
             fmt::format("nc is {}, and names has {}", *count, counted(classes.size(), "class", "classes")),
             node->line);
      config_.problems.back().variant = kCountDiffers;
    } else {
      refuse_quotes("class-count", "nc", *node);
    }
    for (std::int64_t id = std::ssize(classes); id < *count; ++id)
      classes.push_back({.id = id, .name = std::to_string(id), .may_be_unused = named});
  }

  void read_pose() {
    const YamlNode* node = root_.find("kpt_shape");
    if (node == nullptr) return;
    if (node->is_list() && node->items.size() == 2) {
      const std::int64_t points = count_in(node->items[0].text).value_or(0);
      const std::int64_t values = count_in(node->items[1].text).value_or(0);
      if (points > 0 && (values == 2 || values == 3)) {
        config_.pose = {static_cast<std::size_t>(points), static_cast<std::size_t>(values)};
        for (const YamlNode& item : node->items) refuse_quotes("field-type", "kpt_shape", item);
        return;
      }
    }
    report("field-type", "kpt_shape must be a count of points and 2 or 3, such as [17, 3]", node->line);
  }

  void read_channels() {
    constexpr std::int64_t kMost = 0xFFFF;
    const YamlNode* node = root_.find("channels");
    const std::int64_t channels = node == nullptr ? 3 : count_in(node->text).value_or(0);
    if (channels == 0 || channels > kMost)
      return report("field-type", "channels must be the number of channels of each image", node->line);
    config_.channels = static_cast<std::uint16_t>(channels);
    if (node != nullptr) refuse_quotes("field-type", "channels", *node);
  }

  FileSystem& fs_;
  const std::string& path_;
  const YamlNode& root_;
  Config& config_;
};

TextLine line_numbered(std::string_view text, std::uint64_t number) {
  TextLine line;
  while (line.number < number && next_line(text, line)) {
  }
  return line;
}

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
        return Config{.classes = std::move(config.classes), .pose = config.pose, .channels = config.channels};
    } else if (!found && is_names_file(entry.name)) {
      found = {.classes = read_names_file(fs, path::join(folder.path, entry.name))};
    }
  }
  return found;
}

}  // namespace

const YamlNode* Config::given(std::string_view key) const {
  const YamlNode* node = root.find(key);
  // Ultralytics forgives Python's word for it.
  return node == nullptr || node->is_null() || node->text == "None" ? nullptr : node;
}

std::optional<Span> Config::key_span(const YamlNode& entry) const {
  const TextLine line = line_numbered(text, entry.line);
  const std::size_t indent = std::min(line.text.find_first_not_of(' '), line.text.size());
  if (!line.text.substr(indent).starts_with(entry.key + ':')) return std::nullopt;
  return Span{line.span.offset + indent, entry.key.size()};
}

std::vector<Mend> Config::set(const YamlNode& node, std::string_view field,
                              const std::string& spelled) const {
  if (node.span.length > 0)
    return {{node.span, spelled, field, text.substr(node.span.offset, node.span.length)}};
  const std::optional<Span> key = key_span(node);
  if (!key || !(node.is_null() || (node.is_list() && node.items.empty()))) return {};
  // What stands there is nothing, a word for it, or an empty list.
  const std::size_t start = key->end() + 1;
  const std::string_view rest =
      std::string_view(text).substr(start, text.find_first_of("#\r\n", start) - start);
  const std::size_t length = rest.find_last_not_of(" \t") + 1;
  return {{{start, length}, ' ' + spelled, field, std::nullopt, spelled}};
}

std::vector<Mend> Config::add(std::string_view key, const std::string& spelled) const {
  const YamlNode* first = sources.empty() ? nullptr : root.find(sources[0].key);
  const std::optional<Span> place = first != nullptr ? key_span(*first) : std::nullopt;
  if (!place) return {};
  const TextLine line = line_numbered(text, first->line);
  const std::string_view end =
      std::string_view(text).substr(line.span.offset, line.span.length).substr(line.text.size());
  const std::string indent(place->offset - line.span.offset, ' ');
  return {{{line.span.offset, 0},
           fmt::format("{}{}: {}{}", indent, key, spelled, end.empty() ? "\n" : end),
           key,
           std::nullopt,
           spelled}};
}

std::vector<Mend> Config::remove(const YamlNode& entry, std::string_view field) const {
  const std::optional<Span> key = key_span(entry);
  if (!key || entry.span.length == 0) return {};
  const TextLine line = line_numbered(text, entry.line);
  const std::size_t next = std::min(text.find_first_not_of(" \t", entry.span.end()), text.size());
  const bool alone = next == line.span.offset + line.text.size();
  return {{alone ? line.span : Span{key->offset, next - key->offset}, "", field, entry.text}};
}

std::string yaml_scalar(std::string_view text) {
  const bool plain = std::ranges::all_of(text, [](char c) {
    return ascii::is_alphanumeric(c) || std::string_view("/._-").find(c) != std::string_view::npos;
  });
  // A lone word might be read as a number, or as "no".
  if (plain && (text.find('/') != std::string_view::npos || text.ends_with(".txt") ||
                !layout::split_named(text).empty() || text == "images"))
    return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + '\'';
}

Problem config_problem(RuleId rule, std::string message, std::uint64_t line, std::vector<Mend> mends,
                       std::string_view variant) {
  return {.rule = rule,
          .message = std::move(message),
          .variant = variant,
          .line = line,
          .repair = mends.empty() ? Repair::none : Repair::fix_paths,
          .mends = std::move(mends)};
}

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

bool names_a_split(std::string_view text) { return has_key(text, {"train", "val", "test"}); }

bool looks_like_config(std::string_view text) {
  return has_key(text, {"names", "nc"}) && names_a_split(text);
}

Config read_config(FileSystem& fs, const std::string& path) {
  TextFile file = read_text(fs, path, limits::kConfigBytes);
  Config config{.text = file.text};
  YamlDocument document = load_yaml(std::move(file), path);
  // Ultralytics drops what is not printable UTF-8, so a mark and UTF-16's zeros do it no harm.
  if (!document.encoding.bom) {
    check_encoding(document.encoding, {.name = "Ultralytics", .severity = Severity::warning},
                   config.problems);
    for (Problem& problem : config.problems) problem.variant = "letters";
  }
  if (document.root.is_map()) {
    config.root = std::move(document.root);
    ConfigReader(fs, path, config).read();
  } else {
    if (document.error.empty()) {
      document.error = "it is not a map with the keys train, val and names";
      if (document.root.is_scalar() && names_a_split(config.text))
        document.error += "; YAML needs a space after each key's colon";
    }
    config.problems.push_back(
        config_problem("file-malformed", document.error, std::max<std::uint64_t>(document.error_line, 1)));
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

std::vector<SplitClasses> classes_of_splits(FileSystem& fs, const std::vector<std::string>& label_folders) {
  std::vector<SplitClasses> found;
  if (label_folders.size() < 2) return found;
  for (const std::string& folder : label_folders) {
    std::string split = layout::split_of(fs, folder);
    if (split.empty()) continue;
    ClassList list = config_near(fs, layout::glance(fs, folder)).classes;
    const std::string home = path::parent(list.file);
    const auto holds_another_split = [&](const std::string& other) {
      return path::within(other, home) && layout::split_of(fs, other) != split;
    };
    const auto is_known = [&](const SplitClasses& known) { return known.list.file == list.file; };
    if (list.file.empty() || std::ranges::any_of(found, is_known) ||
        std::ranges::any_of(label_folders, holds_another_split))
      continue;
    found.push_back({std::move(split), std::move(list)});
  }
  return found;
}

}  // namespace dsvalidate::yolo
