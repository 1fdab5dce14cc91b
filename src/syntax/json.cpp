#include "syntax/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "base/little_endian.h"
#include "base/text.h"
#include "dsvalidate/error.h"

namespace dsvalidate::json {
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

Node next_in(const Node& parent, Scanner& scanner) {
  const std::string_view raw = scanner.skip();
  return {raw, parent.offset + static_cast<std::uint64_t>(raw.data() - parent.raw.data())};
}

/// Whether `text` is a number that may stand without quotes. "+1" and ".5" may not.
bool is_number(const std::string& text) {
  Scanner scanner(text.c_str());
  try {
    scanner.number();
  } catch (const SyntaxError&) {
    return false;
  }
  return *scanner.position() == '\0';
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
    each_item([this] { is_digit(*at_) ? void(number()) : void(skip()); });
  } else if (first == '{') {
    each_member([this](std::string_view) { skip(); });
  } else if (!take_word("null") && !take_word("true") && !take_word("false")) {
    fail("a value");
  }
  return {start, at_};
}

// Polygons are most of a COCO file, and their numbers' lengths vary too much for branches to be foreseen. So
// each is read from one word, all its bytes at once.
std::size_t Scanner::short_numbers(std::span<double> numbers) {
  constexpr std::uint64_t kEach = 0x0101010101010101;
  const char* at = at_;
  std::size_t count = 0;
  for (; count < numbers.size() && end_ - at >= 8; ++count) {
    constexpr std::uint64_t kLast = 1ULL << 63;
    const auto bytes = load_little_endian<std::uint64_t>(at);
    // The next number waits for this, so it takes few steps: a digit has bit 4, a point bit 1, a comma
    // neither.
    const unsigned length = std::countr_zero((~(bytes | bytes << 3) & (kEach * 0x10)) | kLast) / 8U;
    const std::uint64_t word = bytes ^ (kEach * '0');
    // The top bit of each byte that is no digit. Beyond a byte that is not ASCII there may be others.
    const std::uint64_t others = ((word + kEach * (0x80 - 10)) | word) & (kEach * 0x80);
    const unsigned whole = std::countr_zero(others | kLast) / 8U;
    const unsigned point = at[whole] == '.' ? 1 : 0;
    const unsigned plain = std::countr_zero((others & (others - point)) | kLast) / 8U;
    const unsigned decimals = length - whole - point;
    if (at[length] != ',' || plain != length || whole == 0 || decimals - point > 5 ||
        (at[0] == '0' && whole > 1))
      break;
    const std::uint64_t low = (1ULL << (8 * whole)) - 1;
    std::uint64_t digits = ((word & low) | ((word >> 8) & ~low)) << (64 - 8 * (length - point));
    // Neighbours join into numbers of two, four and eight digits.
    digits = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
    digits = (digits * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
    digits = digits * (10000ULL << 32 | 1) >> 32;
    numbers[count] = static_cast<double>(static_cast<std::int64_t>(digits)) / kPowers[decimals];
    at += length + 1;
    while (*at == ' ') ++at;
  }
  at_ = at;
  return count;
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
    if (decimals_ < 0 || result.length > kExactDigits) [[unlikely]]
      return parse_value({start, at_}, result.offset);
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

Value Node::number() const {
  if (raw.empty()) return {};
  Scanner scanner = Scanner::over(raw);
  return scanner.value(scanner.position(), offset);
}

std::vector<Node> Node::items() const {
  std::vector<Node> found;
  if (!is_list()) return found;
  Scanner scanner = Scanner::over(raw);
  scanner.each_item([&] { found.push_back(next_in(*this, scanner)); });
  return found;
}

Members Node::members() const {
  Members found;
  if (!is_object()) return found;
  Scanner scanner = Scanner::over(raw);
  scanner.each_member(
      [&](std::string_view key) { found.all_.emplace_back(unescape(key), next_in(*this, scanner)); });
  return found;
}

Node Members::operator[](std::string_view name) const {
  const auto found =
      std::find_if(all_.rbegin(), all_.rend(), [&](const auto& one) { return one.first == name; });
  return found == all_.rend() ? Node{} : found->second;
}

Document parse(const std::string& text, const std::string& path) {
  Scanner scanner(text.c_str());
  const auto offset = [&] { return static_cast<std::size_t>(scanner.position() - text.c_str()); };
  std::string_view expected = "the end of the file";
  try {
    const Node root = next_in({text}, scanner);
    if (scanner.peek() == '\0' && offset() == text.size()) return {root};
  } catch (const SyntaxError& error) {
    if (error.expected.empty())
      throw Error(fmt::format("{} nests more than {} deep", path, limits::kNesting));
    expected = error.expected;
  }
  const std::string_view rest = std::string_view(text).substr(offset());
  if (trim(text).empty()) return {.fault = "the file is empty"};
  return {.fault = rest.empty()
                       ? fmt::format("the file is cut off where {} should come", expected)
                       : fmt::format("{} stands where {} should come",
                                     in_quotes(rest.substr(0, rest.find_first_of("\r\n", 1))), expected),
          .fault_offset = offset()};
}

std::string spelling(const Value& value, const std::string& own) {
  if (!own.empty() && (!value.finite() || is_number(own))) return own;
  if (value.finite()) return spell(Value::computed(value.number, value.decimals), {});
  if (std::isnan(value.number)) return "NaN";
  return value.number > 0 ? "Infinity" : "-Infinity";
}

std::string string_of(std::string_view text, std::string_view like) {
  const bool only_ascii = !like.empty() && std::ranges::none_of(like, [](char c) { return (c & 0x80) != 0; });
  std::string result = "\"";
  while (!text.empty()) {
    std::string_view letter = text.substr(0, std::max<std::size_t>(utf8_sequence_length(text), 1));
    text.remove_prefix(letter.size());
    if (ascii::is_control(letter[0]) || (only_ascii && letter.size() > 1)) {
      const std::string units = recode(letter, "UTF-8", "UTF-16BE");
      for (std::size_t i = 0; i < units.size(); ++i)
        result += fmt::format("{}{:02x}", i % 2 == 0 ? "\\u" : "", static_cast<unsigned char>(units[i]));
    } else {
      result.append(letter == "\"" || letter == "\\" ? "\\" : "").append(letter);
    }
  }
  return result + '"';
}

std::vector<Splice> remove(const std::function<char(std::uint64_t)>& at, std::vector<Span> entries) {
  const auto after_space = [&](std::uint64_t offset) {
    while (is_space(at(offset))) ++offset;
    return offset;
  };
  const auto before_space = [&](std::uint64_t offset) {
    while (offset > 0 && is_space(at(offset - 1))) --offset;
    return offset;
  };
  std::ranges::sort(entries, {}, &Span::offset);
  std::vector<Splice> removals;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    // Neighbours go as one, with the comma after them; at the end of a list, with the comma before.
    std::uint64_t begin = entries[i].offset;
    std::uint64_t end = 0;
    bool comma_follows = false;
    for (;; ++i) {
      const std::uint64_t after = after_space(entries[i].end());
      comma_follows = at(after) == ',';
      end = comma_follows ? after_space(after + 1) : entries[i].end();
      if (i + 1 == entries.size() || entries[i + 1].offset != end) break;
    }
    if (!comma_follows) {
      begin = before_space(begin);
      if (at(begin - 1) == ',') begin = before_space(begin - 1);
    }
    // Doubled commas could make two removals claim the same bytes.
    if (!removals.empty()) begin = std::max(begin, removals.back().span.end());
    removals.push_back({.span = {begin, end - begin}});
  }
  return removals;
}

Splice add_member(const Node& object, std::string_view name, std::string_view value) {
  std::string lead = " ";
  std::string colon = ": ";
  const char* end = object.raw.data() + 1;  // Of the last member.
  std::size_t members = 0;
  Scanner scanner = Scanner::over(object.raw);
  scanner.each_member([&](std::string_view key) {
    const std::string_view before(end, key.data() - 1);
    if (members++ > 0 || !before.empty()) lead = before.substr(before.find(',') + 1);
    colon.assign(key.data() + key.size() + 1, scanner.position());
    scanner.skip();
    end = scanner.position();
  });
  return {.span = {object.offset + static_cast<std::uint64_t>(end - object.raw.data()), 0},
          .text = fmt::format(",{}\"{}\"{}{}", lead, name, colon, value)};
}

}  // namespace dsvalidate::json
