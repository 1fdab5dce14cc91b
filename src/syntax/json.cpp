#include "syntax/json.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "base/text.h"

namespace dsvalidate::coco {
namespace {

using ascii::is_hex_digit;

constexpr std::string_view kEscapes = "\"\\/bfnrt";
constexpr std::string_view kEscaped = "\"\\/\b\f\n\r\t";

constexpr std::array<bool, 256> kPlainInString = [] {
  std::array<bool, 256> plain{};
  for (std::size_t c = 0x20; c < 0x80; ++c) plain[c] = c != '"' && c != '\\';
  return plain;
}();

/// Takes the four digits of a \u escape off `text`.
std::uint32_t take_code_unit(std::string_view& text) {
  std::uint32_t unit = 0;
  std::from_chars(text.data() + 2, text.data() + 6, unit, 16);
  text.remove_prefix(6);
  return unit;
}

std::uint32_t take_code_point(std::string_view& text) {
  const std::uint32_t high = take_code_unit(text);
  if ((high & 0xFC00) != 0xD800 || !text.starts_with("\\u")) return high;
  std::string_view rest = text;
  const std::uint32_t low = take_code_unit(rest);
  if ((low & 0xFC00) != 0xDC00) return high;
  text = rest;
  return 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF);
}

void append_code_point(std::string& text, std::uint32_t code) {
  // Python writes a file name's undecodable byte as a lone surrogate.
  if (code >= 0xDC80 && code <= 0xDCFF) {
    text += static_cast<char>(code & 0xFFU);
  } else {
    append_utf8(text, code);
  }
}

}  // namespace

void Scanner::fail(std::string_view expected) { throw SyntaxError{expected}; }

bool Scanner::take_word(std::string_view word) {
  for (std::size_t i = 0; i < word.size(); ++i) {
    if (at_[i] != word[i]) return false;
  }
  at_ += word.size();
  return true;
}

std::string_view Scanner::skip() {
  const char first = peek();
  const char* const start = at_;
  if (starts_number(first)) {
    number();
  } else if (first == '"') {
    string();
  } else if (first == '[') {
    each_item([this] { skip(); });
  } else if (first == '{') {
    each_member([this](std::string_view) { skip(); });
  } else if (!take_word("null") && !take_word("true") && !take_word("false")) {
    fail("a value");
  }
  return {start, at_};
}

std::string_view Scanner::string() {
  const char* const start = ++at_;
  while (true) {
    const char* p = at_;
    while (kPlainInString[static_cast<unsigned char>(*p)]) ++p;
    at_ = p;
    if (*p == '"') return {start, at_++};
    if (*p == '\\') {
      skip_escape();
    } else if (static_cast<unsigned char>(*p) >= 0x80) {
      skip_multibyte();
    } else {
      fail("a closing quote");
    }
  }
}

void Scanner::skip_escape() {
  if (kEscapes.find(at_[1]) != std::string_view::npos) {
    at_ += 2;
  } else if (at_[1] == 'u' && is_hex_digit(at_[2]) && is_hex_digit(at_[3]) && is_hex_digit(at_[4]) &&
             is_hex_digit(at_[5])) {
    at_ += 6;
  } else {
    fail("an escape (a backslash in a path must be doubled)");
  }
}

void Scanner::skip_multibyte() {
  const std::size_t length = utf8_sequence_length({at_, strnlen(at_, 4)});
  foreign_bytes_ = foreign_bytes_ || length == 0;
  at_ += std::max<std::size_t>(length, 1);
}

double Scanner::named_number() {
  decimals_ = -1;
  if (take_word("NaN")) return std::numeric_limits<double>::quiet_NaN();
  if (take_word("Infinity")) return std::numeric_limits<double>::infinity();
  if (take_word("-Infinity")) return -std::numeric_limits<double>::infinity();
  fail("a value");
}

double Scanner::long_number(const char* start) {
  decimals_ = -1;
  if (*at_ == 'e' || *at_ == 'E') {
    const char* p = at_ + (at_[1] == '+' || at_[1] == '-' ? 2 : 1);
    while (is_digit(*p)) at_ = ++p;
  }
  return parse_value({start, at_}, 0).number;
}

Value Scanner::value(const char* origin, std::uint64_t offset) {
  constexpr std::uint32_t kExactDigits = 15;
  const char first = peek();
  const char* const start = at_;
  Value result{.offset = offset + static_cast<std::uint64_t>(start - origin)};
  if (starts_number(first)) {
    result.number = number();
    result.length = static_cast<std::uint32_t>(at_ - start);
    if (decimals_ < 0 || result.length > kExactDigits) return parse_value({start, at_}, result.offset);
    result.state = Value::State::present;
    result.decimals = static_cast<std::uint8_t>(decimals_);
    return result;
  }
  const std::string_view token = skip();
  result.length = static_cast<std::uint32_t>(token.size());
  result.state = first == 'n' ? Value::State::missing : Value::State::unparsable;
  result.garbled = parse_value(token, 0).garbled;
  if (first != '"') return result;
  const Value inside = parse_value(token.substr(1, token.size() - 2), result.offset + 1);
  if (inside.finite()) {
    quoted_number_ = true;
    return inside;
  }
  result.number = inside.number;
  result.state = inside.state;
  return result;
}

std::string unescape(std::string_view inside) {
  std::string text;
  for (std::size_t at = inside.find('\\'); at != std::string_view::npos; at = inside.find('\\')) {
    text += inside.substr(0, at);
    inside.remove_prefix(at);
    if (inside[1] == 'u') {
      append_code_point(text, take_code_point(inside));
    } else {
      text += kEscaped[kEscapes.find(inside[1])];
      inside.remove_prefix(2);
    }
  }
  text += inside;
  return text;
}

std::string text_of(std::string_view value) {
  return value.starts_with('"') ? unescape(value.substr(1, value.size() - 2)) : std::string(value);
}

std::string_view kind_of(char first) {
  if (starts_number(first)) return "a number";
  if (first == '"') return "a string";
  if (first == '[') return "a list";
  if (first == '{') return "an object";
  return first == 'n' ? "null" : "a boolean";
}

}  // namespace dsvalidate::coco
