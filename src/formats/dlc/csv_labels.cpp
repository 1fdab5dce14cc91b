#include "formats/dlc/csv_labels.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.h"
#include "dsvalidate/error.h"

namespace dsvalidate::dlc {
namespace {

using namespace std::string_view_literals;

/// What pandas reads as NaN, beside the spellings of "nan" itself.
constexpr std::array kNotAvailable{"#N/A"sv,   "#N/A N/A"sv, "#NA"sv,  "-1.#IND"sv, "-1.#QNAN"sv,
                                   "1.#IND"sv, "1.#QNAN"sv,  "<NA>"sv, "N/A"sv,     "NA"sv,
                                   "NULL"sv,   "None"sv,     "n/a"sv,  "null"sv};

constexpr std::string_view kSpaces = "has spaces between its separators";

bool is_blank(const CsvCell& cell) { return trim(cell.raw).empty(); }

bool blank_from(const CsvRow& row, std::size_t first) {
  return first >= row.cells.size() ||
         std::all_of(row.cells.begin() + static_cast<std::ptrdiff_t>(first), row.cells.end(), is_blank);
}

bool is_named(const CsvRow& row, std::string_view name) {
  return !row.cells.empty() && equal_ignoring_case(trim(row.cells[0].raw), name);
}

bool next_filled(CsvReader& reader, CsvRow& row) {
  while (reader.next(row)) {
    if (!row.blank()) return true;
  }
  return false;
}

/// Passes over a title that someone typed above the header.
bool find_scorer_row(CsvReader& reader, CsvRow& row) {
  constexpr int kTitleRows = 20;
  for (int i = 0; i <= kTitleRows && next_filled(reader, row); ++i) {
    if (is_named(row, "scorer")) return true;
  }
  return false;
}

CsvDialect dialect_of(std::string_view text) {
  return csv_dialect(text,
                     [row = CsvRow()](CsvReader& reader) mutable { return find_scorer_row(reader, row); });
}

class Parser {
 public:
  Parser(CsvLabels& labels, const std::string& path)
      : labels_(labels), table_(labels.table), path_(path), reader_(labels.file.text, labels.dialect, path) {}

  void read() {
    read_header();
    for (CsvRow row; reader_.next(row);) read_row(row);
  }

 private:
  void next_header_row(CsvRow& row) {
    const std::uint64_t line = row.line;
    if (!next_filled(reader_, row)) throw Malformed("the file ends inside its header", line);
  }

  static void expect(const CsvRow& row, std::string_view name) {
    if (is_named(row, name)) return;
    throw Malformed(fmt::format("this header row must start with \"{}\", not {}; the rows are scorer, "
                                "individuals (multi-animal only), bodyparts and coords",
                                name, in_quotes(row.cells[0].raw)),
                    row.line);
  }

  void read_header() {
    CsvRow row;
    if (!find_scorer_row(reader_, row)) {
      throw Malformed("no header row starts with \"scorer\", so these are not DeepLabCut labels", 1);
    }
    const CsvRow scorers = row;
    CsvRow individuals;
    next_header_row(row);
    table_.multi_animal = is_named(row, "individuals");
    if (table_.multi_animal) {
      individuals = row;
      next_header_row(row);
    }
    expect(row, "bodyparts");
    const CsvRow bodyparts = row;
    next_header_row(row);
    expect(row, "coords");

    labels_.header = {scorers.span.offset, row.span.end() - scorers.span.offset};
    labels_.header_line = scorers.line;
    labels_.rows_offset = row.span.end();
    if (scorers.line > 1) labels_.quirks.insert("has lines above its header");
    if (trim(scorers.cells[0].raw) != "scorer") labels_.quirks.insert(kCapitals);
    read_columns(scorers, individuals, bodyparts, row);
  }

  std::string name_in(const CsvRow& row, std::size_t cell) {
    if (cell >= row.cells.size()) return {};
    return std::string(trim(row.cells[cell].text()));
  }

