#include "formats/dlc/csv_patch.h"

#include <fmt/core.h>

#include <algorithm>

#include "dsvalidate/error.h"
#include "model/text.h"

namespace dsvalidate::dlc {
namespace {

bool ends_line(std::string_view text) { return text.ends_with('\n') || text.ends_with('\r'); }

std::string_view line_end(const CsvLabels& csv) {
  const std::string_view header =
      std::string_view(csv.file.text).substr(csv.header.offset, csv.header.length);
  if (header.find("\r\n") != std::string_view::npos) return "\r\n";
  return header.find('\r') != std::string_view::npos ? "\r" : "\n";
}

std::string as_cell(std::string_view text, const CsvDialect& dialect) {
  if (text.find_first_of(std::string{dialect.separator, '"', '\r', '\n'}) == std::string_view::npos) {
    return std::string(text);
  }
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

/// As pandas writes it: the fewest digits that read back as the same number.
std::string as_text(double number, const CsvDialect& dialect) {
  if (std::isnan(number)) return {};
  std::string text = fmt::format("{}", number);
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  std::ranges::replace(text, '.', dialect.decimal_mark);
  return text;
}

void change_cells(const CsvLabels& csv, const Row& row, const std::map<std::size_t, double>& numbers,
                  std::vector<Splice>& splices) {
  const std::string_view text = std::string_view(csv.file.text).substr(row.span.offset, row.span.length);
  CsvRow parsed;
  CsvReader(text, csv.dialect, {}).next(parsed);
  std::string padding;
  std::size_t cells = parsed.cells.size();
  for (const auto& [column, number] : numbers) {
    const std::size_t index = csv.index_width + column;
    const std::string spelled = as_text(number, csv.dialect);
    if (index < parsed.cells.size()) {
      const CsvCell& cell = parsed.cells[index];
      splices.push_back({{row.span.offset + cell.offset, cell.raw.size()},
                         cell.quoted ? spelled : as_cell(spelled, csv.dialect)});
    } else if (!spelled.empty()) {
      padding.append(index + 1 - cells, csv.dialect.separator).append(as_cell(spelled, csv.dialect));
      cells = index + 1;
    }
  }
  if (!padding.empty())
    splices.push_back({{row.span.offset + text.find_last_not_of("\r\n") + 1, 0}, padding});
}

std::string new_line(const CsvLabels& csv, const Revision::NewRow& row) {
  std::vector<std::string> cells;
  if (csv.index_width == 1) {
    cells.push_back(as_cell(csv.table.stored_path(row.path), csv.dialect));
  } else {
    for (const std::string_view part : split(row.path, '/')) cells.push_back(as_cell(part, csv.dialect));
  }
  if (cells.size() != csv.index_width) {
    throw Error(
        fmt::format("the frame {} does not fit the CSV's {} path columns; open the folder in DeepLabCut's "
                    "labelling window and save, which writes the CSV anew",
                    in_quotes(row.path), csv.index_width));
  }
  for (const double number : row.numbers) cells.push_back(as_cell(as_text(number, csv.dialect), csv.dialect));
  return join(cells, {&csv.dialect.separator, 1}).append(line_end(csv));
}

/// Joins splices that touch, so that the order of those at one offset cannot be lost.
std::vector<Splice> joined(std::vector<Splice> splices) {
  std::multimap<std::pair<std::uint64_t, std::uint64_t>, Splice> ordered;
  for (Splice& splice : splices) {
    const std::pair place(splice.span.offset, splice.span.length);
    ordered.emplace(place, std::move(splice));
  }
  std::vector<Splice> result;
  for (auto& [place, splice] : ordered) {
    if (result.empty() || result.back().span.end() != splice.span.offset) {
      result.push_back(std::move(splice));
    } else {
      result.back().span.length += splice.span.length;
      result.back().text += splice.text;
    }
  }
  return result;
}

}  // namespace

std::vector<Splice> revise_csv(const CsvLabels& csv, const Revision& revision, std::vector<Splice> splices) {
  const std::vector<Row>& rows = csv.table.rows;
  for (std::size_t i = 0; i <= rows.size(); ++i) {
    if (const auto added = revision.inserted.find(i); added != revision.inserted.end()) {
      const std::uint64_t offset = i == 0 ? csv.rows_offset : rows[i - 1].span.end();
      const bool open = (i == 0 || !revision.dropped[i - 1]) && !ends_line({csv.file.text.data(), offset});
      splices.push_back({{offset, 0}, std::string(open ? line_end(csv) : "")});
      for (const Revision::NewRow& row : added->second) splices.back().text += new_line(csv, row);
    }
    if (i == rows.size()) break;
    if (revision.dropped[i]) {
      splices.push_back({rows[i].span, {}});
    } else if (const auto changed = revision.cells.find(i); changed != revision.cells.end()) {
      change_cells(csv, rows[i], changed->second, splices);
    }
  }
  return joined(std::move(splices));
}

Splice replace_csv_header(const CsvLabels& csv, const Table& table) {
  std::string text;
  const auto add = [&](std::string_view name, std::string Column::* level) {
    if (!text.empty()) text += line_end(csv);
    text.append(name).append(csv.index_width - 1, csv.dialect.separator);
    for (const Column& column : table.columns) {
      text.append(1, csv.dialect.separator).append(as_cell(column.*level, csv.dialect));
    }
  };
  add("scorer", &Column::scorer);
  if (table.multi_animal) add("individuals", &Column::individual);
  add("bodyparts", &Column::bodypart);
  add("coords", &Column::coord);
  const std::uint64_t end = csv.file.text.find_last_not_of("\r\n", csv.header.end() - 1) + 1;
  return {{csv.header.offset, end - csv.header.offset}, text};
}

}  // namespace dsvalidate::dlc
