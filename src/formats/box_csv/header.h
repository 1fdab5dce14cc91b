#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/csv.h"

namespace dsvalidate::box_csv {

/// The corners come in the order of a Box.
enum Column : std::size_t { kFilename, kWidth, kHeight, kClass, kXmin, kYmin, kXmax, kYmax, kColumns };

inline constexpr std::array<std::string_view, kColumns> kColumnNames{"filename", "width", "height", "class",
                                                                     "xmin",     "ymin",  "xmax",   "ymax"};

struct Header {
  std::array<std::optional<std::size_t>, kColumns> cell_of;
  std::size_t cells = 0;
  std::uint64_t line = 0;
  bool titled = false;   ///< There is text above it.
  bool renamed = false;  ///< A column is not spelled as in kColumnNames.

  bool has(Column column) const { return cell_of[column].has_value(); }
  bool has_size() const { return has(kWidth) && has(kHeight); }
  bool has_box() const { return has(kXmin) && has(kYmin) && has(kXmax) && has(kYmax); }
};

/// The row as a header, if it names the image and at least three of the four corners.
std::optional<Header> header_from(const CsvRow& row);

/// Reads up to and including the header, which must be among the first rows.
std::optional<Header> find_header(CsvReader& reader);

}  // namespace dsvalidate::box_csv
