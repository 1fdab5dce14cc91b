#include "formats/box_csv/samples.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/text.h"

namespace dsvalidate::box_csv {
namespace {

Problem problem_of(Group::Fault fault, const Header& header) {
  const auto malformed = [](std::string message) {
    return Problem{.rule = "file-malformed", .message = std::move(message)};
  };
  switch (fault) {
    case Group::Fault::quote:
      return malformed("a quote opens a cell and never closes");
    case Group::Fault::too_few_cells:
      return malformed(fmt::format("the row has fewer cells than the header's {}", header.cells));
    case Group::Fault::too_many_cells:
      return malformed(
          fmt::format("the row has more cells than the header's {}; a name or number that holds the "
                      "separator needs quotes",
                      header.cells));
    case Group::Fault::repeated_header:
      return malformed("the header comes again, as when two files are joined end to end");
    default:
      return {.rule = "field-missing", .message = "the row has no filename", .variant = "other"};
  }
}

void add_object(const Table& table, const Row& row, Sample& sample) {
  const auto index = static_cast<std::uint32_t>(sample.objects.size());
  Object& object = sample.objects.emplace_back();
  object.line = row.line;
  object.source = {row.offset, row.length};
  if (table.header->has_box()) {
    object.box = {table.number(row, kXmin), table.number(row, kYmin), table.number(row, kXmax),
                  table.number(row, kYmax)};
  }
  if (!table.header->has(kClass)) return;
  const CsvCell label = table.cell(row, kClass);
  if (trim(label.raw).empty()) {
    sample.problems.push_back(
        {.rule = "field-missing", .message = "the row has no class", .variant = "labels", .object = index});
    return;
  }
  object.label = label.text();
  // A space after every separator is layout. One after a name is a second spelling of it.
  if (!label.quoted) object.label->erase(0, object.label->find_first_not_of(' '));
}

void check_sizes_agree(const Table& table, const Row& first, Sample& sample) {
  const auto size_on = [&](const Row& row) {
    return fmt::format("{}x{}", trim(table.cell(row, kWidth).raw), trim(table.cell(row, kHeight).raw));
  };
  for (const Row* row = table.after(first); row != nullptr; row = table.after(*row)) {
    if (unchanged(sample.width, table.number(*row, kWidth)) &&
        unchanged(sample.height, table.number(*row, kHeight))) {
      continue;
    }
    sample.problems.push_back(
        {.rule = "image-size-mismatch",
         .message = fmt::format("this row gives the size as {}, and line {} as {}", in_quotes(size_on(*row)),
                                first.line, in_quotes(size_on(first))),
         .line = row->line});
    return;
  }
}

/// Whether the header puts an axis's max first, above values that nearly all have the min first.
bool names_look_exchanged(const Table& table, Column min, Column max) {
  if (*table.header->cell_of[min] < *table.header->cell_of[max]) return false;
  const auto swapped = static_cast<std::size_t>(std::ranges::count_if(table.rows, [&](const Row& row) {
    return table.number(row, min).number > table.number(row, max).number;
  }));
  return swapped > 1 && swapped * 10 >= table.rows.size() * 9;
}

void check_header(const Table& table, Sample& notice) {
  const Header& header = *table.header;
  for (const Column column : {kClass, kXmin, kYmin, kXmax, kYmax}) {
    if (header.has(column)) continue;
    notice.problems.push_back(
        {.rule = "field-missing",
         .message = fmt::format("the header has no column \"{}\"", kColumnNames[column]),
         .variant = column == kClass ? "labels" : "coordinate",
         .line = header.line});
  }
  if (header.has_box() &&
      (names_look_exchanged(table, kXmin, kXmax) || names_look_exchanged(table, kYmin, kYmax))) {
    notice.remarks.emplace_back(
        "The header names the max before the min, but the rows have the min first. Exchange those names: "
        "only "
        "the header's line needs the change.");
  }
}

void remark_on_form(const Table& table, Sample& notice) {
  if (table.aside_line > 0) {
    notice.remarks.push_back(
        fmt::format("Line {} holds units or totals, and was passed over. Delete it: a converter such as "
                    "generate_tfrecord.py takes it for a box.",
                    table.aside_line));
  }
  std::vector<std::string> oddities;
  const std::string& encoding = table.file.encoding.name;
  if (encoding != "UTF-8") oddities.push_back(fmt::format("the encoding {}", encoding));
  if (table.dialect.separator != ',') oddities.emplace_back("a separator other than the comma");
  if (table.dialect.decimal_mark != '.') oddities.emplace_back("decimal commas");
  if (table.header->titled) oddities.emplace_back("text above its header");
  if (table.header->renamed)
    oddities.emplace_back("columns under other names than the usual lower-case ones");
  if (oddities.empty()) return;
  notice.remarks.push_back(fmt::format(
      "The CSV has {}. A script that reads it with pandas' defaults, as generate_tfrecord.py does, "
      "must be told so.",
      join(oddities, ", and ")));
}

}  // namespace

Sample sample_of(const Table& table, const Group& group) {
  const Row& first = table.rows[group.first];
  Sample sample{.line = first.line, .source = {first.offset, first.length}};
  if (group.fault != Group::Fault::none) {
    sample.kind = Sample::Kind::damage;
    if (group.fault == Group::Fault::too_many_cells) sample.drop_blocker = kRowNeedsQuotes;
    sample.problems.push_back(problem_of(group.fault, *table.header));
    return sample;
  }
  sample.image = trim(table.cell(first, kFilename).text());
  if (table.header->has_size()) {
    sample.width = table.number(first, kWidth);
    sample.height = table.number(first, kHeight);
    check_sizes_agree(table, first, sample);
  }
  sample.objects.reserve(group.rows);
  for (const Row* row = &first; row != nullptr; row = table.after(*row)) add_object(table, *row, sample);
  return sample;
}

Sample notice_of(const Table& table) {
  Sample notice{.kind = Sample::Kind::notice};
  const std::string& text = table.file.text;
  if (!table.file.error.empty()) {
    notice.problems.push_back(
        {.rule = "file-malformed", .message = table.file.error, .line = line_at(text, text.size())});
  }
  if (table.header) {
    check_header(table, notice);
    remark_on_form(table, notice);
  } else if (!trim(text).empty()) {
    notice.problems.push_back(
        {.rule = "file-malformed",
         .message =
             "no header names the columns; it should be filename,width,height,class,xmin,ymin,xmax,ymax",
         .line = 1});
  }
  return notice;
}

}  // namespace dsvalidate::box_csv
