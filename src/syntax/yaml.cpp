#include "syntax/yaml.h"

#include <fmt/core.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <iterator>
#include <span>

#include "base/limits.h"
#include "dsvalidate/error.h"

namespace dsvalidate {
namespace {

/// What the tree may take in memory. A few lines of aliases can otherwise ask for terabytes.
constexpr std::uint64_t kTreeBytes = 128ULL << 20;
/// What yaml-cpp takes for an item, before any limit of ours can stop it.
constexpr std::uint64_t kItemBytes = 512;

std::uint64_t line_of(const YAML::Mark& mark) {
  return static_cast<std::uint64_t>(std::max(mark.line, 0)) + 1;
}

/// Empty where `value` does not simply stand at `start`: after an anchor or a tag, say, or folded over lines.
Span span_of(std::string_view text, std::size_t start, std::string_view value) {
  const char quote = start < text.size() ? text[start] : '\0';
  if (quote != '"' && quote != '\'')
    return start < text.size() && text.substr(start).starts_with(value) ? Span{start, value.size()} : Span{};
  for (std::size_t at = start + 1; at < text.size(); ++at) {
    if (quote == '"' ? text[at] == '\\' : text.substr(at, 2) == "''") {
      ++at;
    } else if (text[at] == quote) {
      return {start, at + 1 - start};
    }
  }
  return {};
}

/// Writes out the aliases and merges of yaml-cpp's graph, within the limits.
struct Expansion {
  std::string_view text;
  const std::string& path;
  std::uint64_t bytes = 0;

  [[noreturn]] void refuse_depth() const {
    throw Error(fmt::format("{}: YAML is nested deeper than the limit of {}", path, limits::kNesting));
  }

  void check_size(std::uint64_t size) const {
    if (size > kTreeBytes)
      throw Error(fmt::format("{}: YAML expands past the limit of {} MiB", path, kTreeBytes >> 20));
  }

  YamlNode of(const YAML::Node& from, int depth) {
    check_size(bytes += sizeof(YamlNode) + from.Scalar().size());
    YamlNode node{.text = from.Scalar(), .quoted = from.Tag() == "!", .line = line_of(from.Mark())};
    if (from.IsNull()) return node;
    if (from.IsScalar()) {
      node.kind = YamlNode::Kind::scalar;
      node.span = span_of(text, static_cast<std::size_t>(from.Mark().pos), node.text);
      return node;
    }
    if (depth == limits::kNesting) refuse_depth();
    node.kind = from.IsMap() ? YamlNode::Kind::map : YamlNode::Kind::list;
    for (const auto& item : from) {
      node.items.push_back(of(from.IsMap() ? item.second : item, depth + 1));
      if (from.IsMap()) name_last_entry(node.items, of(item.first, depth + 1));
    }
    return node;
  }

  static void name_last_entry(std::vector<YamlNode>& entries, YamlNode key) {
    if (key.text != "<<" || key.quoted) {
      entries.back().key = std::move(key.text);
      entries.back().line = key.line;
      return;
    }
    YamlNode merged = std::move(entries.back());
    entries.pop_back();
    // Merged entries go first, so that the map's own, and those of an earlier merge, override them.
    std::ranges::reverse(entries);
    for (YamlNode& map : merged.is_list() ? std::span(merged.items) : std::span(&merged, 1))
      std::move(map.items.rbegin(), map.items.rend(), std::back_inserter(entries));
    std::ranges::reverse(entries);
  }
};

/// YAML lets a lone CR end a line, and yaml-cpp does not.
void end_lines_with_lf(std::string& text) {
  for (std::size_t i = text.find('\r'); i != std::string::npos; i = text.find('\r', i + 1)) {
    if (i + 1 == text.size() || text[i + 1] != '\n') text[i] = '\n';
  }
}

/// The text of a line, counted from 0, with that of the one before: a key is often found wrong a line late.
std::string_view lines_up_to(std::string_view text, int line) {
  for (; line > 1; --line) text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return text.substr(0, text.find('\n', line == 1 ? text.find('\n') + 1 : 0));
}

/// Adds the causes that cannot be seen in an editor.
std::string cause_of(const YAML::Exception& error, std::string_view text) {
  if (error.msg.starts_with(YAML::ErrorMsg::INVALID_ESCAPE) || error.msg == YAML::ErrorMsg::INVALID_HEX) {
    return fmt::format("{}; {}", error.msg, kBackslashInQuotes);
  }
  const std::string_view near = lines_up_to(text, error.mark.line);
  if (near.starts_with('\t') || near.find("\n\t") != std::string_view::npos)
    return error.msg + "; YAML is indented with spaces, not tabs";
  if (near.find(":\xC2\xA0") != std::string_view::npos)
    return error.msg + "; a colon has a no-break space after it, as in text copied from a web page";
  if (near.find("```") != std::string_view::npos)
    return error.msg + "; delete the lines of backticks around it";
  return error.msg;
}

}  // namespace

const YamlNode* YamlNode::find(std::string_view name) const {
  if (!is_map()) return nullptr;
  const auto found = std::find_if(items.rbegin(), items.rend(), [&](auto& item) { return item.key == name; });
  return found == items.rend() ? nullptr : &*found;
}

YamlDocument load_yaml(TextFile file, const std::string& path) {
  YamlDocument document{.encoding = file.encoding, .error = file.error};
  const std::size_t zero = file.text.find('\0');
  if (document.error.empty() && zero != std::string::npos) document.error = "it holds a zero byte";
  if (!document.error.empty()) {
    document.error_line = line_at(file.text, std::min(zero, file.text.size()));
    return document;
  }
  end_lines_with_lf(file.text);
  Expansion expansion{file.text, path};
  const auto starts_item = [](char c) { return c == ',' || c == ':' || c == '-' || c == '?'; };
  expansion.check_size(kItemBytes *
                       static_cast<std::uint64_t>(std::ranges::count_if(file.text, starts_item)));
  try {
    document.root = expansion.of(YAML::Load(file.text), 0);
  } catch (const YAML::DeepRecursion&) {
    expansion.refuse_depth();
  } catch (const YAML::Exception& error) {
    document.error = cause_of(error, file.text);
    document.error_line = line_of(error.mark);
  }
  return document;
}

}  // namespace dsvalidate
