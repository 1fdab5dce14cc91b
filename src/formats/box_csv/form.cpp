#include "formats/box_csv/form.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/path.h"
#include "base/text.h"

namespace dsvalidate::box_csv {
namespace {

constexpr std::array kNumberColumns{kWidth, kHeight, kXmin, kYmin, kXmax, kYmax};

/// A separator that pandas is not told of. A .tsv says that it has tabs.
bool has_odd_separator(const Source& source, const Table& table) {
  const char separator = table.dialect.separator;
  return separator != ',' && !(separator == '\t' && path::extension(source.path()) == ".tsv");
}

/// Whether a name is not what pandas takes it for. A space after a class is a second spelling of it instead.
/// `row` is the text that starts at `origin`.
bool is_padded(const CsvCell& cell, std::string_view row, std::uint64_t origin, bool is_class) {
  if (cell.raw.empty() && !cell.quoted) return false;
  const std::size_t at = cell.offset - origin;
  if (cell.quoted) return at > 1 && row[at - 2] == ' ';
  const std::string_view raw = row.substr(at, cell.raw.size());
  const bool spaced = is_class ? raw[0] == ' ' : ascii::is_space(raw[0]) || ascii::is_space(raw.back());
  return spaced && !trim(raw).empty();
}

bool has_padded_names(const Source& source, const CsvRow& header) {
  // A written line end is no padding.
  const std::string text = source.as_written(header.span);
  return std::ranges::any_of(
      header.cells, [&](const CsvCell& cell) { return is_padded(cell, text, header.span.offset, false); });
}

/// Whether the header puts an axis's max first, above values that nearly all have the min first.
bool names_look_exchanged(const Form& form) {
  const std::uint64_t swapped = std::max(form.swapped[0], form.swapped[1]);
  return swapped > 1 && swapped * 10 >= form.rows * 9;
}

void check_header(const Header& header, const Form& form, std::vector<Problem>& problems) {
  for (const Column column : {kClass, kXmin, kYmin, kXmax, kYmax}) {
    if (header.has(column)) continue;
    problems.push_back({.rule = "field-missing",
                        .message = fmt::format("the header has no column \"{}\"", kColumnNames[column]),
                        .variant = column == kClass ? "labels" : "coordinate",
                        .line = header.line});
  }
  if (names_look_exchanged(form)) {
    problems.push_back({.rule = "text-syntax",
                        .message = "the header names the max before the min, but the rows have the "
                                   "min first; exchange those names, "
                                   "as only the header's line needs the change",
                        .variant = "header",
                        .line = header.line,
                        .severity = Severity::warning,
                        .effect = Effect::silently_wrong,
                        .consequence = "every box is read with its corners swapped"});
  }
}

std::string plain_cell(const Table& table, const CsvRow& row, std::size_t index, const CsvDialect& plain) {
  const Header& header = table.header;
  const CsvCell& cell = row.cells[index];
  const bool is_number = index == header.angle || std::ranges::any_of(kNumberColumns, [&](Column column) {
                           return header.cell_of[column] == index;
                         });
  std::string text = cell.text();
  if (is_number && parse_value(text, 0, table.dialect.decimal_mark).present()) {
    std::ranges::replace(text, ',', '.');
    return std::string(trim(text));
  }
  if (cell.quoted) return fmt::format("\"{}\"", cell.raw);
  if (row.line == header.line || index == header.cell_of[kFilename]) text = std::string(trim(text));
  return as_cell(text.erase(0, text.find_first_not_of(' ')), plain);
}

}  // namespace

void Form::add(const Table& table, const CsvRow& row, RowKind kind) {
  if (kind == RowKind::blank) return;
  if (kind == RowKind::aside)
    return merge({.aside_line = row.line, .asides = std::string(trim(row.text))}, 0);
  ++rows;
  if (kind != RowKind::box) return;
  padded = padded || is_padded(table.cell(row, kFilename), row.text, row.span.offset, false) ||
           is_padded(table.cell(row, kClass), row.text, row.span.offset, true);
  const Header& header = table.header;
  for (std::size_t axis = 0; axis < swapped.size(); ++axis) {
    const auto min = static_cast<Column>(kXmin + axis);
    const auto max = static_cast<Column>(kXmax + axis);
    if (header.cell_of[min] > header.cell_of[max] && header.has_box())
      swapped[axis] += table.number(row, min).number > table.number(row, max).number ? 1 : 0;
  }
  if (table.dialect.decimal_mark != ',' || surely_decimal) return;
  for (const Column column : kNumberColumns) {
    const CsvCell& cell = table.cell(row, column);
    if (cell.raw.find(',') == std::string_view::npos || !table.number(cell).present()) continue;
    commas = true;
    surely_decimal = surely_decimal || !may_be_thousands(cell.raw);
  }
}

void Form::merge(const Form& later, std::uint64_t lines_before) {
  rows += later.rows;
  swapped = {swapped[0] + later.swapped[0], swapped[1] + later.swapped[1]};
  padded = padded || later.padded;
  commas = commas || later.commas;
  surely_decimal = surely_decimal || later.surely_decimal;
  if (later.aside_line == 0) return;
  asides.append(aside_line > 0 ? "\n" : "").append(later.asides);
  if (aside_line == 0) aside_line = lines_before + later.aside_line;
}

void check_form(const Source& source, const Table& table, const Form& form, std::vector<Problem>& problems) {
  check_header(table.header, form, problems);
  Problem problem{.rule = "text-syntax", .line = table.header.line, .repair = Repair::fix_text};
  std::vector<std::string> oddities;
  const auto add = [&](std::string oddity, std::string_view field, std::string_view before,
                       std::string after) {
    oddities.push_back(std::move(oddity));
    problem.mends.push_back({.field = field, .before = std::string(before), .after = std::move(after)});
  };
  Window window(source);
  CsvReader reader({}, table.dialect, source.path());
  reader.move_to(window.text(table.header.span), {table.header.span.offset, table.header.line});
  CsvRow header;
  if (!reader.next(header) || header.cells.size() != table.header.cells) source.changed();
  if (source.has_written_ends())
    add("the two characters \\n for its line ends", "line end", kWrittenEnd, "\n");
  if (has_odd_separator(source, table))
    add("a separator other than the comma", "separator", {&table.dialect.separator, 1}, ",");
  if (form.commas)
    add(form.surely_decimal ? "decimal commas" : "commas in its numbers, which may mark thousands",
        "decimal mark", ",", ".");
  if (const std::string title = source.as_written({0, header.span.offset}); !trim(title).empty())
    add("text above its header", "title", trim(title), "");
  if (form.aside_line > 0)
    add(fmt::format("units or totals on line {}", form.aside_line), "units or totals", form.asides, "");
  if (form.padded || has_padded_names(source, header))
    add("spaces around its names", "around names", " ", "");
  if (!oddities.empty()) {
    problem.message = fmt::format("the CSV has {}, which pandas does not expect", join(oddities, ", and "));
    problem.consequence =
        table.header.open_images
            ? "a script that reads it with pandas' defaults stops"
            : "a script that reads it with pandas' defaults, as generate_tfrecord.py does, stops";
    if (form.commas && !form.surely_decimal) {
      problem.repair = Repair::none;
      problem.mends.clear();
    }
    problems.push_back(std::move(problem));
  }
  if (table.header.open_images) return;
  for (std::size_t column = 0; column < kColumns; ++column) {
    const std::optional<std::size_t> cell = table.header.cell_of[column];
    if (!cell || trim(header.cells[*cell].raw) == kColumnNames[column]) continue;
    return problems.push_back(
        {.rule = "text-syntax",
         .message = fmt::format("columns have other names than the usual ones, as {} for \"{}\"",
                                in_quotes(header.cells[*cell].raw), kColumnNames[column]),
         .variant = "columns",
         .line = header.line,
         .severity = Severity::note,
         .effect = Effect::advice,
         .consequence = "none, if your script knows these names; generate_tfrecord.py does not"});
  }
}

bool mends_form(const Mend& mend) { return !mend.to_utf8 && mend.span.end() == 0; }

std::string plain_rows(const Source& source, const Table& table, std::string_view rows, CsvPlace start) {
  const CsvDialect plain{.separator = has_odd_separator(source, table) ? ',' : table.dialect.separator};
  const bool written_ends = source.has_written_ends();
  // What stands for a written end before a real one.
  const std::string padding(kWrittenEnd.size(), table.dialect.separator);
  std::string result;
  CsvReader reader({}, table.dialect, source.path());
  reader.move_to(rows, start);
  for (CsvRow row; reader.next(row);) {
    if (row.line < table.header.line) continue;
    const RowKind kind = table.kind_of(row, start.offset == 0);
    if (kind == RowKind::aside) continue;
    const std::size_t end = row.text.find_last_not_of("\r\n") + 1;
    if (written_ends && row.cells.size() > table.header.cells && row.text.substr(0, end).ends_with(padding))
      row.cells.resize(row.cells.size() - padding.size());
    if (kind == RowKind::quote) {
      result += row.text.substr(0, end);
    } else if (kind != RowKind::blank) {
      for (std::size_t i = 0; i < row.cells.size(); ++i)
        result.append(i > 0 ? 1 : 0, plain.separator).append(plain_cell(table, row, i, plain));
    }
    result += written_ends && end < row.text.size() ? "\n" : row.text.substr(end);
  }
  return result;
}

}  // namespace dsvalidate::box_csv
