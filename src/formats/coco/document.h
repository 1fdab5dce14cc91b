#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/coco/row.h"
#include "formats/coco/source.h"
#include "formats/format.h"
#include "model/sample.h"

namespace dsvalidate::coco {

enum class Section : std::uint8_t { images, annotations, categories, other };

inline constexpr std::array<std::string_view, 3> kSectionNames{"images", "annotations", "categories"};

/// One of the three top-level lists.
struct List {
  Table table;
  bool present = false;
  bool damaged = false;  ///< It may hold entries that could not be read.

  /// Whether an id that is not in the table is truly not in the file.
  bool complete() const { return present && !damaged; }
};

/// A fault in the file's syntax or outline.
struct Damage {
  Problem problem;
  Span entries;            ///< The whole entries that it covers, where their bounds are certain.
  bool holds_data = true;  ///< Dropping them would lose more than one unreadable annotation.
  bool holds_box = false;  ///< A person can still read one in them.
};

/// A COCO file as read, before any id is looked up.
struct Document {
  std::array<List, kSectionNames.size()> lists;
  std::vector<Damage> damage;
  bool malformed = false;      ///< Python would not load it.
  bool results = false;        ///< The file is a bare list, which is read as its annotations.
  bool repeats_list = false;   ///< A list occurs twice, and the last one counts.
  bool foreign_bytes = false;  ///< Some string is not UTF-8.
  bool has_info = false;
  bool has_other_lists = false;  ///< Besides "licenses". They may refer to ids.

  List& list(Section section) { return lists[static_cast<std::size_t>(section)]; }
  const List& list(Section section) const { return lists[static_cast<std::size_t>(section)]; }
  const Table& images() const { return list(Section::images).table; }
  const Table& annotations() const { return list(Section::annotations).table; }
};

inline constexpr std::uint64_t kPieceBytes = 1 << 20;

/// Reads the file in parallel pieces. The result depends neither on their size nor on the number of jobs.
Document read_document(const Source& source, const ReadContext& context,
                       std::uint64_t piece_bytes = kPieceBytes);

/// Objects that follow one another with commas between, read without knowing what comes before them. They
/// count only if the Walker arrives at the first one's offset, expecting an entry of a top-level list.
struct Guess {
  RowRun run;  ///< Not empty. Its lines count from 0 at the first row.
  std::uint64_t newlines = 0;
  bool foreign_bytes = false;

  std::uint64_t begin() const { return run.rows.front().offset; }
  std::uint64_t end() const { return run.rows.back().span().end(); }
};

/// Reads, in file order, what look like images and annotations and start within `piece`. A piece is cut at
/// any byte, so cutting costs nothing. Whatever is unclear or malformed is left for the Walker.
std::vector<Guess> read_piece(const Source& source, Span piece);

}  // namespace dsvalidate::coco
