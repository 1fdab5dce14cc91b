#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "model/value.h"
#include "syntax/csv.h"

/// What the columns and the rows of a table mean.
namespace dsvalidate::box_csv {

/// The corners come in the order of a Box.
enum Column : std::size_t { kFilename, kWidth, kHeight, kClass, kXmin, kYmin, kXmax, kYmax, kColumns };

inline constexpr std::array<std::string_view, kColumns> kColumnNames{"filename", "width", "height", "class",
                                                                     "xmin",     "ymin",  "xmax",   "ymax"};

struct Header {
  std::array<std::optional<std::size_t>, kColumns> cell_of;
  /// The cells that tell apart the images of one name: a video's frame, a photo's folder.
  std::vector<std::size_t> qualifiers;
  std::optional<std::size_t> folder;
  std::optional<std::size_t> angle;
  std::size_t cells = 0;
  std::size_t least_cells = 0;  ///< Up to the last of `cell_of`.
  std::size_t used_cells = 0;   ///< Up to the last of those, the qualifiers and the angle.
  std::uint64_t line = 0;
  Span span;
  bool open_images = false;  ///< It has ImageID and LabelName, and so its corners are fractions.
  bool titled = false;       ///< There is text above it.

  bool has(Column column) const { return cell_of[column].has_value(); }
  bool has_size() const { return has(kWidth) && has(kHeight); }
  bool has_box() const { return has(kXmin) && has(kYmin) && has(kXmax) && has(kYmax); }
};

/// Reads up to and including the header, which must be among the first rows.
std::optional<Header> find_header(CsvReader& reader);

CsvDialect dialect_of(std::string_view text);

/// What a row under the header is. From `quote` on, it cannot be read.
enum class RowKind : std::uint8_t {
  box,
  blank,
  aside,  ///< Units or totals.
  quote,
  too_few_cells,
  too_many_cells,
  repeated_header,
  other_header,
  no_filename
};

/// How the rows of one file are read.
struct Table {
  CsvDialect dialect;
  Header header;

  /// `first` is for a row with only blank ones and asides between it and the header.
  RowKind kind_of(const CsvRow& row, bool first = false) const;

  /// An empty one, where the header or the row has none.
  static const CsvCell& cell_at(const CsvRow& row, const std::optional<std::size_t>& index) {
    static constexpr CsvCell kAbsent;
    return index && *index < row.cells.size() ? row.cells[*index] : kAbsent;
  }
  const CsvCell& cell(const CsvRow& row, Column column) const { return cell_at(row, header.cell_of[column]); }
  Value number(const CsvCell& cell) const { return parse_value(cell.raw, cell.offset, dialect.decimal_mark); }
  Value number(const CsvRow& row, Column column) const { return number(cell(row, column)); }
};

/// With the quotes around it, if it has any.
Span with_quotes(const CsvCell& cell);

}  // namespace dsvalidate::box_csv
