#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "syntax/text_file.h"

namespace dsvalidate {

inline constexpr std::string_view kBackslashInQuotes =
    "a backslash between double quotes starts an escape, so put a Windows path in single quotes";

struct YamlNode {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string text;        ///< A scalar's.
  bool quoted = false;     ///< The scalar is text, even if it looks like a number.
  std::string key;         ///< Its name, when it is an entry of a map.
  std::uint64_t line = 0;  ///< From 1. For an entry of a map, the line of its key.
  Span span;  ///< A scalar's spelling in the text, with any quotes. Empty where it cannot be rewritten alone.
  std::vector<YamlNode> items;  ///< A list's elements or a map's entries, in the file's order.

  bool is_null() const { return kind == Kind::null; }
  bool is_scalar() const { return kind == Kind::scalar; }
  bool is_list() const { return kind == Kind::list; }
  bool is_map() const { return kind == Kind::map; }
  /// A map's entry, or nullptr. Of several with one name, the last counts, as in PyYAML.
  const YamlNode* find(std::string_view name) const;
};

struct YamlDocument {
  YamlNode root;  ///< Null when there is an error.
  Encoding encoding;
  std::string error;  ///< Why the bytes are not YAML. Empty when they are.
  std::uint64_t error_line = 0;
};

/// The first document in `file`. Aliases and "<<" are expanded. Nesting past limits::kNesting, or aliases
/// that multiply without bound, are an Error that names `path`.
YamlDocument load_yaml(TextFile file, const std::string& path);

}  // namespace dsvalidate
