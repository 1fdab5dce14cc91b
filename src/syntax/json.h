#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/text.h"
#include "model/value.h"
#include "syntax/text_file.h"

/// JSON exactly as Python's json module reads it, since that is what every loader calls.
///
/// simdjson does not fit. Its DOM refuses NaN, Infinity, big integers and lone surrogates, and gives no
/// offsets. Its on-demand parser checks nothing that it skips, so each value would have to be visited and
/// each odd token parsed here anyway. Both need a piece's exact end before they start, which takes a
/// sequential pass over the file; this scanner can start anywhere, and counts lines as it goes.
namespace dsvalidate::json {

/// Thrown where the text stops being JSON. The scanner stays at that place.
struct SyntaxError {
  std::string_view expected;  ///< Empty when the nesting limit was passed.
};

using ascii::is_digit;

inline bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }
inline bool starts_number(char c) { return is_digit(c) || c == '-' || c == 'N' || c == 'I'; }
inline bool ends_line(char c, char next) { return c == '\n' || (c == '\r' && next != '\n'); }

/// A validating cursor.
class Scanner {
 public:
  /// A NUL ends the text.
  explicit Scanner(const char* text) : Scanner(text, text) {}
  /// For short_numbers(), which may look at all before `end`.
  Scanner(const char* text, const char* end) : at_(text), end_(end) {}
  /// For a value that was validated before, and still has its delimiter or a control character after it.
  static Scanner over(std::string_view value) { return Scanner(&value.front()); }

  const char* position() const { return at_; }
  std::uint64_t newlines() const { return newlines_; }
  bool saw_foreign_bytes() const { return foreign_bytes_; }  ///< In a string, and not UTF-8.
  bool saw_quoted_number() const { return quoted_number_; }  ///< Through value().

  /// Steps over white space, and shows what follows.
  char peek() {
    for (; is_space(*at_); ++at_) newlines_ += ends_line(at_[0], at_[1]) ? 1 : 0;
    return *at_;
  }

  bool take(char c) {
    if (*at_ != c && peek() != c) return false;
    ++at_;
    return true;
  }

  /// Checks any value, and returns its text.
  std::string_view skip();
  /// What lies between the quotes, with its escapes. peek() has shown the quote.
  std::string_view string();
  /// Correctly rounded up to 15 digits, and within an ulp beyond. peek() has shown its start.
  double number();
  /// Reads on in a list while the items are like 123.45: under eight bytes, and followed by a comma, which is
  /// taken too. Returns how many it has put into `numbers`.
  std::size_t short_numbers(std::span<double> numbers);
  /// Any value as a dataset's number, which may be in quotes. `origin` lies at `offset` of the file. The span
  /// is what a fix replaces: the inside of the quotes for a finite number, else the whole value.
  Value value(const char* origin, std::uint64_t offset);

  /// Calls `visit()`, which consumes one value, for each item. peek() has shown the bracket.
  template <typename Visit>
  void each_item(const Visit& visit) {
    enter();
    if (!take(']')) {
      do {
        visit();
      } while (take(','));
      if (!take(']')) fail("',' or ']'");
    }
    --depth_;
  }

  /// Calls `visit(key)`, which consumes one value, for each member. peek() has shown the brace.
  template <typename Visit>
  void each_member(const Visit& visit) {
    enter();
    if (!take('}')) {
      do {
        visit(key());
      } while (take(','));
      if (!take('}')) fail("',' or '}'");
    }
    --depth_;
  }

  /// A member's name, with its escapes. Leaves the cursor on the value.
  std::string_view key() {
    if (peek() != '"') fail("a name in double quotes");
    const std::string_view name = string();
    if (!take(':')) fail("':'");
    peek();
    return name;
  }

 private:
  [[noreturn]] static void fail(std::string_view expected);
  void enter() {
    if (++depth_ > limits::kNesting) fail({});
    ++at_;
  }
  bool take_word(std::string_view word);
  void skip_escape();
  void skip_multibyte();
  double named_number();
  double long_number(const char* start);

