#include "formats/yolo/fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"

namespace dsvalidate::yolo {
namespace {

using namespace std::string_view_literals;

constexpr unsigned kShortestRow = 5;

/// Beside LF and CR, what str.splitlines() breaks at.
constexpr std::array kRareLineEnds{"\v"sv,   "\f"sv,     "\x1C"sv,   "\x1D"sv,
                                   "\x1E"sv, "\u0085"sv, "\u2028"sv, "\u2029"sv};
/// Beside space and tab, what str.split() breaks a line at.
constexpr std::array kRareSpaces{"\x1F"sv,   "\u00A0"sv, "\u1680"sv, "\u2000"sv, "\u2001"sv, "\u2002"sv,
                                 "\u2003"sv, "\u2004"sv, "\u2005"sv, "\u2006"sv, "\u2007"sv, "\u2008"sv,
                                 "\u2009"sv, "\u200A"sv, "\u202F"sv, "\u205F"sv, "\u3000"sv};
/// The byte-order marks of files that were joined, a zero-width space, and DOS's end of file.
constexpr std::array kInvisibles{"\uFEFF"sv, "\u200B"sv, "\x1A"sv};
constexpr std::array kWrittenLineEnds{"\\r\\n"sv, "\\n"sv};
constexpr std::string_view kMarks = ";|\"'[]()";

/// The length of the one of `words` that `text` starts with, or 0.
std::size_t leading(std::string_view text, std::span<const std::string_view> words) {
  const auto found =
      std::ranges::find_if(words, [&](std::string_view word) { return text.starts_with(word); });
  return found == words.end() ? 0 : found->size();
}

bool is_printable(char c) { return c >= ' ' && c <= '~'; }

/// How many bytes at `at` stand between fields.
std::size_t gap_at(std::string_view text, std::size_t at, Spelling spelling) {
  const char c = text[at];
  if (c == ' ' || c == '\t') return 1;
  if (is_printable(c)) {
    if (spelling == Spelling::plain) return 0;
    return kMarks.find(c) != std::string_view::npos || (c == ',' && spelling == Spelling::commas) ? 1 : 0;
  }
  const std::size_t space = leading(text.substr(at), kRareSpaces);
  return space > 0 || spelling == Spelling::plain ? space : leading(text.substr(at), kInvisibles);
}

bool is_white(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t gap = gap_at(text, at, Spelling::plain);
    if (gap == 0) return false;
    at += gap;
  }
  return true;
}

/// A spreadsheet's word for an error, such as #N/A, stands for a field and starts no comment.
std::string_view without_comment(std::string_view row) {
  const std::size_t at = row.find('#');
  if (at == std::string_view::npos || (at > 0 && !ascii::is_space(row[at - 1]))) return row;
  const bool shouts = at + 1 < row.size() && row[at + 1] >= 'A' && row[at + 1] <= 'Z';
  return shouts ? row : row.substr(0, at);
}

[[gnu::flatten]] void split_into(std::string_view text, std::uint64_t offset, Spelling spelling,
                                 std::vector<Value>& values) {
  values.clear();
  for (std::size_t at = 0; at < text.size();) {
    if (const std::size_t gap = gap_at(text, at, spelling); gap > 0) {
      at += gap;
      continue;
    }
    const std::size_t start = at;
    while (at < text.size() &&
           (ascii::is_digit(text[at]) || text[at] == '.' || gap_at(text, at, spelling) == 0))
      ++at;
    values.push_back(parse_value(text.substr(start, at - start), offset + start,
                                 spelling == Spelling::decimal_commas ? ',' : '.'));
  }
}

/// Whether the commas of a row might have meant something else, so that spelling it anew would be a guess.
bool is_ambiguous(std::string_view row, Spelling spelling, std::span<const Value> values) {
  if (spelling == Spelling::decimal_commas) {
    const auto has_thousands = [](const Value& value) { return value.decimals == 3 && value.number >= 1; };
    return std::ranges::any_of(values, has_thousands) &&
           std::ranges::any_of(values, [](const Value& value) { return value.number >= 10; });
  }
  if (spelling != Spelling::commas) return false;
  const auto has_point = [](const Value& value) { return value.decimals > 0; };
  if (std::ranges::all_of(values.subspan(1), has_point)) return false;
  // "0 0,5 0.25 0.1" is a short row, and "0,0,5,0,5,0,1,0,1" has commas of both kinds.
  return std::cmp_less(std::ranges::count(row, ',') + 2, values.size()) ||
         (values.size() > kShortestRow && std::ranges::none_of(values, has_point));
}

}  // namespace

bool next_row(std::string_view text, TextLine& row) {
  const std::size_t start = row.span.end();
  if (start >= text.size()) return false;
  if (start == 0 || text[start - 1] == '\n' || text[start - 1] == '\r') ++row.number;
  std::size_t end = start;
  std::size_t rare = 0;
  for (; end < text.size(); ++end) {
    const char c = text[end];
    if ((c >= ' ' && c <= '9') || (is_printable(c) && c != '\\')) continue;
    if (c == '\n' || c == '\r') break;
    rare = c == '\\' ? leading(text.substr(end), kWrittenLineEnds) : leading(text.substr(end), kRareLineEnds);
    if (rare > 0) break;
  }
  row.text = text.substr(start, end - start);
  end += rare;
  if (text.substr(end).starts_with('\r')) ++end;
  if (text.substr(end).starts_with('\n')) ++end;
  row.span = {start, end - start};
  return true;
}

