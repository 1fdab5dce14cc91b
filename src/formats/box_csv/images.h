#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "formats/box_csv/table.h"
#include "formats/format.h"

namespace dsvalidate::box_csv {

/// The sample of a row that cannot be read.
Sample damage_of(const Table& table, const CsvRow& row, RowKind kind);

/// Makes the rows of one image into a sample, or one for each size that they declare. An object's `source` is
/// its row, and a sample's is the first of them.
class ImageBuilder {
 public:
  explicit ImageBuilder(const Table& table) : table_(table) {}

  void add(const CsvRow& row);
  /// Hands the image over. The next row starts another.
  void finish(const SampleVisitor& visit);

 private:
  void start_sample(const CsvRow& row);
  Sample& sample_for(const CsvRow& row);

  const Table& table_;
  std::vector<Sample> samples_;
  std::vector<Object> spare_;  ///< Objects are large, so their room is kept from one image to the next.
  std::string width_;          ///< As the first row spells it.
  std::string height_;
  bool sizes_agree_ = true;
  std::map<std::pair<double, double>, std::size_t> other_sizes_;
};

}  // namespace dsvalidate::box_csv
