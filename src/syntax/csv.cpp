#include "syntax/csv.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "base/text.h"
#include "dsvalidate/error.h"
#include "syntax/text_file.h"

namespace dsvalidate {
namespace {

constexpr std::string_view kSeparators = ",;\t|";
constexpr std::size_t kNone = std::string_view::npos;
/// A cell takes 32 bytes of memory, so the limit on a row's bytes is not enough.
constexpr std::size_t kMostCells = limits::kLineBytes / 16;

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// The first separator or line end from `at`, or the end of the text.
std::size_t cell_end(std::string_view text, std::size_t at, char separator) {
  while (at < text.size() && text[at] != separator && !is_line_end(text[at])) ++at;
  return at;
}

std::size_t line_end(std::string_view text, std::size_t at) { return cell_end(text, at, '\n'); }

std::size_t after_line_end(std::string_view text, std::size_t at) {
  return std::min(at + (text.substr(at).starts_with("\r\n") ? 2 : 1), text.size());
}

std::size_t after_spaces(std::string_view text, std::size_t at) {
  while (at < text.size() && text[at] == ' ') ++at;
  return at;
}

std::size_t closing_quote(std::string_view text, std::size_t opening) {
  std::size_t at = text.find('"', opening + 1);
  while (at != kNone && at + 1 < text.size() && text[at + 1] == '"') at = text.find('"', at + 2);
  return at;
}

/// Adds the cell that starts at `start` and has a quote at `opening`. Returns where it ends.
std::size_t read_quoted(std::string_view text, std::size_t start, std::size_t opening, char separator,
                        CsvRow& row) {
  const std::size_t closing = closing_quote(text, opening);
  std::size_t end = kNone;
  if (closing != kNone) {
    const std::string_view inside = text.substr(opening + 1, closing - opening - 1);
    end = cell_end(text, closing, separator);
    if (after_spaces(text, closing + 1) == end) {
      row.cells.push_back({.raw = inside, .offset = opening + 1, .quoted = true});
      return end;
    }
    // Text follows the quote. On one line that is a name such as `"big" dog`; else a stray quote has met the
    // opening one of a later row.
    if (std::ranges::any_of(inside, is_line_end)) end = kNone;
  }
  if (end == kNone) {
    row.error = fmt::format("the quote that opens cell {} never closes", row.cells.size() + 1);
    end = line_end(text, opening);
  }
  row.cells.push_back({.raw = text.substr(start, end - start), .offset = start});
  return end;
}

/// Excel's first line, "sep=;". A spreadsheet that saves it again quotes or pads it.
bool starts_with_separator_line(std::string_view text) {
  if (text.starts_with('"')) text.remove_prefix(1);
  if (text.size() < 5 || !equal_ignoring_case(text.substr(0, 4), "sep=")) return false;
  return std::ranges::all_of(text.substr(4, line_end(text, 5) - 4),
                             [](char c) { return kSeparators.find(c) != kNone || c == '"' || c == ' '; });
}

bool is_number_with(std::string_view cell, char mark) {
  return cell.find(mark) != kNone && parse_value(cell, 0, mark).present();
}

/// The mark that most fractions have. The first rows may hold only whole numbers, so this reads on.
char decimal_mark_of(std::string_view text, char separator) {
  constexpr int kEnough = 200;
  if (text.find(separator == ',' ? '"' : ',') == kNone) return '.';
  CsvReader reader(text, {.separator = separator}, {});
  CsvRow row;
  int commas = 0;
  int points = 0;
  bool certain = separator != ',';
  while (commas + points < kEnough && reader.next(row)) {
    for (const CsvCell& cell : row.cells) {
      if (is_number_with(cell.raw, '.')) {
        ++points;
      } else if (is_number_with(cell.raw, ',')) {
        ++commas;
        certain = certain || !may_be_thousands(cell.raw);
      }
    }
  }
  return certain && commas > points ? ',' : '.';
}

}  // namespace

bool may_be_thousands(std::string_view number) {
  number = trim(number);
  if (number.starts_with('-')) number.remove_prefix(1);
  const std::size_t comma = number.find(',');
  return comma >= 1 && comma <= 3 && number.size() == comma + 4 && number[0] != '0' &&
         std::ranges::all_of(number.substr(comma + 1), ascii::is_digit);
}

std::string as_cell(std::string_view text, const CsvDialect& dialect) {
  if (text.find_first_of(std::string{dialect.separator, '"', '\r', '\n'}) == std::string_view::npos) {
    return std::string(text);
  }
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

CsvDialect csv_dialect(std::string_view text, const std::function<bool(CsvReader&)>& finds_header) {
  // Too short to pass any limit.
  const std::string_view head = text.substr(0, kMostCells - 1);
  for (const char separator : kSeparators) {
    CsvReader reader(head, {.separator = separator}, {});
    if (finds_header(reader)) return {separator, decimal_mark_of(head, separator)};
  }
  return {};
}

std::string CsvCell::text() const {
  if (!quoted || raw.find('"') == kNone) return std::string(raw);
  std::string result;
  for (std::size_t at = 0; at < raw.size(); at += raw[at] == '"' ? 2 : 1) result += raw[at];
  return result;
}

bool CsvRow::blank() const {
  return std::ranges::all_of(cells, [](const CsvCell& cell) { return trim(cell.raw).empty(); });
}

CsvReader::CsvReader(std::string_view text, CsvDialect dialect, std::string path)
    : text_(text), dialect_(dialect), path_(std::move(path)) {
  if (starts_with_separator_line(text_)) {
    position_ = after_line_end(text_, line_end(text_, 0));
    ++line_;
  }
}

bool CsvReader::next(CsvRow& row) {
  if (at_end()) return false;
  row.cells.clear();
  row.error.clear();
  row.line = line_;
  std::size_t end = 0;
  for (std::size_t start = position_;; start = end + 1) {
    const std::size_t first = after_spaces(text_, start);
    if (first < text_.size() && text_[first] == '"') {
      end = read_quoted(text_, start, first, dialect_.separator, row);
      line_ += line_at(row.cells.back().raw, kNone) - 1;
    } else {
      end = cell_end(text_, first, dialect_.separator);
      CsvCell& cell = row.cells.emplace_back();
      cell.raw = text_.substr(start, end - start);
      cell.offset = start;
    }
    if (end - position_ > limits::kLineBytes || row.cells.size() > kMostCells) {
      throw Error(fmt::format("{}:{}: the row is past the limit of {} MiB or {}", path_, row.line,
                              limits::kLineBytes >> 20, counted(kMostCells, "cell")));
    }
    if (end == text_.size() || is_line_end(text_[end])) break;
  }
  end = after_line_end(text_, end);
  row.span = {position_, end - position_};
  position_ = end;
  ++line_;
  return true;
}

CsvReader CsvReader::split_off(std::size_t bytes) {
  CsvReader front = *this;
  const std::size_t end =
      std::min(after_line_end(text_, line_end(text_, std::min(position_ + bytes, end_))), end_);
  const std::string_view lines = text_.substr(position_, end - position_);
  if (lines.find('"') == kNone) {
    line_ += line_at(lines, kNone) - 1;
    position_ = end;
  }
  // A line end may lie inside quotes, which only reading the rows can tell.
  for (CsvRow row; position_ < end;) next(row);
  front.end_ = position_;
  return front;
}

}  // namespace dsvalidate