  void read_columns(const CsvRow& scorers, const CsvRow& individuals, const CsvRow& bodyparts,
                    const CsvRow& coords) {
    std::size_t& first = labels_.index_width;
    std::size_t end = std::max(coords.cells.size(), bodyparts.cells.size());
    const auto unnamed = [&](std::size_t i) {
      return name_in(coords, i).empty() && name_in(bodyparts, i).empty();
    };
    while (first < end && unnamed(first)) ++first;
    if (first == end) throw Malformed("the header names no body part", bodyparts.line);
    for (; unnamed(end - 1); --end) labels_.quirks.insert(kEmptyColumns);
    check_table_size(path_, 0, end - first);
    for (std::size_t i = first; i < end; ++i) {
      const std::string coord = name_in(coords, i);
      table_.columns.push_back(
          {name_in(scorers, i), name_in(individuals, i), name_in(bodyparts, i), to_lower(coord)});
      if (table_.columns.back().coord != coord) labels_.quirks.insert(kCapitals);
      padded_ = padded_ || (!coord.empty() && coords.cells[i].raw != coord);
    }
    if (padded_) labels_.quirks.insert(kSpaces);
  }

  /// Empty when a part of it is. A folder's name may end in a space, so only a padded file is trimmed.
  std::string frame_of(const CsvRow& row) {
    std::string frame;
    for (std::size_t i = 0; i < labels_.index_width; ++i) {
      if (i >= row.cells.size() || is_blank(row.cells[i])) return {};
      if (i > 0) frame += '/';
      frame += padded_ ? name_in(row, i) : row.cells[i].text();
    }
    return std::string(trim(frame));
  }

  std::optional<CsvLabels::Damage> damage_of(const CsvRow& row, const std::string& frame) const {
    const auto damage = [&](std::string cause) {
      const bool has_point =
          holds_numbers(std::string_view(labels_.file.text).substr(row.span.offset, row.span.length), 2);
      return CsvLabels::Damage{std::move(cause), row.line, row.span,
                               has_point ? "the row still holds points, and only needs mending" : ""};
    };
    const std::size_t width = labels_.index_width + table_.columns.size();
    if (!row.error.empty()) return damage(row.error);
    if (frame.empty()) return damage("the row does not start with the path of a frame");
    if (!blank_from(row, width)) {
      CsvLabels::Damage wide = damage(
          fmt::format("the row has {} cells and the header {}, so its values cannot be matched to body parts",
                      row.cells.size(), width));
      wide.drop_blocker = kRowNeedsQuotes;
      return wide;
    }
    // pandas pads short rows, and some exporters count on it. One that stands alone at the very end was cut.
    const char last = labels_.file.text[row.span.end() - 1];
    if (row.cells.size() < width && !short_rows_ && last != '\n' && last != '\r') {
      return damage(fmt::format("the file ends in the middle of this row, after {} of {} cells",
                                row.cells.size(), width));
    }
    return std::nullopt;
  }

  /// pandas writes a row of index names under the header when the index has any.
  bool is_index_names(const CsvRow& row, const std::string& frame) const {
    return row.span.offset == labels_.header.end() && blank_from(row, labels_.index_width) &&
           frame.find('.') == std::string::npos;
  }

  void read_row(const CsvRow& row) {
    if (row.blank() && row.error.empty()) {
      if (row.cells.size() > 1) labels_.quirks.insert("has rows of empty cells");
      return;
    }
    std::string frame = frame_of(row);
    if (row.error.empty() && is_index_names(row, frame)) {
      labels_.rows_offset = row.span.end();
      return;
    }
    check_table_size(path_, table_.rows.size() + labels_.damage.size() + 1, table_.columns.size());
    if (auto damage = damage_of(row, frame)) {
      labels_.damage.push_back(std::move(*damage));
      return;
    }
    const std::size_t start = table_.cells.size();
    table_.add_row(std::move(frame), row.line, row.span);
    const std::size_t given = row.cells.size() - labels_.index_width;
    short_rows_ = short_rows_ || given < table_.columns.size();
    if (given > table_.columns.size()) labels_.quirks.insert(kEmptyColumns);
    for (std::size_t i = 0; i < std::min(given, table_.columns.size()); ++i) {
      table_.cells[start + i] = value_of(row.cells[labels_.index_width + i]);
    }
  }

  Value value_of(const CsvCell& cell) {
    const Value value = parse_value(cell.raw, cell.offset, labels_.dialect.decimal_mark);
    if (value.present() || cell.raw.empty()) return value;
    if (is_blank(cell)) labels_.quirks.insert(kSpaces);
    const bool not_available = std::ranges::find(kNotAvailable, trim(cell.raw)) != kNotAvailable.end();
    return not_available ? Value{.offset = cell.offset} : value;
  }

