#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/coco/document.h"
#include "formats/coco/source.h"

namespace dsvalidate::coco {

struct Resumption;

/// Goes through the file from its first byte to its last, and alone decides what it holds. It steps over the
/// entries that a Guess has read already, and reads the rest itself, one by one.
class Walker {
 public:
  explicit Walker(const Source& source);

  /// Reads all that starts before `offset`. It moves from the guesses that it takes.
  void walk_to(std::uint64_t offset, std::vector<Guess>& guesses);
  Document finish();

 private:
  /// What should stand at the position, which is never on white space.
  enum class Next { root, member, member_separator, entry, entry_separator, file_end, nothing };

  void step();
  void read_root();
  void read_member();
  void read_member_separator();
  void open_list(Section section);
  void read_entry();
  void read_stray_entry();
  void read_entry_separator();
  void close_list();
  void take(Guess& guess);
  void keep(RowRun run, std::uint64_t first_line);

  char current() { return window_.at(position_); }
  std::uint64_t line_of(std::uint64_t offset);
  /// To the first byte from `offset` on that is not white space.
  void move_to(std::uint64_t offset, Next next);
  void move_past(const Scanned& scanned, Next next);

  void report(RuleId rule, std::uint64_t offset, std::string message);
  void report_syntax(std::uint64_t offset, std::string_view expected);
  void skip_damaged_member(std::uint64_t offset, std::string_view expected);
  void skip_damaged_entry(std::uint64_t offset, std::string_view expected);
  void resume(const Resumption& resumption);

  const Source& source_;
  Window window_;
  Document document_;
  std::uint64_t position_ = 0;
  std::uint64_t line_ = 1;
  Next next_ = Next::root;
  Section section_ = Section::other;
  RowRun own_rows_;  // Read here, and not yet in their table.
};

}  // namespace dsvalidate::coco
