#pragma once

#include <optional>
#include <vector>

#include "formats/dlc/table.h"
#include "model/problem.h"

namespace dsvalidate::dlc {

/// For each row and column of one table, the one of the same name in another. Of several with one name, the
/// first goes with the first.
struct Matching {
  std::vector<std::optional<std::size_t>> rows;
  std::vector<std::optional<std::size_t>> columns;

  Matching(const Table& from, const Table& to);

  /// The cell of `to` that goes with a cell of `from`. Empty where `to` lacks the row or the column.
  Value cell_in(const Table& to, std::size_t row, std::size_t column) const;
};

/// Whether two cells hold the same label, allowing for the digits that a spreadsheet rounds away.
bool agree(const Value& a, const Value& b);

/// Whether the two have the same scorer and the same columns, in any order.
bool same_columns(const Table& a, const Table& b);

/// The dlc-h5-mismatch problem, when the two copies differ.
std::optional<Problem> compare_copies(const Table& csv, const Table& h5);

/// What turns `loser` into `winner`, which has the same columns.
Revision revision_towards(const Table& winner, const Table& loser);

/// "12.5", "empty" or "text", for a message.
std::string cell_text(const Value& cell);

}  // namespace dsvalidate::dlc
