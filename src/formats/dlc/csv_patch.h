#pragma once

#include <string>
#include <vector>

#include "formats/dlc/csv_labels.h"

namespace dsvalidate::dlc {

/// The splices that make `revision` in a CSV, in the file's own dialect, joined with `splices`, which lie
/// outside its rows.
std::vector<Splice> revise_csv(const CsvLabels& csv, const Revision& revision, std::vector<Splice> splices);

/// The splice that gives a CSV the columns of `table`. Its rows must then be replaced too.
Splice replace_csv_header(const CsvLabels& csv, const Table& table);

}  // namespace dsvalidate::dlc
