#include "syntax/csv.h"

#include <fmt/core.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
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
static_assert(kCsvHeadBytes < kMostCells);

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

using Sixteen = signed char __attribute__((vector_size(16)));

/// A bit for each byte that a comparison has set.
std::uint64_t bits_of(Sixteen matches) {
#ifdef __SSE2__
  return static_cast<std::uint64_t>(_mm_movemask_epi8(std::bit_cast<__m128i>(matches)));
#else
  const auto gather = [](std::uint64_t half) {
    return (half & 0x8040201008040201U) * 0x0101010101010101U >> 56;
  };
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2> >(matches);
  return gather(halves[0]) | gather(halves[1]) << 8;
#endif
}

/// A bit for each of kMarked bytes.
struct Marks {
  std::uint64_t separators = 0;
  std::uint64_t stops = 0;  ///< Line ends and quotes.
};
constexpr std::size_t kMarked = 64;

Marks marks_of(std::string_view text, char separator) {
  std::array<char, kMarked> padded;
  const char* bytes = text.data();
  if (text.size() < kMarked) {
    padded = {};
    text.copy(padded.data(), kMarked);
    bytes = padded.data();
  }
  Marks marks;
#pragma GCC unroll 4
  for (std::size_t at = 0; at < kMarked; at += sizeof(Sixteen)) {
    Sixteen some;
    std::memcpy(&some, bytes + at, sizeof some);
    marks.separators |= bits_of(some == static_cast<signed char>(separator)) << at;
    marks.stops |= bits_of((some == '\n') | (some == '\r') | (some == '"')) << at;
  }
  return marks;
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
  const std::string_view head = text.substr(0, kCsvHeadBytes);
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
  skip_separator_line();
}

CsvReader::CsvReader(Fetch fetch, std::size_t piece, CsvPlace start, CsvDialect dialect, std::string path)
    : dialect_(dialect),
      path_(std::move(path)),
      fetch_(std::move(fetch)),
      piece_(start.offset == 0 ? std::max(piece, kCsvHeadBytes) : piece),
      origin_(start.offset),
      line_(start.line) {
  fetch_more();
  skip_separator_line();
}

void CsvReader::move_to(std::string_view rows, CsvPlace start) {
  text_ = rows;
  more_ = false;
  origin_ = start.offset;
  position_ = 0;
  line_ = start.line;
  skip_separator_line();
}

void CsvReader::skip_separator_line() {
  if (origin_ > 0 || !starts_with_separator_line(text_)) return;
  position_ = after_line_end(text_, line_end(text_, 0));
  ++line_;
}

void CsvReader::fetch_more() {
  const std::size_t count = std::max(piece_, 2 * (text_.size() - position_) + 1);
  origin_ += std::exchange(position_, 0);
  text_ = fetch_(origin_, count);
  more_ = text_.size() == count;
}

/// Whether the row must be read again with more text, to see the byte at `needed`. No row within the limit
/// takes more than its own bytes and a search for a quote.
bool CsvReader::is_cut_off(std::size_t needed) const {
  return more_ && needed >= text_.size() && text_.size() - position_ < 2 * limits::kLineBytes + kMarked;
}

/// Nearly every row is short and has no quote. Returns where such a row's last cell ends, else kNone.
std::size_t CsvReader::split_plain(CsvRow& row, std::size_t wanted) const {
  const std::string_view text = text_.substr(position_, kMostCells - 1);
  const std::uint64_t origin = origin_ + position_;
  // The cells of the row before are written over, which spares checking for room in all but one place.
  CsvCell* cell = row.cells.data();
  const CsvCell* room = cell + row.cells.size();
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size(); at += kMarked) {
    const auto [separators, stops] = marks_of({text.data() + at, text.size() - at}, dialect_.separator);
    const std::uint64_t stop = stops & (~stops + 1);
    for (std::uint64_t ends = (separators & (stop - 1)) | stop; ends != 0 && wanted > 0;
         ends &= ends - 1, --wanted) {
      const std::size_t end = at + static_cast<std::size_t>(std::countr_zero(ends));
      if (cell == room) {
        cell = &row.cells.emplace_back();
        room = cell + 1;
      }
      cell->raw = {text.data() + start, end - start};
      cell->offset = origin + start;
      cell->quoted = false;
      ++cell;
      start = end + 1;
    }
    if (stop == 0) continue;
    const std::size_t end = at + static_cast<std::size_t>(std::countr_zero(stop));
    if (text[end] == '"' || is_cut_off(position_ + end + 1)) break;
    row.cells.resize(static_cast<std::size_t>(cell - row.cells.data()));
    return position_ + end;
  }
  return kNone;
}

