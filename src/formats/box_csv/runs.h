#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/box_csv/form.h"
#include "formats/box_csv/source.h"
#include "formats/box_csv/table.h"

/// Cuts one block of a table into runs: adjacent rows of one image.
namespace dsvalidate::box_csv {

/// A hash of an image's name and qualifiers, long enough to stand for them.
struct ImageKey {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  bool operator==(const ImageKey&) const = default;
};

struct Run {
  ImageKey key;  ///< Rows that are no image's get one of their own for each run.
  CsvPlace start;
  std::uint32_t bytes = 0;
  std::uint32_t boxes = 0;  ///< 0 for such rows.
};

struct Runs {
  CsvPlace start;
  CsvPlace end;
  std::vector<Run> list;  ///< They cover all between the two.
  Form form;
};

/// Reads the rows that start from `start` on, and before `stop`.
Runs runs_of(const Source& source, const Table& table, Window& window, CsvPlace start, std::uint64_t stop);

/// Where the first line within `span` starts. A row does too, unless the line end before it is inside quotes.
std::optional<std::uint64_t> first_line_in(Window& window, Span span);

}  // namespace dsvalidate::box_csv