  static constexpr std::string_view kCapitals = "has capital letters in the header's own words";
  static constexpr std::string_view kEmptyColumns = "has empty columns after the last body part";

  CsvLabels& labels_;
  Table& table_;
  const std::string& path_;
  CsvReader reader_;
  bool padded_ = false;
  bool short_rows_ = false;
};

bool ends_line(std::string_view text) { return text.ends_with('\n') || text.ends_with('\r'); }

std::string_view line_end(const CsvLabels& csv) {
  const std::string_view header =
      std::string_view(csv.file.text).substr(csv.header.offset, csv.header.length);
  if (header.find("\r\n") != std::string_view::npos) return "\r\n";
  return header.find('\r') != std::string_view::npos ? "\r" : "\n";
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

}  // namespace

CsvContent classify_csv(std::string_view head) {
  const std::string text = decode_head(head);
  CsvReader reader(text, dialect_of(text), {});
  CsvRow row;
  if (!find_scorer_row(reader, row) || !next_filled(reader, row)) return CsvContent::other;
  if (!is_named(row, "individuals") && !is_named(row, "bodyparts")) return CsvContent::other;
  // A wide file's coords row lies past the head, but a network's name as the scorer tells as much.
  const bool predicted =
      text.find("likelihood") != std::string::npos || text.find(",DLC_") != std::string::npos;
  return predicted ? CsvContent::predictions : CsvContent::labels;
}

CsvLabels read_csv_labels(TextFile file, const std::string& path) {
  if (file.text.starts_with("PK\3\4"))
    throw Malformed("this is an Excel workbook under a CSV's name; save it as CSV");
  CsvLabels labels{.file = std::move(file)};
  const std::string& text = labels.file.text;
  if (!labels.file.error.empty()) throw Malformed(labels.file.error, line_at(text, text.size()));
  if (trim(text).empty()) throw Malformed("the file is empty");
  labels.dialect = dialect_of(text);
  if (labels.dialect.separator != ',') labels.quirks.insert("is not separated by commas");
  if (labels.dialect.decimal_mark != '.') labels.quirks.insert("has decimal commas");
  Parser(labels, path).read();
  return labels;
}

Problem saved_otherwise(const CsvLabels& csv) {
  const std::string quirks = join(std::vector<std::string>(csv.quirks.begin(), csv.quirks.end()), ", and ");
  Problem problem{.rule = "text-syntax",
                  .message = "DeepLabCut's convertcsv2h5 cannot read a CSV that " + quirks,
                  .severity = Severity::warning,
                  .consequence = "training reads the .h5, which cannot be made again from this CSV"};
  if (!csv.damage.empty()) return problem;
  problem.repair = Repair::fix_text;
  problem.mends = {{.field = "the file", .before = quirks, .after = "is as pandas writes it"}};
  return problem;
}

std::string plain_csv(const CsvLabels& csv, std::string_view text, const std::string& path) {
  const CsvLabels now = read_csv_labels({.text = std::string(text)}, path);
  const std::size_t width = now.index_width + now.table.columns.size();
  const std::string_view line_end = text.find("\r\n") == std::string_view::npos ? "\n" : "\r\n";
  const bool padded = csv.quirks.contains(kSpaces);
  CsvReader reader(text, now.dialect, path);
  std::string plain;
  for (CsvRow row; reader.next(row);) {
    if (row.blank() || row.span.offset < now.header.offset) continue;
    const bool header = row.span.offset < now.header.end();
    for (std::size_t i = 0; i < std::min(width, row.cells.size()); ++i) {
      std::string cell = row.cells[i].text();
      const bool number = !header && i >= now.index_width;
      if (padded || header || number) cell = std::string(trim(cell));
      if (header && (i == 0 || is_named(row, "coords"))) cell = to_lower(cell);
      if (number && parse_value(cell, 0, now.dialect.decimal_mark).present())
        std::ranges::replace(cell, ',', '.');
      plain += (i > 0 ? "," : "") + as_cell(cell, {});
    }
    plain += line_end;
  }
  return plain;
}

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
  return splices;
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
