#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "formats/text_format.h"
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

/// Splits a line at white space; or at semicolons or commas, or with decimal commas, if only then it `fits`.
TextRow row_on(const TextLine& line, bool (*fits)(const TextRow&));

/// The best that `judge` says of one of a text's first rows. A text without any is unsure.
Match match_rows(std::string_view text, const std::function<Match(const TextLine&)>& judge);

/// How one format's rows are read.
struct RowSyntax {
  std::string_view title;  ///< The format's.
  bool (*fits)(const TextRow& row) = nullptr;
  void (*read)(const TextLine& line, const TextRow& row, Sample& sample) = nullptr;
  bool (*is_header)(std::string_view line) = nullptr;  ///< May be null.
};

/// Reads the file of the image with the same stem. Its rows' oddities are one problem, which --fix-text
/// mends.
void read_text_rows(const LabelFile& file, const RowSyntax& syntax, Sample& sample);

}  // namespace dsvalidate
