#include "formats/dlc/csv_labels.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "model/text.h"

namespace dsvalidate::dlc {
namespace {

using namespace std::string_view_literals;

/// What pandas reads as NaN, beside the spellings of "nan" itself.
constexpr std::array kNotAvailable{"#N/A"sv,   "#N/A N/A"sv, "#NA"sv,  "-1.#IND"sv, "-1.#QNAN"sv,
                                   "1.#IND"sv, "1.#QNAN"sv,  "<NA>"sv, "N/A"sv,     "NA"sv,
                                   "NULL"sv,   "None"sv,     "n/a"sv,  "null"sv};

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
      return CsvLabels::Damage{std::move(cause), row.line, row.span};
    };
    const std::size_t width = labels_.index_width + table_.columns.size();
    if (!row.error.empty()) return damage(row.error);
    if (frame.empty()) return damage("the row does not start with the path of a frame");
    if (!blank_from(row, width)) {
      CsvLabels::Damage wide = damage(
          fmt::format("the row has {} cells and the header {}, so its values cannot be matched to body parts",
                      row.cells.size(), width));
      wide.too_wide = true;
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
  static constexpr std::string_view kSpaces = "has spaces between its separators";

  CsvLabels& labels_;
  Table& table_;
  const std::string& path_;
  CsvReader reader_;
  bool padded_ = false;
  bool short_rows_ = false;
};

}  // namespace

CsvContent classify_csv(std::string_view head) {
  const std::string text = decode_head(head);
  CsvReader reader(text, sniff_csv_dialect(text), {});
  CsvRow row;
  if (!find_scorer_row(reader, row) || !next_filled(reader, row)) return CsvContent::other;
  if (!is_named(row, "individuals") && !is_named(row, "bodyparts")) return CsvContent::other;
  // A wide file's coords row lies past the head, but a network's name as the scorer tells as much.
  const bool predicted =
      text.find("likelihood") != std::string::npos || text.find(",DLC_") != std::string::npos;
  return predicted ? CsvContent::predictions : CsvContent::labels;
}

CsvLabels read_csv_labels(std::string bytes, const std::string& path) {
  if (bytes.starts_with("PK\3\4"))
    throw Malformed("this is an Excel workbook under a CSV's name; save it as CSV");
  CsvLabels labels{.file = decode_text(std::move(bytes))};
  const std::string& text = labels.file.text;
  if (!labels.file.error.empty()) throw Malformed(labels.file.error, line_at(text, text.size()));
  if (trim(text).empty()) throw Malformed("the file is empty");
  labels.dialect = sniff_csv_dialect(text);
  if (labels.file.encoding.name != "UTF-8") labels.quirks.insert("is not saved as UTF-8");
  if (labels.dialect.separator != ',') labels.quirks.insert("is not separated by commas");
  if (labels.dialect.decimal_mark != '.') labels.quirks.insert("has decimal commas");
  Parser(labels, path).read();
  return labels;
}

}  // namespace dsvalidate::dlc
