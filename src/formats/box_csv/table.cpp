#include "formats/box_csv/table.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "model/text.h"

namespace dsvalidate::box_csv {
namespace {

using Fault = Group::Fault;

std::uint32_t narrow(std::uint64_t number) { return static_cast<std::uint32_t>(number); }

Fault fault_of(const CsvRow& row, const Header& header) {
  if (!row.error.empty()) return Fault::quote;
  // Spreadsheets leave out empty cells at the end of a row, or add some.
  if (row.cells.size() <= **std::ranges::max_element(header.cell_of)) return Fault::too_few_cells;
  for (std::size_t i = header.cells; i < row.cells.size(); ++i) {
    if (!trim(row.cells[i].raw).empty()) return Fault::too_many_cells;
  }
  if (trim(row.cells[*header.cell_of[kFilename]].raw).empty()) return Fault::no_filename;
  const std::string_view corner = trim(row.cells[*header.cell_of[header.has(kXmin) ? kXmin : kXmax]].raw);
  const bool may_be_name = corner.starts_with('x') || corner.starts_with('X');
  return may_be_name && header_from(row) ? Fault::repeated_header : Fault::none;
}

/// What people add to a sheet: units under the header, or a total under the last box. Neither has a class.
bool is_aside(const CsvRow& row, const Table& table) {
  const Header& header = *table.header;
  const auto text = [&](Column column) {
    const auto cell = header.cell_of[column];
    return cell && *cell < row.cells.size() ? trim(row.cells[*cell].raw) : std::string_view();
  };
  if (!row.error.empty() || !text(kClass).empty()) return false;
  if (!text(kFilename).empty()) {
    constexpr std::array<std::string_view, 6> kSums{"total", "totals", "grand total",
                                                    "sum",   "mean",   "average"};
    return std::ranges::find(kSums, to_lower(text(kFilename))) != kSums.end();
  }
  return table.rows.empty() &&
         std::ranges::none_of(std::array{kXmin, kYmin, kXmax, kYmax}, [&](Column corner) {
           return parse_value(text(corner), 0, table.dialect.decimal_mark).present();
         });
}

void take_cells(const CsvRow& from, const Header& header, Row& row) {
  for (std::size_t column = 0; column < kColumns; ++column) {
    if (!header.cell_of[column]) continue;
    const CsvCell& cell = from.cells[*header.cell_of[column]];
    row.cells[column] = {narrow(cell.offset), narrow(cell.raw.size()), cell.quoted ? 1U : 0U};
  }
}

void read_rows(CsvReader& reader, Table& table) {
  std::unordered_map<std::string_view, std::size_t> group_of;
  for (CsvRow parsed; reader.next(parsed);) {
    if (parsed.blank()) continue;
    if (is_aside(parsed, table)) {
      if (table.aside_line == 0) table.aside_line = parsed.line;
      continue;
    }
    const std::uint32_t index = narrow(table.rows.size());
    Row& row = table.rows.emplace_back(Row{.offset = narrow(parsed.span.offset),
                                           .length = narrow(parsed.span.length),
                                           .line = narrow(parsed.line)});
    const Fault fault = fault_of(parsed, *table.header);
    if (fault == Fault::none) {
      take_cells(parsed, *table.header, row);
      const auto [at, added] =
          group_of.try_emplace(trim(table.cell(row, kFilename).raw), table.groups.size());
      if (!added) {
        Group& group = table.groups[at->second];
        table.rows[std::exchange(group.last, index)].next = index;
        group.bytes += row.length;
        continue;
      }
    }
    table.groups.push_back({index, index, row.length, fault});
  }
}

}  // namespace

CsvCell Table::cell(const Row& row, Column column) const {
  const Cell& at = row.cells[column];
  return {std::string_view(file.text).substr(at.offset, at.length), at.offset, at.quoted != 0};
}

Value Table::number(const Row& row, Column column) const {
  const CsvCell at = cell(row, column);
  return parse_value(at.raw, at.offset, dialect.decimal_mark);
}

const Row& Table::row_at(std::uint64_t offset) const {
  return *std::ranges::lower_bound(rows, offset, {}, &Row::offset);
}

Table read_table(std::string bytes, const std::string& path) {
  Table table{.file = decode_text(std::move(bytes))};
  table.dialect = sniff_csv_dialect(table.file.text);
  CsvReader reader(table.file.text, table.dialect, path);
  table.header = find_header(reader);
  if (table.header) read_rows(reader, table);
  return table;
}

}  // namespace dsvalidate::box_csv
