#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/box_csv/source.h"
#include "formats/box_csv/table.h"

/// How a table is written, where that is not as pandas reads one by default.
namespace dsvalidate::box_csv {

/// What a stretch of rows shows of that.
struct Form {
  std::uint64_t rows = 0;                  ///< Without blank ones and asides.
  std::array<std::uint64_t, 2> swapped{};  ///< For each axis whose max the header names first.
  bool padded = false;                     ///< A name has spaces around it.
  bool commas = false;                     ///< In a number.
  bool surely_decimal = false;             ///< One of those cannot be a mark of thousands.
  std::uint64_t aside_line = 0;            ///< That of the first aside.
  std::string asides;

  void add(const Table& table, const CsvRow& row, RowKind kind);
  /// The lines of `later` are `lines_before` too low.
  void merge(const Form& later, std::uint64_t lines_before);
};

/// Adds what is wrong with the table as a whole: its header, and text-syntax.
void check_form(const Source& source, const Table& table, const Form& form, std::vector<Problem>& problems);

/// Whether this is a mend of that text-syntax. It has no span, since one for each cell would take many times
/// the file's size.
bool mends_form(const Mend& mend);

/// What that mend makes of whole rows, which start at `start`.
std::string plain_rows(const Source& source, const Table& table, std::string_view rows, CsvPlace start);

}  // namespace dsvalidate::box_csv