Spelling read_fields(const TextLine& row, std::vector<Value>& values) {
  const std::string_view text = without_comment(row.text);
  split_into(text, row.span.offset, Spelling::plain, values);
  if (std::ranges::all_of(values, [](const Value& value) { return value.present(); })) return Spelling::plain;
  for (const Spelling spelling : {Spelling::marks, Spelling::decimal_commas, Spelling::commas}) {
    // "0, 1, 1" also parses with decimal commas, but no number ends in one.
    if (spelling == Spelling::decimal_commas && text.find(", ") != std::string_view::npos) continue;
    split_into(text, row.span.offset, spelling, values);
    if (values.empty()) return spelling;
    // The class may be a name.
    if (values.size() >= kShortestRow && (values[0].present() || ascii::is_letter(text[0])) &&
        std::all_of(values.begin() + 1, values.end(), [](const Value& value) { return value.present(); }))
      return spelling;
  }
  split_into(text, row.span.offset, Spelling::plain, values);
  return Spelling::plain;
}

bool RowScanner::next() {
  while (next_row(text_, row_)) {
    require_short(row_, path_);
    const Spelling spelling = read_fields(row_, values_);
    if (values_.empty() && is_white(row_.text)) {
      // Trainers strip the file's ends, and pass over a line only if it is empty.
      if (started_ && !row_.text.empty()) blanks_.push_back(row_);
      mend_line_end();
      continue;
    }
    for (const TextLine& blank : blanks_) mend("a line of only white space", blank, blank.span, "");
    blanks_.clear();
    const bool title = !std::exchange(started_, true) && is_title();
    if (title || values_.empty()) {
      const bool comment = without_comment(row_.text) != row_.text;
      mend(comment ? "a comment" : title ? "a title" : "a row without fields", row_, row_.span, "");
      continue;
    }
    if (spelling != Spelling::plain || row_.text.find('#') != std::string_view::npos) mend_fields(spelling);
    mend_line_end();
    return true;
  }
  return false;
}

bool RowScanner::is_title() const {
  return std::ranges::none_of(values_, &Value::present) && !holds_numbers(row_.text, 1) &&
         holds_numbers(text_.substr(row_.span.end()), kShortestRow);
}

void RowScanner::mend_fields(Spelling spelling) {
  ambiguous_ = ambiguous_ || is_ambiguous(row_.text, spelling, values_);
  std::uint64_t done = row_.span.offset;
  for (const Value& value : values_) {
    mend_gap(done, value.offset, done == row_.span.offset ? "" : " ");
    done = value.span().end();
    const std::size_t comma = text_.substr(value.offset, value.length).find(',');
    if (spelling == Spelling::decimal_commas && comma != std::string_view::npos)
      mend("decimal commas", row_, {value.offset + comma, 1}, ".");
  }
  mend_gap(done, row_.span.offset + row_.text.size(), "");
}

void RowScanner::mend_gap(std::uint64_t from, std::uint64_t to, std::string_view replacement) {
  const std::string_view gap = text_.substr(from, to - from);
  if (is_white(gap)) return;
  const auto has = [&](std::string_view any) { return gap.find_first_of(any) != std::string_view::npos; };
  const std::string_view cause = has("#")      ? "a comment"
                                 : has("\"'")  ? "numbers in quotes"
                                 : has("[]()") ? "brackets"
                                 : has(",")    ? "commas for spaces"
                                 : has(";|")   ? "semicolons or bars for spaces"
                                               : "an invisible character";
  mend(cause, row_, {from, to - from}, replacement);
}

void RowScanner::mend_line_end() {
  const std::uint64_t end = row_.span.offset + row_.text.size();
  const std::size_t written = leading(text_.substr(end, row_.span.end() - end), kWrittenLineEnds);
  if (written > 0)
    mend("the two characters \\n for a line end", row_, {end, written},
         end + written < row_.span.end() ? "" : "\n");
}

void RowScanner::mend(std::string_view cause, const TextLine& row, Span span, std::string_view replacement) {
  Mend change{.span = span, .text = std::string(replacement)};
  if (first_line_ == 0) first_line_ = row.number;
  if (std::exchange(last_row_, row.span.end()) != row.span.end()) ++rows_mended_;
  // The user is shown the first change of each kind.
  if (std::ranges::find(causes_, cause) == causes_.end()) {
    causes_.emplace_back(cause);
    change.field = kSpellingField;
    change.before = text_.substr(span.offset, span.length);
  }
  mends_.push_back(std::move(change));
}

std::optional<Problem> RowScanner::finish() {
  if (mends_.empty()) return std::nullopt;
  Problem problem{
      .rule = "text-syntax",
      .message = fmt::format("the file has {}, which YOLO trainers cannot read", join(causes_, " and ")),
      .line = first_line_,
      .cases = rows_mended_};
  if (ambiguous_) {
    problem.message += "; a comma may be read in two ways, so write the numbers again";
  } else {
    problem.repair = Repair::fix_text;
    problem.mends = std::move(mends_);
  }
  return problem;
}

}  // namespace dsvalidate::yolo
