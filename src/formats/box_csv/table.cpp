#include "formats/box_csv/table.h"

#include <algorithm>
#include <vector>

#include "base/limits.h"
#include "base/text.h"

namespace dsvalidate::box_csv {
namespace {

/// What each column may be called, without case or punctuation. An earlier name wins.
constexpr std::array<std::string_view, kColumns> kSpellings{
    "filename imagename imagefile imagepath filepath imgname imgpath file image img path frame imageid",
    "width imagewidth imgwidth",
    "height imageheight imgheight",
    "class classname label category categoryname labelname name classid",
    "xmin x1",
    "ymin y1",
    "xmax x2",
    "ymax y2"};

constexpr std::string_view kFolders =
    "folder foldername subfolder dir directory dirname imagedir imagefolder";
constexpr std::string_view kAngles =
    "angle rotation theta rot degrees angledeg anglerad rotationdeg rotationangle";

/// Whether a column of this name says which picture a row is about.
bool is_qualifier(std::string_view name) {
  const auto among = [&](std::string_view words) { return std::ranges::count(split(words, ' '), name) > 0; };
  return among(kSpellings[kFilename]) || among(kFolders) ||
         among("t ts ms pts sec second seconds date z cam view split subset set dataset") ||
         std::ranges::any_of(
             split("frame time video clip seq camera slice page scene", ' '),
             [&](std::string_view word) { return name.find(word) != std::string_view::npos; });
}

std::string plain(std::string_view name) {
  std::string result = to_lower(trim(name));
  std::erase_if(result, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return result;
}

std::optional<std::size_t> cell_named(const std::vector<std::string>& names, std::string_view spellings) {
  for (const std::string_view spelling : split(spellings, ' ')) {
    const auto at = std::ranges::find(names, spelling);
    if (at != names.end()) return static_cast<std::size_t>(at - names.begin());
  }
  return std::nullopt;
}

/// The row as a header, if it names the image and at least three of the four corners.
std::optional<Header> header_from(const CsvRow& row) {
  std::vector<std::string> names;
  names.reserve(row.cells.size());
  for (const CsvCell& cell : row.cells) names.push_back(plain(cell.raw));
  Header header{.cells = names.size(), .line = row.line, .span = row.span};
  int corners = 0;
  for (std::size_t column = 0; column < kColumns; ++column) {
    const auto cell = header.cell_of[column] = cell_named(names, kSpellings[column]);
    if (cell && column >= kXmin) ++corners;
  }
  header.open_images = cell_named(names, "labelname") && cell_named(names, "imageid");
  if (!header.has(kFilename) || corners < 3) return std::nullopt;
  for (std::size_t cell = 0; cell < names.size(); ++cell) {
    if (cell != header.cell_of[kFilename] && is_qualifier(names[cell])) header.qualifiers.push_back(cell);
  }
  header.least_cells = **std::ranges::max_element(header.cell_of) + 1;
  header.folder = cell_named(names, kFolders);
  header.angle = cell_named(names, kAngles);
  header.used_cells = std::max({header.least_cells, header.angle.value_or(0) + 1,
                                header.qualifiers.empty() ? 0 : header.qualifiers.back() + 1});
  return header;
}

/// Whether two cells start with an x, as they do in a header.
bool may_name_corners(const CsvRow& row) {
  int count = 0;
  for (const CsvCell& cell : row.cells) {
    if (cell.raw.empty()) continue;
    const std::string_view text = cell.raw[0] > ' ' ? cell.raw : trim(cell.raw);
    count += text.starts_with('x') || text.starts_with('X') ? 1 : 0;
  }
  return count > 1;
}

/// What people add to a sheet: units under the header, or a total under the last box. Neither has a class.
bool is_aside(const CsvRow& row, const Table& table, std::string_view name, bool first) {
  if (!trim(table.cell(row, kClass).raw).empty()) return false;
  if (!name.empty()) {
    constexpr std::array<std::string_view, 6> kSums{"total", "totals", "grand total",
                                                    "sum",   "mean",   "average"};
    return std::ranges::any_of(kSums, [&](std::string_view sum) { return equal_ignoring_case(name, sum); });
  }
  return first && std::ranges::none_of(std::array{kXmin, kYmin, kXmax, kYmax},
                                       [&](Column corner) { return table.number(row, corner).present(); });
}

}  // namespace

std::optional<Header> find_header(CsvReader& reader) {
  constexpr int kMostTitleRows = 20;
  CsvRow row;
  for (int titles = 0; titles <= kMostTitleRows && reader.next(row); titles += row.blank() ? 0 : 1) {
    if (row.span.offset > limits::kLineBytes) break;
    if (auto header = header_from(row)) {
      header->titled = titles > 0;
      return header;
    }
  }
  return std::nullopt;
}

CsvDialect dialect_of(std::string_view text) {
  return csv_dialect(text, [](CsvReader& reader) { return find_header(reader).has_value(); });
}

RowKind Table::kind_of(const CsvRow& row, bool first) const {
  if (!row.error.empty()) return RowKind::quote;
  const std::string_view name = trim(cell(row, kFilename).raw);
  if (name.empty() && row.blank()) return RowKind::blank;
  if (is_aside(row, *this, name, first)) return RowKind::aside;
  if (may_name_corners(row)) {
    if (const auto again = header_from(row))
      return again->cell_of == header.cell_of ? RowKind::repeated_header : RowKind::other_header;
  }
  // Spreadsheets leave out empty cells at the end of a row, or add some.
  if (row.cells.size() < header.least_cells) return RowKind::too_few_cells;
  for (std::size_t i = header.cells; i < row.cells.size(); ++i) {
    if (!trim(row.cells[i].raw).empty()) return RowKind::too_many_cells;
  }
  return name.empty() ? RowKind::no_filename : RowKind::box;
}

Span with_quotes(const CsvCell& cell) {
  return cell.quoted ? Span{cell.offset - 1, cell.raw.size() + 2} : cell.span();
}

}  // namespace dsvalidate::box_csv
