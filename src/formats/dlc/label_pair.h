#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/dlc/csv_labels.h"
#include "formats/dlc/h5_labels.h"
#include "formats/format.h"

namespace dsvalidate::dlc {

/// A CSV and the .h5 of the same stem, as indices into Dataset::files. One of them may be absent.
struct PairFiles {
  std::optional<std::uint32_t> csv;
  std::optional<std::uint32_t> h5;

  std::uint32_t first() const { return csv ? *csv : *h5; }
};

bool has_h5_extension(std::string_view path);
bool has_yaml_extension(std::string_view path);

/// All of a dataset's files but its config, in order.
std::vector<PairFiles> pair_files(FileSystem& fs, const Dataset& dataset);

/// The two copies of one folder's labels, as far as they can be read.
struct LabelPair {
  struct Fault {
    std::uint32_t file = 0;
    std::string cause;
    std::uint64_t line = 0;
  };

  PairFiles files;
  std::optional<CsvLabels> csv;
  std::optional<H5Labels> h5;
  std::string h5_bytes;
  std::vector<Fault> faults;
  bool from_h5 = false;  ///< Samples come from the .h5, and the CSV is the twin.

  LabelPair(const Dataset& dataset, const ReadContext& context, PairFiles pair);

  bool readable() const { return csv || h5; }
  bool both() const { return csv && h5; }
  std::uint32_t source_file() const { return from_h5 ? *files.h5 : *files.csv; }
  const Table& source() const { return from_h5 ? h5->table : csv->table; }
  const Table& twin() const { return from_h5 ? csv->table : h5->table; }
};

}  // namespace dsvalidate::dlc
