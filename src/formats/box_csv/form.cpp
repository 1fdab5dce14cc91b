#include "formats/box_csv/form.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/path.h"
#include "base/text.h"

namespace dsvalidate::box_csv {
namespace {

constexpr std::string_view kWrittenEnd = "\\n";
constexpr std::array kNumberColumns{kWidth, kHeight, kXmin, kYmin, kXmax, kYmax};

bool ends_line(std::string_view rest) { return rest.empty() || rest[0] == '\n' || rest[0] == '\r'; }

CsvRow header_row(const Table& table) {
  CsvReader reader(table.file.text, table.dialect, {});
  CsvRow row;
  while (reader.next(row) && row.line != table.header->line) {
  }
  return row;
}

/// A separator that pandas is not told of. A .tsv says that it has tabs.
bool has_odd_separator(const Table& table, const LabelFile& file) {
  const char separator = table.dialect.separator;
  return separator != ',' && !(separator == '\t' && path::extension(file.path) == ".tsv");
}

/// Whether a name is not what pandas takes it for. A space after a class is a second spelling of it instead.
bool is_padded(const CsvCell& cell, std::string_view text, bool is_class) {
  if (cell.quoted) return cell.offset > 1 && text[cell.offset - 2] == ' ';
  return !trim(cell.raw).empty() && (cell.raw.starts_with(' ') || (!is_class && cell.raw != trim(cell.raw)));
}

bool has_padding(const Table& table, const CsvRow& header, std::string_view text) {
  const auto is_padded_name = [&](const CsvCell& cell) {
    // As it stands in the file, where a written line end is no padding.
    return is_padded({text.substr(cell.offset, cell.raw.size()), cell.offset, cell.quoted}, text, false);
  };
  return std::ranges::any_of(header.cells, is_padded_name) ||
         std::ranges::any_of(table.rows, [&](const Row& row) {
           return is_padded(table.cell(row, kFilename), text, false) ||
                  is_padded(table.cell(row, kClass), text, true);
         });
}

/// Whether a number has a comma, and whether one of those cannot be a mark of thousands.
std::pair<bool, bool> commas_in_numbers(const Table& table) {
  bool found = false;
  if (table.dialect.decimal_mark != ',') return {false, false};
  for (const Row& row : table.rows) {
    for (const Column column : kNumberColumns) {
      const std::string_view cell = table.cell(row, column).raw;
      if (cell.find(',') == std::string_view::npos || !table.number(row, column).present()) continue;
      if (!may_be_thousands(cell)) return {true, true};
      found = true;
    }
  }
  return {found, false};
}

bool is_listed(const Table& table, const CsvRow& row) {
  return std::ranges::binary_search(table.rows, row.span.offset, {}, &Row::offset);
}

/// The rows of units and totals.
std::vector<std::string> asides_of(const Table& table) {
  std::vector<std::string> asides;
  CsvReader reader(table.file.text, table.dialect, {});
  for (CsvRow row; table.aside_line > 0 && reader.next(row);) {
    if (row.line >= table.aside_line && !row.blank() && !is_listed(table, row))
      asides.emplace_back(trim(std::string_view(table.file.text).substr(row.span.offset, row.span.length)));
  }
  return asides;
}

std::string plain_cell(const Table& table, const CsvRow& row, std::size_t index, const CsvDialect& plain) {
  const Header& header = *table.header;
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

std::string plain_table(const Table& table, const CsvDialect& plain, bool written_ends) {
  const std::string_view text = table.file.text;
  std::string result;
  CsvReader reader(text, table.dialect, {});
  for (CsvRow row; reader.next(row);) {
    if (row.line < table.header->line ||
        (row.line > table.header->line && !row.blank() && !is_listed(table, row)))
      continue;
    const std::string_view whole = text.substr(row.span.offset, row.span.length);
    const std::size_t end = whole.find_last_not_of("\r\n") + 1;
    if (!row.error.empty()) result += whole.substr(0, end);
    // with_line_ends() left two empty cells for a written end before a real one.
    const std::string padding(2, table.dialect.separator);
    if (written_ends && row.cells.size() > table.header->cells && whole.substr(0, end).ends_with(padding))
      row.cells.resize(row.cells.size() - padding.size());
    for (std::size_t i = 0; row.error.empty() && !row.blank() && i < row.cells.size(); ++i)
      result.append(i > 0 ? 1 : 0, plain.separator).append(plain_cell(table, row, i, plain));
    result += written_ends && end < whole.size() ? "\n" : whole.substr(end);
  }
  return result;
}

}  // namespace

std::optional<TextFile> with_line_ends(const std::string& text) {
  const std::size_t first = text.find(kWrittenEnd);
  if (first >= text.find_first_of("\r\n")) return std::nullopt;
  const std::string_view names = std::string_view(text).substr(0, first);
  const CsvDialect dialect = dialect_of(names);
  CsvReader reader(names, dialect, {});
  const std::optional<Header> header = find_header(reader);
  if (!header) return std::nullopt;
  TextFile file{.text = text};
  std::size_t cells = 1;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = std::string_view(text).substr(at);
    quoted = quoted != (rest[0] == '"');
    if (ends_line(rest)) quoted = false;
    if (quoted) continue;
    cells = ends_line(rest) ? 1 : cells + (rest[0] == dialect.separator ? 1 : 0);
    // Anywhere else, it is a part of a Windows path.
    if (cells < header->cells || !rest.starts_with(kWrittenEnd)) continue;
    const bool doubled = rest.size() > kWrittenEnd.size() && ends_line(rest.substr(kWrittenEnd.size()));
    file.text.replace(at, kWrittenEnd.size(),
                      doubled ? std::string(2, at == first ? ' ' : dialect.separator) : "\r\n");
    cells = 1;
  }
  return file;
}

void check_form(const Table& table, const LabelFile& file, std::vector<Problem>& problems) {
  Problem problem{.rule = "text-syntax", .line = table.header->line, .repair = Repair::fix_text};
  std::vector<std::string> oddities;
  const auto add = [&](std::string oddity, std::string_view field, std::string_view before,
                       std::string after) {
    oddities.push_back(std::move(oddity));
    problem.mends.push_back({.field = field, .before = std::string(before), .after = std::move(after)});
  };
  const CsvRow header = header_row(table);
  const bool written_ends = &table.file != &file;
  if (written_ends) add("the two characters \\n for its line ends", "line end", kWrittenEnd, "\n");
  if (has_odd_separator(table, file))
    add("a separator other than the comma", "separator", {&table.dialect.separator, 1}, ",");
  const auto [commas, surely_decimal] = commas_in_numbers(table);
  if (commas)
    add(surely_decimal ? "decimal commas" : "commas in its numbers, which may mark thousands", "decimal mark",
        ",", ".");
  if (const std::string_view title = trim(std::string_view(file.text).substr(0, header.span.offset));
      !title.empty())
    add("text above its header", "title", title, "");
  if (table.aside_line > 0)
    add(fmt::format("units or totals on line {}", table.aside_line), "units or totals",
        join(asides_of(table), "\n"), "");
  if (has_padding(table, header, file.text)) add("spaces around its names", "around names", " ", "");
  if (!oddities.empty()) {
    problem.message = fmt::format("the CSV has {}, which pandas does not expect", join(oddities, ", and "));
    problem.consequence =
        table.header->open_images
            ? "a script that reads it with pandas' defaults stops"
            : "a script that reads it with pandas' defaults, as generate_tfrecord.py does, stops";
    if (commas && !surely_decimal) {
      problem.repair = Repair::none;
      problem.mends.clear();
    }
    problems.push_back(std::move(problem));
  }
  if (table.header->open_images) return;
  for (std::size_t column = 0; column < kColumns; ++column) {
    const std::optional<std::size_t> cell = table.header->cell_of[column];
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

std::vector<Splice> with_form_mended(const Table& table, const LabelFile& file, std::vector<Splice> splices) {
  const auto asks = [](const Splice& splice) {
    return splice.yields && !splice.to_utf8 && splice.span.end() == 0;
  };
  if (std::erase_if(splices, asks) == 0) return splices;
  const bool to_utf8 = settle(splices);
  const TextFile edited{.text = apply_splices(table.file.text, std::move(splices))};
  Table now = read_table(edited, file.path, 1);
  now.dialect.decimal_mark = table.dialect.decimal_mark;
  const CsvDialect plain{.separator = has_odd_separator(table, file) ? ',' : table.dialect.separator};
  splices = {{{0, file.text.size()}, plain_table(now, plain, &table.file != &file)}};
  if (to_utf8) splices.push_back({.to_utf8 = true});
  return splices;
}

}  // namespace dsvalidate::box_csv
