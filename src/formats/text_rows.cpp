#include "formats/text_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "formats/text_objects.h"
#include "syntax/csv.h"

namespace dsvalidate {
namespace {

TextRow split_row(const TextLine& line, std::string_view separators, char decimal_mark,
                  std::string_view oddity) {
  TextRow row{.oddity = oddity};
  for (std::size_t at = line.text.find_first_not_of(separators); at != std::string_view::npos;) {
    const std::size_t end = line.text.find_first_of(separators, at);
    row.fields.push_back(line.text.substr(at, end - at));
    row.values.push_back(parse_value(row.fields.back(), line.span.offset + at, decimal_mark));
    at = line.text.find_first_not_of(separators, end);
  }
  return row;
}

bool has_decimal_comma(const TextRow& row, std::size_t field) {
  return row.values[field].present() && row.fields[field].find(',') != std::string_view::npos;
}

}  // namespace

bool TextRow::has_numbers(std::size_t first, std::size_t count) const {
  return values.size() >= first + count &&
         std::ranges::all_of(std::span(values).subspan(first, count), &Value::present);
}

bool TextRow::is_ambiguous() const {
  bool any = false;
  for (std::size_t i = 0; i < fields.size() && !oddity.empty(); ++i) {
    if (!has_decimal_comma(*this, i)) continue;
    if (!may_be_thousands(fields[i])) return false;
    any = true;
  }
  return any;
}

TextRow row_on(const TextLine& line, bool (*fits)(const TextRow&)) {
  TextRow plain = split_row(line, " \t", '.', {});
  if (fits(plain) || line.text.find_first_of(",;") == std::string_view::npos) return plain;
  if (line.text.find(", ") == std::string_view::npos) {
    const bool semicolons = line.text.find(';') != std::string_view::npos;
    TextRow row = split_row(line, " \t;", ',', semicolons ? "semicolons for spaces" : "decimal commas");
    if (fits(row)) return row;
  }
  TextRow row = split_row(line, " \t,", '.', "commas for spaces");
  return fits(row) ? row : plain;
}

void RowOddities::add(const TextLine& line, const TextRow& row) {
  if (row.oddity.empty()) return;
  if (!problem_) {
    problem_ = {.rule = "text-syntax", .line = line.number, .evidence = std::string(row.oddity)};
    first_ = row.oddity;
  }
  ambiguous_ = ambiguous_ || row.is_ambiguous();
  std::vector<Mend>& mends = problem_->mends;
  std::uint64_t done = line.span.offset;
  for (std::size_t i = 0; i < row.fields.size(); ++i) {
    const Span field{line.span.offset + static_cast<std::uint64_t>(row.fields[i].data() - line.text.data()),
                     row.fields[i].size()};
    if (field.offset > done) mends.push_back({.span = {done, field.offset - done}, .text = i > 0 ? " " : ""});
    if (has_decimal_comma(row, i))
      mends.push_back({.span = {field.offset + row.fields[i].find(','), 1}, .text = "."});
    done = field.end();
  }
  const std::uint64_t end = line.span.offset + line.text.size();
  if (end > done) mends.push_back({.span = {done, end - done}});
}

void RowOddities::report(std::string_view title, Sample& sample) {
  if (!problem_) return;
  problem_->message = fmt::format("the rows have {}, which {}'s loaders cannot read", first_, title);
  if (ambiguous_) {
    problem_->message += "; some commas may as well set thousands apart";
    problem_->mends.clear();
  } else {
    problem_->repair = Repair::fix_text;
    Mend& told = problem_->mends.front();
    told.field = "rows";
    told.before = first_;
    told.after = "spaces and decimal points";
  }
  sample.problems.push_back(*std::exchange(problem_, std::nullopt));
}

}  // namespace dsvalidate
