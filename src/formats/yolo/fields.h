#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text_samples.h"
#include "model/sample.h"
#include "model/value.h"

/// The text of a label file as rows of fields, however it was saved. Trainers take only Python's white space
/// and line ends, and numbers with a decimal point.
namespace dsvalidate::yolo {

/// Like next_line(), but every line end of Python's ends a row, and so does one that a script wrote out as a
/// backslash and a letter. `number` stays that of the line.
bool next_row(std::string_view text, TextLine& row);

/// What a row needs to be read.
enum class Spelling {
  plain,
  marks,           ///< Semicolons, quotes, brackets and invisible characters count as white space.
  decimal_commas,  ///< As `marks`, and a comma is a point.
  commas,          ///< As `marks`, and a comma is white space too.
};

/// Parses the fields of a row, up to any comment, into `values`, whose memory is reused.
Spelling read_fields(const TextLine& row, std::vector<Value>& values);

/// Goes through the rows of one file, and works out how to save it as trainers read it.
class RowScanner {
 public:
  RowScanner(std::string_view text, const std::string& path) : text_(text), path_(path) {}

  /// Moves to the next row that has fields. False at the end.
  bool next();
  const TextLine& row() const { return row_; }
  std::span<const Value> values() const { return values_; }

  /// What keeps trainers from reading the rows, once all have been seen.
  std::optional<Problem> finish();

 private:
  bool is_title() const;
  void mend_fields(Spelling spelling);
  void mend_gap(std::uint64_t from, std::uint64_t to, std::string_view replacement);
  void mend_line_end();
  void mend(std::string_view cause, const TextLine& row, Span span, std::string_view replacement);

  std::string_view text_;
  const std::string& path_;
  TextLine row_;
  std::vector<Value> values_;
  bool started_ = false;
  std::vector<TextLine> blanks_;  // Lines of white space since the last row.
  std::vector<std::string> causes_;
  std::vector<Mend> mends_;
  std::uint64_t first_line_ = 0;
  std::uint64_t last_row_ = 0;  // Where the last row with a mend ends.
  std::uint64_t rows_mended_ = 0;
  bool ambiguous_ = false;
};

/// The field of the mends that RowScanner makes.
inline constexpr std::string_view kSpellingField = "spelling";

}  // namespace dsvalidate::yolo
