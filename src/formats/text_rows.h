#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "formats/text_samples.h"

/// Rows of fields with spaces between them, also as spreadsheets save those.
namespace dsvalidate {

struct TextRow {
  std::vector<std::string_view> fields;
  std::vector<Value> values;  ///< Each field as a number.
  std::string_view oddity;    ///< How it is saved, where no loader can read that.

  /// Whether it has `count` numbers in a row, from field `first` on.
  bool has_numbers(std::size_t first, std::size_t count) const;
  /// Whether its only decimal commas could as well set thousands apart, as in "1,024".
  bool is_ambiguous() const;
};

/// Also an empty row as a spreadsheet saves it.
inline bool is_empty_row(const TextLine& line) {
  return line.text.find_first_not_of(" \t\f\v,;") == std::string_view::npos;
}

/// Splits a line at white space; or at semicolons or commas, or with decimal commas, if only then it `fits`.
TextRow row_on(const TextLine& line, bool (*fits)(const TextRow&));

/// Gathers the oddities of a file's rows into one problem, which --fix-text mends.
class RowOddities {
 public:
  void add(const TextLine& line, const TextRow& row);
  /// `title` is the format's.
  void report(std::string_view title, Sample& sample);

 private:
  std::optional<Problem> problem_;
  std::string_view first_;
  bool ambiguous_ = false;
};

}  // namespace dsvalidate