  static constexpr std::array<double, 19> kPowers{1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                                  1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};

  const char* at_;
  const char* end_;
  std::uint64_t newlines_ = 0;
  int depth_ = 0;
  int decimals_ = 0;  // Of the last number; -1 unless it was plain digits.
  bool foreign_bytes_ = false;
  bool quoted_number_ = false;
};

/// Inlined, it costs a caller that only skips no arithmetic.
[[gnu::always_inline]] inline double Scanner::number() {
  const char* const start = at_;
  const char* const first = start + (*start == '-' ? 1 : 0);
  if (!is_digit(*first)) return named_number();
  const char* p = first;
  std::uint64_t digits = 0;
  if (*p == '0') {
    ++p;
  } else {
    for (; is_digit(*p); ++p) digits = digits * 10 + static_cast<unsigned>(*p - '0');
  }
  std::ptrdiff_t decimals = 0;
  if (*p == '.' && is_digit(p[1])) {
    const char* const fraction = ++p;
    for (; is_digit(*p); ++p) digits = digits * 10 + static_cast<unsigned>(*p - '0');
    decimals = p - fraction;
  }
  at_ = p;
  if (*p == 'e' || *p == 'E' || p - first > 19) return long_number(start);
  decimals_ = static_cast<int>(decimals);
  const double magnitude = static_cast<double>(digits) / kPowers[static_cast<std::size_t>(decimals)];
  return first == start ? magnitude : -magnitude;
}

/// The text of a valid string's inside, as UTF-8.
std::string unescape(std::string_view inside);

/// A valid value for people: a string's text, and any other value as it is spelled.
std::string text_of(std::string_view value);

/// "a list", "null" and so on, for a value that starts with `first`.
std::string_view kind_of(char first);

// For a text that is held whole.

class Members;

/// A value in a valid text, or one that is absent. It is scanned again when it is entered, so a file costs no
/// memory beyond its text.
struct Node {
  std::string_view raw;      ///< Empty when absent.
  std::uint64_t offset = 0;  ///< Of `raw`.

  bool is_list() const { return raw.starts_with('['); }
  bool is_object() const { return raw.starts_with('{'); }
  bool is_string() const { return raw.starts_with('"'); }
  bool is_null() const { return raw.empty() || raw == "null"; }  ///< Or absent.
  Span span() const { return {offset, raw.size()}; }
  std::string_view kind() const { return raw.empty() ? "absent" : kind_of(raw[0]); }

  std::string text() const { return text_of(raw); }
  /// As Scanner::value() gives it.
  Value number() const;
  /// None, unless it is a list.
  std::vector<Node> items() const;
  /// None, unless it is an object.
  Members members() const;
};

class Members {
 public:
  /// The last of that name, as in Python.
  Node operator[](std::string_view name) const;
  const std::vector<std::pair<std::string, Node>>& all() const { return all_; }

 private:
  friend struct Node;
  std::vector<std::pair<std::string, Node>> all_;
};

struct Document {
  Node root;          ///< Absent after a fault.
  std::string fault;  ///< Why Python refuses it.
  std::size_t fault_offset = 0;
};

/// The nodes point into `text`. Throws Error, naming `path`, when it nests too deeply.
Document parse(const std::string& text, const std::string& path);

// Changes that keep a text valid, and laid out as it was.

/// How `value` is written, whose own spelling is `own`: that may have stood in quotes, where more is allowed.
std::string spelling(const Value& value, const std::string& own);

/// `text`, which is UTF-8, as a string. In the place of a spelling `like` that is all ASCII, so is this.
std::string string_of(std::string_view text, std::string_view like = {});

/// Removes items of lists or members of objects, with their commas. `at` gives a byte of the text, and NUL
/// outside it.
std::vector<Splice> remove(const std::function<char(std::uint64_t)>& at, std::vector<Span> entries);

/// Appends a member to a valid object that has some.
Splice add_member(const Node& object, std::string_view name, std::string_view value);

}  // namespace dsvalidate::json
