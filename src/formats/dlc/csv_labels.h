#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/dlc/table.h"
#include "syntax/csv.h"
#include "syntax/text_file.h"

namespace dsvalidate::dlc {

/// A CollectedData CSV, with what it takes to write it back as it was saved.
struct CsvLabels {
  /// A line that is no row of the table.
  struct Damage {
    std::string cause;
    std::uint64_t line = 0;
    Span span;
    std::string_view drop_blocker;
  };

  Table table;
  TextFile file;
  CsvDialect dialect;
  Span header;
  std::uint64_t header_line = 0;
  std::uint64_t rows_offset = 0;  ///< Past the header, and the row of index names if there is one.
  std::size_t index_width = 1;    ///< The cells that a frame's path takes.
  std::vector<Damage> damage;
  std::set<std::string_view> quirks;  ///< What DeepLabCut cannot read: "has blank rows".
};

enum class CsvContent { other, labels, predictions };

/// What the first bytes of a file, as stored, look like.
CsvContent classify_csv(std::string_view head);

/// Throws Malformed when there is no usable header.
CsvLabels read_csv_labels(TextFile file, const std::string& path);

/// The problem of a CSV that has quirks. Its mend stands for plain_csv(), and has no text of its own.
Problem saved_otherwise(const CsvLabels& csv);

/// The same table as pandas writes it. `text` is that of `csv`, with or without a revision.
std::string plain_csv(const CsvLabels& csv, std::string_view text, const std::string& path);

/// The splices that make `revision` in a CSV, in the file's own dialect, added to `splices`, which lie
/// outside its rows.
std::vector<Splice> revise_csv(const CsvLabels& csv, const Revision& revision, std::vector<Splice> splices);

/// The splice that gives a CSV the columns of `table`. Its rows must then be replaced too.
Splice replace_csv_header(const CsvLabels& csv, const Table& table);

}  // namespace dsvalidate::dlc
