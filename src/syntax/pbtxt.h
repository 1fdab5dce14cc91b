#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/value.h"

namespace google::protobuf {
class Message;
}

/// Protobuf's text format. Protobuf gives the values; an outline gives their places, which it does not keep
/// for the members of a list.
namespace dsvalidate {

struct SyntaxError {
  std::uint64_t line = 0;
  std::string message;
};

enum class UnknownFields { refuse, pass_over };

/// Reads `text` into `message`. A string that holds a Windows path keeps its backslashes.
std::optional<SyntaxError> parse_text_format(std::string_view text, google::protobuf::Message& message,
                                             UnknownFields unknown);

/// Whether a quoted string holds a Windows path in which the trainer would read a backslash as an escape.
bool has_accidental_escape(std::string_view literal);

/// One value or block. Each member of a list is a field of its own.
struct TextField {
  std::string_view name;
  std::uint64_t line = 0;
  Span statement;                 ///< From the name to the end of the value, or of the list that holds it.
  Span value;                     ///< A block's includes its braces.
  std::vector<TextField> fields;  ///< A block's.

  /// Every field that these names lead to, in the order of the text.
  std::vector<const TextField*> all(std::initializer_list<std::string_view> path) const;
  /// The one that counts where a field is set twice. Null when there is none.
  const TextField* last(std::initializer_list<std::string_view> path) const;
};

/// The fields of `text`, known to us or not, as one nameless block. Broken or cut text gives what can be
/// made out. The names are views of `text`.
TextField outline_of(std::string_view text);

}  // namespace dsvalidate
