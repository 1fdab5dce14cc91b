#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "model/value.h"

namespace dsvalidate {

/// Why a row with too many cells is not dropped: all its labels are still there.
inline constexpr std::string_view kRowNeedsQuotes =
    "the row has too many cells, and may only need quotes, or points for its decimal commas";

struct CsvDialect {
  char separator = ',';     ///< Or ';', a tab or '|'.
  char decimal_mark = '.';  ///< Or ','.
};

struct CsvCell {
  std::string_view raw;      ///< Inside any quotes, with doubled quotes still doubled.
  std::uint64_t offset = 0;  ///< Of `raw`.
  bool quoted = false;

  std::string text() const;
  Span span() const { return {offset, raw.size()}; }
};

struct CsvRow {
  std::vector<CsvCell> cells;
  std::uint64_t line = 0;  ///< Where it starts, from 1.
  Span span;               ///< With its line end.
  std::string_view text;   ///< That of `span`.
  std::string error;       ///< A quote that never closes, say. The row then ends with its first line.

  /// Whether every cell is empty or white space.
  bool blank() const;
};

/// Where a row starts.
struct CsvPlace {
  std::uint64_t offset = 0;
  std::uint64_t line = 1;
};

/// Walks the rows of decoded text without copying it. Lines end in LF, CRLF or CR. Excel's "sep=" line is
/// passed over; blank rows are not. A row past limits::kLineBytes is an Error that names `path`, and a quote
/// that does not close within as many bytes never does.
class CsvReader {
 public:
  /// Gives `count` bytes of a text, or all that is left of it. They need last only until the next call.
  using Fetch = std::function<std::string_view(std::uint64_t offset, std::size_t count)>;
  static constexpr std::size_t kAllCells = std::numeric_limits<std::size_t>::max();

  CsvReader(std::string_view text, CsvDialect dialect, std::string path);
  /// Fetches `piece` bytes at a time, and more for a longer row. A row's views then end with the next row.
  CsvReader(Fetch fetch, std::size_t piece, CsvPlace start, CsvDialect dialect, std::string path);

  /// Goes on with other rows, which stand at `start` of the whole text.
  void move_to(std::string_view rows, CsvPlace start);
  /// Reuses `row`'s memory. False at the end. Cells past the first `wanted` may be left out.
  bool next(CsvRow& row, std::size_t wanted = kAllCells);
  /// That of the next row.
  CsvPlace place() const { return {origin_ + position_, line_}; }

 private:
  void fetch_more();
  void skip_separator_line();
  bool is_cut_off(std::size_t needed) const;
  std::size_t split_plain(CsvRow& row, std::size_t wanted) const;
  std::size_t split_any(CsvRow& row) const;
  std::size_t add_quoted(std::size_t start, std::size_t opening, CsvRow& row) const;

  std::string_view text_;
  CsvDialect dialect_;
  std::string path_;
  Fetch fetch_;
  std::size_t piece_ = 0;
  bool more_ = false;         ///< There may be text after `text_`.
  std::uint64_t origin_ = 0;  ///< Where `text_` starts.
  std::size_t position_ = 0;
  std::uint64_t line_ = 1;
};

/// Whether a number with a comma may as well be a whole one with its thousands marked, as "1,024" may.
bool may_be_thousands(std::string_view number);

/// `text`, in quotes if it needs them.
std::string as_cell(std::string_view text, const CsvDialect& dialect);

/// How much of a text csv_dialect() looks at. It is too little to pass any limit.
inline constexpr std::size_t kCsvHeadBytes = (1 << 20) - 1;

/// The separator is the first under which the format finds its header, and else the comma. The decimal mark
/// is the one that the numbers have.
CsvDialect csv_dialect(std::string_view text, const std::function<bool(CsvReader&)>& finds_header);

}  // namespace dsvalidate