/// Adds the cell that starts at `start` and has a quote at `opening`. Returns where it ends, or kNone if it
/// is cut off.
std::size_t CsvReader::add_quoted(std::size_t start, std::size_t opening, CsvRow& row) const {
  const std::size_t farthest = opening + limits::kLineBytes;
  const std::size_t closing = closing_quote(text_.substr(0, farthest + 2), opening);
  std::size_t end = kNone;
  if (closing <= farthest) {
    const std::string_view inside = text_.substr(opening + 1, closing - opening - 1);
    end = cell_end(text_, closing, dialect_.separator);
    if (is_cut_off(end)) return kNone;
    if (after_spaces(text_, closing + 1) == end) {
      row.cells.push_back({.raw = inside, .offset = origin_ + opening + 1, .quoted = true});
      return end;
    }
    // Text follows the quote. On one line that is a name such as `"big" dog`; else a stray quote has met the
    // opening one of a later row.
    if (std::ranges::any_of(inside, is_line_end)) end = kNone;
  } else if (is_cut_off(farthest + 1)) {
    return kNone;
  }
  if (end == kNone) {
    row.error = fmt::format("the quote that opens cell {} never closes", row.cells.size() + 1);
    end = line_end(text_, opening);
  }
  row.cells.push_back({.raw = text_.substr(start, end - start), .offset = origin_ + start});
  return end;
}

/// Returns where the row's last cell ends, or kNone if it is cut off.
std::size_t CsvReader::split_any(CsvRow& row) const {
  row.cells.clear();
  row.error.clear();
  for (std::size_t start = position_;;) {
    const std::size_t first = after_spaces(text_, start);
    std::size_t end = 0;
    if (first < text_.size() && text_[first] == '"') {
      end = add_quoted(start, first, row);
      if (end == kNone) return kNone;
    } else {
      end = cell_end(text_, first, dialect_.separator);
      CsvCell& cell = row.cells.emplace_back();
      cell.raw = text_.substr(start, end - start);
      cell.offset = origin_ + start;
    }
    if (end - position_ > limits::kLineBytes || row.cells.size() > kMostCells) {
      throw Error(fmt::format("{}:{}: the row is past the limit of {} MiB or {}", path_, line_,
                              limits::kLineBytes >> 20, counted(kMostCells, "cell")));
    }
    // One byte further tells CR from CRLF.
    if (is_cut_off(end + 1)) return kNone;
    if (end == text_.size() || is_line_end(text_[end])) return end;
    start = end + 1;
  }
}

bool CsvReader::next(CsvRow& row, std::size_t wanted) {
  if (position_ == text_.size() && more_) fetch_more();
  if (position_ == text_.size()) return false;
  row.line = line_;
  row.error.clear();
  std::size_t end = split_plain(row, wanted);
  if (end == kNone) {
    while ((end = split_any(row)) == kNone) fetch_more();
    line_ += line_at(text_.substr(position_, end - position_), kNone) - 1;
  }
  end = after_line_end(text_, end);
  row.span = {origin_ + position_, end - position_};
  row.text = text_.substr(position_, end - position_);
  position_ = end;
  ++line_;
  return true;
}

}  // namespace dsvalidate
