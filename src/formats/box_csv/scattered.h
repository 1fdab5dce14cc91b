#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "fs/spool.h"
#include "syntax/csv.h"

/// Brings together the rows of images that lie all over a file, without a read for each.
namespace dsvalidate::box_csv {

/// Adjacent rows of one group.
struct ScatteredRun {
  std::uint32_t portion = 0;
  std::uint32_t group = 0;
  CsvPlace start;
  std::string_view text;

  void pack(std::string& packed) const;
  /// Takes the first one off `packed`, which its text points into.
  static ScatteredRun unpack(std::string_view& packed);
};

/// Sorts runs by portion. Consecutive portions share a bucket, and all buckets but one wait in spools.
class ScatteredRuns {
 public:
  /// Announces a portion, in rising order, with the size of its runs' text.
  void expect(std::uint32_t portion, std::uint64_t bytes, std::uint64_t bucket_bytes);
  /// Takes packed runs, in the order of the file.
  void add(std::string_view packed);
  /// The packed runs of a portion, in that order. Each is asked for once, in rising order.
  std::string take(std::uint32_t portion);

 private:
  std::vector<std::uint32_t> first_portions_;  ///< Of each bucket.
  std::uint64_t last_bucket_bytes_ = 0;
  std::deque<Spool> spools_;
  std::size_t open_bucket_ = 0;
  std::map<std::uint32_t, std::string> open_;  ///< Its portions.
};

}  // namespace dsvalidate::box_csv
