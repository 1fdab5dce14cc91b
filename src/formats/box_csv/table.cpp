#include "formats/box_csv/table.h"

#include <algorithm>
#include <functional>
#include <memory_resource>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/parallel.h"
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

}  // namespace

std::optional<Header> header_from(const CsvRow& row) {
  std::vector<std::string> names;
  names.reserve(row.cells.size());
  for (const CsvCell& cell : row.cells) names.push_back(plain(cell.raw));
  Header header{.cells = names.size(), .line = row.line};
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
  header.folder = cell_named(names, kFolders);
  header.angle = cell_named(names, kAngles);
  return header;
}

std::optional<Header> find_header(CsvReader& reader) {
  constexpr int kMostTitleRows = 20;
  CsvRow row;
  for (int titles = 0; titles <= kMostTitleRows && reader.next(row); titles += row.blank() ? 0 : 1) {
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

namespace {

using Fault = Group::Fault;

std::uint32_t narrow(std::uint64_t number) { return static_cast<std::uint32_t>(number); }

Fault fault_of(const CsvRow& row, const Header& header) {
  if (!row.error.empty()) return Fault::quote;
  const auto may_name_corner = [](const CsvCell& cell) {
    const std::string_view text = trim(cell.raw);
    return !text.empty() && ascii::lower(text[0]) == 'x';
  };
  if (std::ranges::count_if(row.cells, may_name_corner) > 1) {
    if (const auto again = header_from(row))
      return again->cell_of == header.cell_of ? Fault::repeated_header : Fault::other_header;
  }
  // Spreadsheets leave out empty cells at the end of a row, or add some.
  if (row.cells.size() <= **std::ranges::max_element(header.cell_of)) return Fault::too_few_cells;
  for (std::size_t i = header.cells; i < row.cells.size(); ++i) {
    if (!trim(row.cells[i].raw).empty()) return Fault::too_many_cells;
  }
  return trim(row.cells[*header.cell_of[kFilename]].raw).empty() ? Fault::no_filename : Fault::none;
}

/// What people add to a sheet: units under the header, or a total under the last box. Neither has a class.
bool is_aside(const CsvRow& row, const Table& table, bool under_header) {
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
  return under_header && std::ranges::none_of(std::array{kXmin, kYmin, kXmax, kYmax}, [&](Column corner) {
           return parse_value(text(corner), 0, table.dialect.decimal_mark).present();
         });
}

/// A row on its way into the table.
struct ReadRow {
  Row row;
  Fault fault = Fault::none;
  std::size_t qualifiers = 0;  ///< A hash of those cells.
};

void take_cells(const CsvRow& from, const Table& table, ReadRow& to) {
  const Header& header = *table.header;
  const auto at = [&](std::optional<std::size_t> index) {
    return index && *index < from.cells.size() ? from.cells[*index] : CsvCell{};
  };
  const auto packed = [](const CsvCell& cell) {
    return Cell{narrow(cell.offset), narrow(cell.raw.size()), cell.quoted ? 1U : 0U};
  };
  for (std::size_t column = 0; column < kColumns; ++column)
    to.row.cells[column] = packed(at(header.cell_of[column]));
  to.row.folder = packed(at(header.folder));
  const Value angle = parse_value(at(header.angle).raw, 0, table.dialect.decimal_mark);
  to.row.rotated = angle.garbled || (angle.finite() && angle.number != 0) ? 1 : 0;
  for (const std::size_t cell : header.qualifiers)
    to.qualifiers = to.qualifiers * 31 + std::hash<std::string_view>()(trim(at(cell).raw));
}

/// The rows of a stretch of the file.
struct Stretch {
  std::vector<ReadRow> rows;
  std::uint64_t aside_line = 0;
};

Stretch read_stretch(CsvReader reader, const Table& table, bool starts_table) {
  Stretch stretch;
  for (CsvRow parsed; reader.next(parsed);) {
    if (parsed.blank()) continue;
    if (is_aside(parsed, table, starts_table && stretch.rows.empty())) {
      if (stretch.aside_line == 0) stretch.aside_line = parsed.line;
      continue;
    }
    ReadRow& read = stretch.rows.emplace_back();
    read.row = {.offset = narrow(parsed.span.offset),
                .length = narrow(parsed.span.length),
                .line = narrow(parsed.line)};
    read.fault = fault_of(parsed, *table.header);
    if (read.fault == Fault::none) take_cells(parsed, table, read);
  }
  return stretch;
}

/// Adds rows to a table, and gathers them by image.
class Gatherer {
 public:
  explicit Gatherer(Table& table) : table_(table) {}

  void add(const Stretch& stretch) {
    if (table_.aside_line == 0) table_.aside_line = stretch.aside_line;
    for (const auto& [row, fault, qualifiers] : stretch.rows) {
      const std::uint32_t index = narrow(table_.rows.size());
      table_.rows.push_back(row);
      const std::size_t number = fault == Fault::none
                                     ? group_of({trim(table_.cell(row, kFilename).raw), qualifiers})
                                     : table_.groups.size();
      if (number == table_.groups.size()) {
        table_.groups.push_back({index, index, row.length, fault});
        continue;
      }
      Group& group = table_.groups[number];
      table_.rows[std::exchange(group.last, index)].next = index;
      group.bytes += row.length;
      ++group.rows;
    }
  }

 private:
  /// The name, and the hash of the qualifiers.
  using Image = std::pair<std::string_view, std::size_t>;
  struct ImageHash {
    std::size_t operator()(const Image& image) const {
      return std::hash<std::string_view>()(image.first) ^ image.second;
    }
  };

  /// One past the last group, for an image that is new.
  std::size_t group_of(const Image& image) {
    // An image's rows mostly follow each other.
    if (image != last_.first) last_ = *groups_.try_emplace(image, table_.groups.size()).first;
    return last_.second;
  }

  Table& table_;
  std::pmr::monotonic_buffer_resource nodes_;  // Freeing them one by one would take as long as the gathering.
  std::pmr::unordered_map<Image, std::size_t, ImageHash> groups_{&nodes_};
  std::pair<Image, std::size_t> last_;
};

void read_rows(CsvReader& reader, Table& table, unsigned jobs) {
  constexpr std::size_t kStretchBytes = 128 << 10;
  constexpr std::size_t kShortRowBytes = 32;
  // Room that is never used costs no memory.
  table.rows.reserve(table.file.text.size() / kShortRowBytes);
  Gatherer gatherer(table);
  bool first = true;
  run_ordered(jobs, [&]() -> std::optional<Task> {
    if (reader.at_end()) return std::nullopt;
    return Task{.work = [&, part = reader.split_off(kStretchBytes), starts = std::exchange(first, false)] {
      return Task::Commit(
          [&gatherer, stretch = read_stretch(part, table, starts)] { gatherer.add(stretch); });
    }};
  });
}

}  // namespace

CsvCell Table::cell(const Cell& at) const {
  return {std::string_view(file.text).substr(at.offset, at.length), at.offset, at.quoted != 0};
}

Value Table::number(const Row& row, Column column) const {
  const CsvCell at = cell(row, column);
  return parse_value(at.raw, at.offset, dialect.decimal_mark);
}

const Row& Table::row_at(std::uint64_t offset) const {
  return *std::ranges::lower_bound(rows, offset, {}, &Row::offset);
}

Table read_table(const TextFile& file, const std::string& path, unsigned jobs) {
  Table table{.file = file};
  table.dialect = dialect_of(table.file.text);
  CsvReader reader(table.file.text, table.dialect, path);
  table.header = find_header(reader);
  if (table.header) read_rows(reader, table, jobs);
  return table;
}

}  // namespace dsvalidate::box_csv
