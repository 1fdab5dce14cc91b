#include "formats/text_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/path.h"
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

/// Also an empty row as a spreadsheet saves it.
bool is_empty_row(const TextLine& line) {
  return line.text.find_first_not_of(" \t\f\v,;") == std::string_view::npos;
}

/// Those that leave the row with spaces and decimal points.
void add_row_mends(const TextLine& line, const TextRow& row, std::vector<Mend>& mends) {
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

Match match_rows(std::string_view text, const std::function<Match(const TextLine&)>& judge) {
  constexpr std::uint64_t kEnoughRows = 20;
  Match best = Match::other;
  std::uint64_t rows = 0;
  for (TextLine line; best != Match::sure && rows < kEnoughRows && next_line(text, line);) {
    if (is_empty_row(line)) continue;
    ++rows;
    best = std::max(best, judge(line));
  }
  return rows == 0 ? Match::unsure : best;
}

void read_text_rows(const LabelFile& file, const RowSyntax& syntax, Sample& sample) {
  sample.image = path::stem(file.path);
  Problem oddities{.rule = "text-syntax", .repair = Repair::fix_text};
  bool ambiguous = false;
  for (TextLine line; next_line(file.text, line);) {
    if (is_empty_row(line) || (syntax.is_header != nullptr && syntax.is_header(line.text))) continue;
    require_short(line, file.path);
    const TextRow row = row_on(line, syntax.fits);
    syntax.read(line, row, sample);
    if (row.oddity.empty()) continue;
    if (oddities.line == 0) {
      oddities.line = line.number;
      oddities.evidence = row.oddity;
    }
    ambiguous = ambiguous || row.is_ambiguous();
    add_row_mends(line, row, oddities.mends);
  }
  if (oddities.line == 0) return;
  oddities.message =
      fmt::format("the rows have {}, which {}'s loaders cannot read", oddities.evidence, syntax.title);
  if (ambiguous) {
    oddities.message += "; some commas may as well set thousands apart";
    oddities.repair = Repair::none;
    oddities.mends.clear();
  } else {
    Mend& told = oddities.mends.front();
    told.field = "rows";
    told.before = oddities.evidence;
    told.after = "spaces and decimal points";
  }
  sample.problems.push_back(std::move(oddities));
}

}  // namespace dsvalidate
