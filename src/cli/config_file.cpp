// Reads dsvalidate.yaml.
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/dataset_flags.h"
#include "fs/file_tools.h"
#include "lint/findings.h"
#include "syntax/yaml.h"

namespace dsvalidate::cli {
namespace {

std::string nearest_config(FileSystem& fs) {
  const std::string here = fs.real_path(".");
  for (std::string folder = here;; folder = path::parent(folder)) {
    for (const char* name : {"dsvalidate.yaml", "dsvalidate.yml"}) {
      if (const std::string file = path::join(folder, name); is_taken(fs, file))
        return path::relative(file, here);
    }
    if (folder == "/") return {};
  }
}

const std::string& text_of(const YamlNode& node) {
  if (!node.is_scalar() || node.text.empty()) throw Error("it needs one value");
  return node.text;
}

/// A list, or one value that stands for a list of one.
std::vector<std::string> texts_of(const YamlNode& node) {
  if (node.is_scalar()) return {text_of(node)};
  const auto is_text = [](const YamlNode& item) { return item.is_scalar() && !item.text.empty(); };
  if (node.is_map() || !std::ranges::all_of(node.items, is_text)) throw Error("it needs a list of paths");
  std::vector<std::string> texts;
  texts.reserve(node.items.size());
  for (const YamlNode& item : node.items) texts.push_back(item.text);
  return texts;
}

/// A glob that matches just this text.
std::string literal_glob(std::string_view text) {
  std::string glob;
  for (const char c : text)
    glob += c == '*' || c == '?' || c == '[' ? std::string{'[', c, ']'} : std::string{c};
  return glob;
}

void check_version(const YamlNode& node) {
  if (text_of(node) == "1") return;
  throw Error(
      fmt::format("this release reads version 1, not {}; a newer dsvalidate may", in_quotes(node.text)));
}

/// In "D:\new\train", YAML reads a line feed and a tab.
void refuse_escaped_drive_path(std::string_view text) {
  if (!path::has_drive(text.substr(0, 2)) || std::ranges::none_of(text, ascii::is_control)) return;
  throw Error(std::string(kBackslashInQuotes));
}

class ConfigReader {
 public:
  ConfigReader(FileSystem& fs, std::string file) : fs_(fs), file_(std::move(file)) {}

  Config read() {
    const YamlDocument document = load_yaml(read_text(fs_, file_, limits::kConfigBytes), file_);
    if (!document.error.empty())
      throw Error(fmt::format("{}:{}: {}", file_, document.error_line, document.error));
    const YamlNode& root = document.root;
    if (!root.is_map() && !root.is_null())
      throw Error(fmt::format("{}: expected lines of `key: value`", file_));
    here_ = fs_.real_path(".");
    folder_ = fs_.real_path(path::parent(file_));
    config_.file = file_;
    // A later version may have keys that this one lacks, and the version is then the thing to say.
    if (const YamlNode* version = root.find("version")) with_place(*version, check_version);
    for_each_entry(root, [&](const YamlNode& entry) { set(entry); });
    if (const YamlNode* levels = root.find("rules"))
      for_each_entry(*levels, [&](const YamlNode& entry) { set_level(entry); });
    return std::move(config_);
  }

 private:
  using Visitor = std::function<void(const YamlNode&)>;

  void with_place(const YamlNode& entry, const Visitor& visit) const {
    try {
      visit(entry);
    } catch (const Error& error) {
      throw Error(fmt::format("{}:{}: {}: {}", file_, entry.line, entry.key, error.what()));
    }
  }

  void for_each_entry(const YamlNode& map, const Visitor& visit) const {
    std::set<std::string> seen;
    for (const YamlNode& item : map.items) {
      with_place(item, [&](const YamlNode& entry) {
        if (!seen.insert(entry.key).second) throw Error("it is set twice");
        visit(entry);
      });
    }
  }

  void set(const YamlNode& entry) {
    if (entry.key == "version") return;
    if (entry.key == "rules") {
      if (!entry.is_map() && !entry.is_null()) throw Error("it needs lines of `rule-id: level`");
      return;
    }
    std::vector<std::string> names{"version", "rules"};
    for (const Option& option : option_list()) {
      if (option.key.empty()) continue;
      if (option.key == entry.key) return set_option(option, entry);
      names.push_back(option.key);
    }
    const std::string guess = did_you_mean(entry.key, names);
    throw Error("there is no such key" + (guess.empty() ? "; the keys are " + join(names, ", ") : guess));
  }

  void set_option(const Option& option, const YamlNode& entry) {
    Options trial;
    for (std::string& text : option.is_list() ? texts_of(entry) : std::vector{text_of(entry)}) {
      if (!is_utf8(text)) throw Error("the value is not UTF-8; save this file as UTF-8");
      if (option.kind == Option::Kind::globs) text = anchored(text);
      if (option.kind == Option::Kind::path || option.kind == Option::Kind::paths) text = resolved(text);
      option.apply(trial, text);
      config_.values[option.flag].push_back(text);
    }
  }

  void set_level(const YamlNode& entry) {
    const Rule& rule = rule_named(entry.key);
    // A tool that follows YAML 1.1 reads `off` as a boolean, and writes it back as `false`.
    if (text_of(entry) != "false") require_choice(entry.text, {"off", "note", "warning", "error"});
    config_.levels[std::string(rule.id)] = severity_named(entry.text);
  }

  /// A path is read as Windows meant it, unless it finds something as it stands.
  std::string on_this_machine(const std::string& text) const {
    refuse_escaped_drive_path(text);
    const std::string translated = path::under_wsl(text);
    if (translated == text || is_taken(fs_, path::join(folder_, text))) return text;
    return expand_glob(fs_, path::join(literal_glob(folder_), text)).empty() ? translated : text;
  }

  std::string resolved(const std::string& text) const {
    std::string written = on_this_machine(text);
    if (path::is_absolute(written)) return written;
    const std::string absolute = path::normal(path::join(folder_, written));
    const bool elsewhere = file_.starts_with('/') && !path::within(absolute, here_);
    return elsewhere ? absolute : path::relative(absolute, here_);
  }

  /// As in .gitignore, a bare name matches at any depth, and a path starts from the file's folder.
  /// A backslash escapes the next character, except in a path that starts with a drive.
  std::string anchored(const std::string& text) const {
    const std::string glob = path::has_drive(text) ? path::under_wsl(text) : text;
    const bool bare = glob.find('/') >= glob.size() - 1;
    return bare || glob.starts_with('*') || path::is_url(glob) ? glob
                                                               : path::join(literal_glob(folder_), glob);
  }

  FileSystem& fs_;
  std::string file_;
  std::string here_;
  std::string folder_;
  Config config_;
};

}  // namespace

Config load_config(FileSystem& fs, const std::string& file) {
  std::string found = file.empty() ? nearest_config(fs) : file;
  return found.empty() ? Config{} : ConfigReader(fs, std::move(found)).read();
}

}  // namespace dsvalidate::cli
