#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/box_csv/form.h"
#include "formats/box_csv/source.h"
#include "formats/box_csv/table.h"
#include "fs/spool.h"

/// The first pass over a table, which finds out where each image's rows are, and keeps none of them.
namespace dsvalidate::box_csv {

/// How a table is cut up. No finding and no fix depends on it.
struct Cuts {
  std::uint64_t held_bytes = 4 << 20;  ///< A file of this size is read only once.
  std::uint64_t block_bytes = 256 << 10;
  std::uint64_t portion_bytes = 256 << 10;  ///< The least. A large table has longer ones.
  std::uint64_t bucket_bytes = 16 << 20;    ///< The least that is sorted in memory at a time.
};

/// Whole rows that follow each other.
struct Block {
  CsvPlace start;
  std::uint64_t bytes = 0;

  Span span() const { return {start.offset, bytes}; }
};

/// The rows of one image, or some adjacent ones that are no image's. Blank rows may lie among either.
struct Group {
  std::uint32_t bytes : 31 = 0;
  std::uint32_t is_image : 1 = 0;
};

/// The groups of one batch.
struct Portion {
  std::uint32_t first_group = 0;
  std::uint32_t groups = 0;
  Block block;  ///< Where they stand, one after the other. Only its size counts if they are scattered.
  bool scattered = false;
};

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

/// Brings together the rows of images that lie all over a file, without a read for each, by sorting runs by
/// portion. Consecutive portions share a bucket, and all buckets but one wait in spools.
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

struct Index {
  std::optional<Table> table;  ///< Empty where no header was found.
  Encoding encoding;
  Form form;
  /// All of the file. The first one has the header, and no row of any group.
  std::vector<Block> blocks;
  std::vector<Group> groups;  ///< In the order of their first rows.
  std::vector<Portion> portions;
  ScatteredRuns scattered;  ///< The rows of those portions.
};

/// The pass's share of the progress bar, for so many bytes.
inline std::uint64_t share_of_indexing(std::uint64_t bytes) { return bytes / 4; }

/// Throws Error for a row or an image past its limit.
Index index_of(const Source& source, const ReadContext& context, const Cuts& cuts);

}  // namespace dsvalidate::box_csv
