#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace dsvalidate {

/// A run of bytes in a sample's file. For a compressed or transcoded file, it counts in the decompressed
/// bytes or the UTF-8 text.
struct Span {
  std::uint64_t offset = 0;
  std::uint64_t length = 0;

  std::uint64_t end() const { return offset + length; }
  bool operator==(const Span&) const = default;
};

/// A change to a sample's text that its reader worked out. It gives way to any other edit of the same bytes.
struct Mend {
  Span span;
  std::string text;        ///< What stands there afterwards, in the file's own syntax.
  std::string_view field;  ///< What it is, for the user: "area". Empty for a part of the mend before.
  std::optional<std::string> before;  ///< For the user. Empty for something that was absent.
  std::optional<std::string> after;   ///< For the user, where that is not `text`.
  bool to_utf8 = false;               ///< In place of a span: the whole file is saved as plain UTF-8.
  bool in_json = false;  ///< `before` and `after` are JSON values. The user is told their number or text.
  bool ends_in_area = false;  ///< The object's area, once it is fixed, is added to `text`.
};

/// One number of a dataset, as it was read, with the place it came from.
struct Value {
  enum class State : std::uint8_t {
    missing,     ///< Absent, blank or null.
    unparsable,  ///< Something that is not a number.
    present,     ///< A number, which may be NaN or infinite.
  };

  double number = std::numeric_limits<double>::quiet_NaN();  ///< NaN unless present.
  std::uint64_t offset = 0;
  std::uint32_t length = 0;  ///< 0 for a value that a fix computed, or that has no bytes.
  State state = State::missing;
  std::uint8_t decimals = 0;  ///< Digits after the point, in a text format.
  /// Unparsable, but a person may still read a number in it: "1,024.5", "12px". No repair erases it.
  bool garbled = false;

  /// A number that stands in no file.
  static Value computed(double number, std::uint8_t decimals = 0) {
    return {.number = number, .state = State::present, .decimals = decimals};
  }

  bool present() const { return state == State::present; }
  bool finite() const { return std::isfinite(number); }
  Span span() const { return {offset, length}; }
};

/// Reads `token`, which starts at `offset` of its file, as Python's float() would: surrounding white space,
/// a plus sign, exponents, "nan", "inf" and "infinity" in any case. The span leaves out the white space.
/// A blank token is missing. `decimal_mark` may be ','.
Value parse_value(std::string_view token, std::uint64_t offset, char decimal_mark = '.');

/// Whether damaged text still has `count` numbers in a row, whatever separates, quotes or brackets them.
bool holds_numbers(std::string_view text, int count);

/// How `value` is written into `text`, the file that it was read from: its own spelling if it has one (it
/// moved), else its number with its decimals.
std::string spell(const Value& value, std::string_view text, char decimal_mark = '.');

/// Whether writing `after` in place of `before` leaves the file as it is.
bool unchanged(const Value& before, const Value& after);

}  // namespace dsvalidate
