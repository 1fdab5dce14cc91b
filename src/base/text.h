#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Kinds of character. Unlike those of <cctype>, these do not depend on the locale.
namespace dsvalidate::ascii {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_alphanumeric(char c) { return is_letter(c) || is_digit(c); }
constexpr bool is_hex_digit(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F');
}
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
/// Below the space, so DEL is not one.
constexpr bool is_control(char c) { return static_cast<unsigned char>(c) < ' '; }

constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

}  // namespace dsvalidate::ascii

namespace dsvalidate {

inline constexpr std::uint32_t kLastCodePoint = 0x10FFFF;

/// `code` is at most kLastCodePoint. A surrogate is encoded like any other.
inline void append_utf8(std::string& text, std::uint32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  int tail = 1 + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  text += static_cast<char>((0xFF80U >> tail) | (code >> (6 * tail)));
  while (tail-- > 0) text += static_cast<char>(0x80U | ((code >> (6 * tail)) & 0x3FU));
}

/// Appends `item` unless it is empty or already there.
inline void add_once(std::vector<std::string>& list, const std::string& item) {
  if (!item.empty() && std::ranges::find(list, item) == list.end()) list.push_back(item);
}

/// Leaves the first of equal items, and no empty one. For a list too long for add_once().
void drop_repeats(std::vector<std::string>& list);

// Small string helpers. Letter case means ASCII's.

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && ascii::is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && ascii::is_space(text.back())) text.remove_suffix(1);
  return text;
}

inline bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return a.size() == b.size() && std::equal(a.begin(), a.end(), b.begin(), [](char x, char y) {
           return ascii::lower(x) == ascii::lower(y);
         });
}

std::string to_lower(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);

/// The length of the well-formed UTF-8 sequence that starts `text`, or 0.
std::size_t utf8_sequence_length(std::string_view text);

/// Dataset text for a message: in double quotes, and cut when long. Reporters escape what they print.
std::string in_quotes(std::string_view text);

/// "1,207".
std::string with_commas(std::uint64_t count);

/// "1 box", "1,207 boxes". The plural defaults to the singular with an s.
std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural = {});
/// "3 of 1,200 boxes".
std::string share_text(std::uint64_t some, std::uint64_t all, std::string_view singular,
                       std::string_view plural = {});

/// The candidate that `word` is most likely a misspelling of. Empty when none is close.
std::string nearest(std::string_view word, std::span<const std::string> candidates);

/// `; did you mean "x"?`, or nothing.
std::string did_you_mean(std::string_view word, std::span<const std::string> candidates);

}  // namespace dsvalidate
