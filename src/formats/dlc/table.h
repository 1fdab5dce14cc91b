#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/sample.h"
#include "model/value.h"
#include "syntax/malformed.h"

namespace dsvalidate::dlc {

struct Column {
  std::string scorer;
  std::string individual;  ///< Empty in single-animal data.
  std::string bodypart;
  std::string coord;  ///< "x" or "y" in healthy labels.

  /// "mouse1 nose", or "nose".
  std::string point_name() const;
};

struct Row {
  std::string path;        ///< The frame, with forward slashes.
  std::uint64_t line = 0;  ///< In a CSV.
  Span span;
};

/// The labels of one CSV or one .h5 file.
struct Table {
  bool multi_animal = false;
  bool backslashes = false;  ///< The file writes its paths as Windows does.
  std::vector<Column> columns;
  std::vector<Row> rows;
  std::vector<Value> cells;  ///< Row after row.

  const Value& at(std::size_t row, std::size_t column) const { return cells[row * columns.size() + column]; }
  /// Adds a row of empty cells. `stored_path` may have either kind of slash.
  void add_row(std::string stored_path, std::uint64_t line = 0, Span span = {});
  /// A row's path with this file's kind of slash.
  std::string stored_path(std::string path) const;
};

/// Throws Error, naming `path`, for a table too large to hold.
void check_table_size(const std::string& path, std::uint64_t rows, std::uint64_t columns);

/// Whether pandas reads the cell as NaN, which is how DeepLabCut writes "not labelled".
inline bool is_empty(const Value& cell) {
  return cell.state != Value::State::unparsable && std::isnan(cell.number);
}

/// What a fix changes in one table. NaN empties a cell.
struct Revision {
  struct NewRow {
    std::string path;
    std::vector<double> numbers;  ///< One a column.
  };

  std::map<std::size_t, std::map<std::size_t, double>> cells;  ///< By row, then by column.
  std::map<std::size_t, std::vector<NewRow>> inserted;         ///< By the row that they go before.
  std::vector<bool> dropped;                                   ///< By row.

  explicit Revision(const Table& table) : dropped(table.rows.size()) {}
  bool changes_rows() const;
  bool empty() const { return cells.empty() && !changes_rows(); }
};

/// The first few of `names` in quotes, and a count of the rest.
std::string some_of(const std::vector<std::string>& names);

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
