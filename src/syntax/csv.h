#pragma once

#include <cstdint>
#include <functional>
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
  std::string error;       ///< A quote that never closes, say. The row then ends with its first line.

  /// Whether every cell is empty or white space.
  bool blank() const;
};

/// Walks the rows of decoded text without copying it. Lines end in LF, CRLF or CR. Excel's "sep=" line is
/// passed over; blank rows are not. A row past limits::kLineBytes is an Error that names `path`.
class CsvReader {
 public:
  CsvReader(std::string_view text, CsvDialect dialect, std::string path);

  /// Reuses `row`'s memory. False at the end.
  bool next(CsvRow& row);
  bool at_end() const { return position_ == end_; }
  /// Hands the rows that start in the next `bytes` over to another reader, which may run on another thread.
  CsvReader split_off(std::size_t bytes);

 private:
  std::string_view text_;
  CsvDialect dialect_;
  std::string path_;
  std::size_t position_ = 0;
  std::size_t end_ = text_.size();  ///< No row starts here or later.
  std::uint64_t line_ = 1;
};

/// Whether a number with a comma may as well be a whole one with its thousands marked, as "1,024" may.
bool may_be_thousands(std::string_view number);

/// `text`, in quotes if it needs them.
std::string as_cell(std::string_view text, const CsvDialect& dialect);

/// The separator is the first under which the format finds its header, and else the comma. The decimal mark
/// is the one that the numbers have.
CsvDialect csv_dialect(std::string_view text, const std::function<bool(CsvReader&)>& finds_header);

}  // namespace dsvalidate
