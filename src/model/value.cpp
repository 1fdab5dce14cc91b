#include "model/value.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "base/text.h"

namespace dsvalidate {
namespace {

/// Digits after the point once the exponent is applied: 2 for "1.25" and for "125e-2".
std::uint8_t decimals_of(std::string_view number) {
  constexpr long kMost = 30;
  const std::size_t end = std::min({number.find('e'), number.find('E'), number.size()});
  const std::size_t point = number.find('.');
  long digits = point < end ? static_cast<long>(end - point - 1) : 0;
  if (end < number.size()) {
    const long exponent = std::strtol(std::string(number.substr(end + 1)).c_str(), nullptr, 10);
    digits -= std::clamp(exponent, -kMost, kMost);
  }
  return static_cast<std::uint8_t>(std::clamp(digits, 0L, kMost));
}

/// Reads the commonest spelling, a few digits with at most one mark, in one pass. Both sides of the division
/// are exact, so its result is correctly rounded.
bool read_plain(std::string_view token, char decimal_mark, Value& value) {
  static constexpr std::array kPowers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                      1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  if (token.empty() || token.size() > kPowers.size()) return false;
  std::int64_t digits = 0;
  std::size_t decimals = 0;
  for (std::size_t i = 0; i < token.size(); ++i) {
    if (ascii::is_digit(token[i])) {
      digits = digits * 10 + (token[i] - '0');
    } else if (token[i] == decimal_mark && decimals == 0 && i + 1 < token.size()) {
      decimals = token.size() - 1 - i;
    } else {
      return false;
    }
  }
  value.number = static_cast<double>(digits) / kPowers[decimals];
  value.length = static_cast<std::uint32_t>(token.size());
  value.state = Value::State::present;
  value.decimals = static_cast<std::uint8_t>(decimals);
  return true;
}

/// Other scripts have digits of their own. A program's word for an error, as "#DIV/0!" is, holds no number.
bool may_hold_number(std::string_view text) {
  return text.find('#') == std::string_view::npos && !text.starts_with("Err:") &&
         std::ranges::any_of(text, [](char c) { return ascii::is_digit(c) || (c & 0x80) != 0; });
}

Value parse_any(std::string_view token, std::uint64_t offset, char decimal_mark) {
  std::string_view text = trim(token);
  if (text.empty()) return {.offset = offset};
  Value value{.offset = offset + static_cast<std::uint64_t>(text.data() - token.data()),
              .length = static_cast<std::uint32_t>(text.size()),
              .state = Value::State::unparsable};
  std::string with_point;
  if (decimal_mark != '.') {
    with_point = text;
    std::ranges::replace(with_point, decimal_mark, '.');
    text = with_point;
  }
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  // from_chars also takes "nan(...)", which no dataset's reader does.
  if (end != text.data() + text.size() || text.back() == ')') {
    value.garbled = may_hold_number(text);
    return value;
  }
  // On overflow and underflow from_chars stores nothing; strtod gives infinity or zero.
  if (error == std::errc::result_out_of_range) number = std::strtod(std::string(text).c_str(), nullptr);
  value.number = number;
  value.state = Value::State::present;
  value.decimals = decimals_of(text);
  return value;
}

}  // namespace

Value parse_value(std::string_view token, std::uint64_t offset, char decimal_mark) {
  Value value{.offset = offset};
  if (!read_plain(token, decimal_mark, value)) value = parse_any(token, offset, decimal_mark);
  return value;
}

bool holds_numbers(std::string_view text, int count) {
  int run = 0;
  for (std::size_t at = 0; at < text.size() && run < count;) {
    const std::size_t end = std::min(text.find_first_of(",;| \t\r\n\"'[](){}", at), text.size());
    if (end > at) run = parse_value(text.substr(at, end - at), 0).finite() ? run + 1 : 0;
    at = end + 1;
  }
  return run >= count;
}

std::string spell(const Value& value, std::string_view text, char decimal_mark) {
  if (value.length > 0) return std::string(text.substr(value.offset, value.length));
  std::string number = fmt::format("{:.{}f}", value.number, value.decimals);
  // A rounding error just below zero must not come out as "-0.00".
  if (number.find_first_not_of("-0.") == std::string::npos && number[0] == '-') number.erase(0, 1);
  std::ranges::replace(number, '.', decimal_mark);
  return number;
}

bool unchanged(const Value& before, const Value& after) {
  if (before.state != after.state) return false;
  return before.number == after.number || (std::isnan(before.number) && std::isnan(after.number));
}

}  // namespace dsvalidate
