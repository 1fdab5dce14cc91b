#pragma once

#include <cstdint>
#include <vector>

#include "formats/coco/row.h"
#include "formats/coco/source.h"

namespace dsvalidate::coco {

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
