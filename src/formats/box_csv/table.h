#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "syntax/csv.h"
#include "syntax/text_file.h"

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
  std::uint64_t line = 0;
  bool open_images = false;  ///< It has ImageID and LabelName, and so its corners are fractions.
  bool titled = false;       ///< There is text above it.

  bool has(Column column) const { return cell_of[column].has_value(); }
  bool has_size() const { return has(kWidth) && has(kHeight); }
  bool has_box() const { return has(kXmin) && has(kYmin) && has(kXmax) && has(kYmax); }
};

/// The row as a header, if it names the image and at least three of the four corners.
std::optional<Header> header_from(const CsvRow& row);

/// Reads up to and including the header, which must be among the first rows.
std::optional<Header> find_header(CsvReader& reader);

CsvDialect dialect_of(std::string_view text);

/// A CsvCell in a quarter of the room. A file within limits::kTextFileBytes needs no more, even decoded.
struct Cell {
  std::uint32_t offset = 0;
  std::uint32_t length : 31 = 0;
  std::uint32_t quoted : 1 = 0;
};

struct Row {
  std::array<Cell, kColumns> cells;
  Cell folder;
  std::uint32_t offset = 0;
  std::uint32_t length : 31 = 0;
  std::uint32_t rotated : 1 = 0;
  std::uint32_t line = 0;
  std::uint32_t next = 0;  ///< The same image's next row; 0 for none.
};

/// One image's rows, or one row that cannot be read.
struct Group {
  /// What is wrong with the row.
  enum class Fault : std::uint8_t {
    none,
    quote,
    too_few_cells,
    too_many_cells,
    repeated_header,
    other_header,
    no_filename
  };

  std::uint32_t first = 0;
  std::uint32_t last = 0;
  std::uint32_t bytes = 0;
  Fault fault = Fault::none;
  std::uint32_t rows = 1;
};

/// A whole file, with its rows gathered by image. The numbers are not parsed yet.
struct Table {
  const TextFile& file;
  CsvDialect dialect;
  std::optional<Header> header;
  std::vector<Row> rows;         ///< In the file's order, without blank ones.
  std::vector<Group> groups;     ///< In the order of their first rows.
  std::uint64_t aside_line = 0;  ///< The first row of units or totals, which are not among the rows.

  CsvCell cell(const Cell& at) const;
  CsvCell cell(const Row& row, Column column) const { return cell(row.cells[column]); }
  /// Missing where the table has no such column.
  Value number(const Row& row, Column column) const;
  /// The row that starts at `offset`.
  const Row& row_at(std::uint64_t offset) const;
  /// The same image's next row, or null.
  const Row* after(const Row& row) const { return row.next == 0 ? nullptr : &rows[row.next]; }
};

Table read_table(const TextFile& file, const std::string& path, unsigned jobs);

}  // namespace dsvalidate::box_csv
