#include "report/escape.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/ascii.h"
#include "model/text.h"

namespace dsvalidate {
namespace {

/// C0 and C1 controls, line and paragraph separators, and the marks that reorder text on screen.
bool is_control(std::string_view character) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(character[i]); };
  if (character.size() == 1) return byte(0) < 0x20 || byte(0) == 0x7F;
  if (character.size() == 2) return byte(0) == 0xC2 && byte(1) < 0xA0;
  if (character.size() != 3 || byte(0) != 0xE2) return false;
  return (byte(1) == 0x80 && byte(2) >= 0xA8 && byte(2) <= 0xAE) ||
         (byte(1) == 0x81 && byte(2) >= 0xA6 && byte(2) <= 0xA9);
}

bool is_plain_in_shell(char c) {
  return ascii::is_alphanumeric(c) || std::string_view("_-./@%+,:").find(c) != std::string_view::npos;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const std::size_t length = utf8_sequence_length(text);
    const std::string_view character = text.substr(0, std::max<std::size_t>(length, 1));
    text.remove_prefix(character.size());
    if (length > 0 && !is_control(character)) {
      result += character;
    } else if (character == "\n") {
      result += "\\n";
    } else {
      for (const char c : character) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
  }
  return result;
}

std::string shortened(std::string_view text, std::size_t bytes) {
  std::size_t end = 0;
  while (end < std::min(bytes, text.size()))
    end += std::max<std::size_t>(utf8_sequence_length(text.substr(end)), 1);
  return printable(text.substr(0, end)) + (end < text.size() ? "..." : "");
}

std::string shell_word(std::string_view text) {
  if (!text.empty() && std::ranges::all_of(text, is_plain_in_shell)) return std::string(text);
  // Only bash's and zsh's $'...' can spell a control character without holding it.
  const bool needs_escapes = printable(text) != text;
  std::string inner;
  for (const char c : text) {
    if (c == '\'') {
      inner += needs_escapes ? "\\x27" : "'\\''";
    } else {
      inner.append(c == '\\' && needs_escapes ? 2 : 1, c);
    }
  }
  return needs_escapes ? fmt::format("$'{}'", printable(inner)) : fmt::format("'{}'", inner);
}

}  // namespace dsvalidate
