#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/box_csv/form.h"
#include "formats/box_csv/table.h"
#include "formats/layout.h"
#include "formats/text_format.h"
#include "model/sample.h"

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
    case Group::Fault::other_header:
      return malformed(
          "a header with other columns comes here; give the rows below it the first one's columns");
    default:
      return {.rule = "field-missing", .message = "the row has no filename", .variant = "other"};
  }
}

Span with_quotes(const CsvCell& cell) {
  return cell.quoted ? Span{cell.offset - 1, cell.raw.size() + 2} : cell.span();
}

void add_object(const Table& table, const Row& row, Sample& sample) {
  const auto index = static_cast<std::uint32_t>(sample.objects.size());
  Object& object = sample.objects.emplace_back();
  object.line = row.line;
  object.source = {row.offset, row.length};
  if (row.rotated != 0) object.doubt = "the box is rotated";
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
  object.class_source = with_quotes(label);
  // A space after every separator is layout. One after a name is a second spelling of it.
  if (!label.quoted) object.label->erase(0, object.label->find_first_not_of(' '));
}

Problem sizes_differ(const Table& table, const Row& first, const Row& row) {
  const auto size_on = [&](const Row& each) {
    return in_quotes(
        fmt::format("{}x{}", trim(table.cell(each, kWidth).raw), trim(table.cell(each, kHeight).raw)));
  };
  return {
      .rule = "image-size-mismatch",
      .message = fmt::format("this row gives the size as {}, and line {} as {}; if they are two photos, give "
                             "each a name of its own",
                             size_on(row), first.line, size_on(first)),
      .line = row.line};
}

Sample damage_of(const Table& table, const Row& row, Group::Fault fault) {
  Sample sample{.kind = Sample::Kind::damage, .line = row.line, .source = {row.offset, row.length}};
  const std::string_view text = std::string_view(table.file.text).substr(row.offset, row.length);
  if (fault == Group::Fault::too_many_cells) {
    sample.drop_blocker = kRowNeedsQuotes;
  } else if (fault == Group::Fault::other_header) {
    sample.drop_blocker = "the rows below this header would be read by the wrong columns";
  } else if (holds_numbers(text, 4)) {
    sample.drop_blocker = "the row still holds a box, and only needs mending";
  }
  sample.problems.emplace_back(problem_of(fault, *table.header)).evidence = trim(text);
  return sample;
}

Sample image_of(const Table& table, const Row& row) {
  Sample sample{.line = row.line,
                .source = {row.offset, row.length},
                .image = std::string(trim(table.cell(row, kFilename).text()))};
  if (row.folder.length > 0)
    sample.image_aliases.push_back(
        path::join(std::string(trim(table.cell(row.folder).text())), sample.image));
  if (table.header->has_size()) {
    sample.width = table.number(row, kWidth);
    sample.height = table.number(row, kHeight);
  }
  return sample;
}

/// A row that cannot be read, or an image for each size that the rows declare. An object's `source` is its
/// row, and a sample's is the first of them.
std::vector<Sample> samples_of(const Table& table, const Group& group) {
  const Row& first = table.rows[group.first];
  if (group.fault != Group::Fault::none) return {damage_of(table, first, group.fault)};
  std::vector<Sample> samples;
  samples.push_back(image_of(table, first));
  samples[0].objects.reserve(group.rows);
  std::map<std::pair<double, double>, std::size_t> other_sizes;
  bool agree = true;
  for (const Row* row = &first; row != nullptr; row = table.after(*row)) {
    std::size_t index = 0;
    const Value width = table.number(*row, kWidth);
    const Value height = table.number(*row, kHeight);
    if (table.header->has_size() &&
        !(unchanged(samples[0].width, width) && unchanged(samples[0].height, height))) {
      // A size that is left out is no second photo.
      if (width.number > 0 && height.number > 0 && samples[0].width.number > 0 &&
          samples[0].height.number > 0) {
        index = other_sizes.try_emplace({width.number, height.number}, samples.size()).first->second;
        if (index == samples.size()) samples.push_back(image_of(table, *row));
      }
      if (std::exchange(agree, false)) samples[index].problems.push_back(sizes_differ(table, first, *row));
    }
    add_object(table, *row, samples[index]);
  }
  if (samples.size() == 1) return samples;
  for (Sample& sample : samples) {
    for (Object& object : sample.objects)
      object.doubt = "rows with this image's name declare different sizes";
  }
  return samples;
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
    notice.problems.push_back({.rule = "text-syntax",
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

/// What there is to say about the file as a whole. It may have no problems.
Sample notice_of(const Table& table, const LabelFile& file) {
  Sample notice{.kind = Sample::Kind::notice};
  const std::string& text = table.file.text;
  if (table.header) {
    check_header(table, notice);
    check_form(table, file, notice.problems);
  } else if (!trim(text).empty()) {
    notice.problems.push_back(
        {.rule = "file-malformed",
         .message =
             "no header names the columns; it should be filename,width,height,class,xmin,ymin,xmax,ymax",
         .line = 1});
  }
  return notice;
}

class TableSplicer : public Splicer {
 public:
  TableSplicer(const Table& table, const LabelFile& file)
      : Splicer(table.file.text), table_(table), file_(file) {}

  std::vector<Splice> finish() override { return with_form_mended(table_, file_, Splicer::finish()); }

 private:
  std::string spell_name(const std::string& name) const override { return as_cell(name, table_.dialect); }

  Splice write(const Value& before, const Value& after) const override {
    const std::string number = spell(after, text(), table_.dialect.decimal_mark);
    if (number.find(table_.dialect.separator) == std::string::npos) return {before.span(), number};
    const std::size_t start = text().find_last_not_of(' ', before.offset - 1) + 1;
    if (text().substr(0, start).ends_with('"')) return {before.span(), number};
    const std::size_t end = std::min(text().find_first_not_of(' ', before.span().end()), text().size());
    return {{start, end - start}, fmt::format("\"{}\"", number)};
  }

  void set_size(const Sample& sample, const SetSize& edit) override {
    for (std::size_t i = 0; i < sample.objects.size(); ++i) {
      if (drops(i)) continue;
      const Row& row = table_.row_at(sample.objects[i].source.offset);
      set(table_.number(row, kWidth), edit.width);
      set(table_.number(row, kHeight), edit.height);
    }
  }

  const Table& table_;
  const LabelFile& file_;
};

/// The notice, then each group of rows.
class TableEntries : public Entries {
 public:
  TableEntries(const LabelFile& file, unsigned jobs)
      : file_(file),
        with_line_ends_(with_line_ends(file.text)),
        table_(read_table(with_line_ends_ ? *with_line_ends_ : static_cast<const TextFile&>(file), file.path,
                          jobs)) {}

  const Table& table() const { return table_; }

  std::size_t size() const override { return 1 + table_.groups.size(); }
  std::unique_ptr<Splicer> splicer() const override { return std::make_unique<TableSplicer>(table_, file_); }

  std::vector<std::string> image_names() const override {
    std::set<std::string> names;
    for (const Group& group : table_.groups)
      names.emplace(trim(table_.cell(table_.rows[group.first], kFilename).text()));
    return {names.begin(), names.end()};
  }

  void check_image_name(Sample& sample, const ImageNames& names) const override {
    // A script that is given a stem or a frame's number makes the name itself.
    std::optional<Problem> problem =
        layout::is_image_name(sample.image) ? names.check(sample, kColumnNames[kFilename]) : std::nullopt;
    if (!problem) return;
    const std::string name = table_.header->folder ? "" : names.working_name(sample);
    for (std::size_t i = 0; !name.empty() && i < sample.objects.size(); ++i) {
      const CsvCell cell = table_.cell(table_.row_at(sample.objects[i].source.offset), kFilename);
      problem->repair = Repair::fix_paths;
      problem->mends.push_back({with_quotes(cell), as_cell(name, table_.dialect),
                                i == 0 ? kColumnNames[kFilename] : "", sample.image, name});
    }
    sample.problems.push_back(std::move(*problem));
  }

  void read(std::size_t index, const SampleVisitor& visit) const override {
    if (index > 0) {
      for (Sample& sample : samples_of(table_, table_.groups[index - 1])) visit(sample);
    } else if (Sample notice = notice_of(table_, file_); !notice.problems.empty()) {
      visit(notice);
    }
  }

 private:
  const LabelFile& file_;
  std::optional<TextFile> with_line_ends_;
  Table table_;
};

std::unique_ptr<Entries> parse(const LabelFile& file, Dataset& dataset, unsigned jobs) {
  auto entries = std::make_unique<TableEntries>(file, jobs);
  const Table& table = entries->table();
  // The usual converter takes the size from the image, so a table may do without those columns.
  dataset.storage.needs_size = dataset.storage.editable.size = table.header && table.header->has_size();
  if (table.header && table.header->open_images) {
    dataset.storage.unit = Unit::fraction;
    dataset.storage.tolerance = 1e-5;
    dataset.storage.least_decimals = 6;
  }
  return entries;
}

Match match(const std::string& path, std::string_view head) {
  CsvReader reader(head, dialect_of(head), path);
  const auto header = find_header(reader);
  // A record's bytes may hold any text, but no table holds a zero.
  return header && (!header->titled || head.find('\0') == std::string_view::npos) ? Match::sure
                                                                                  : Match::other;
}

}  // namespace
}  // namespace dsvalidate::box_csv

const dsvalidate::Format& dsvalidate::box_csv_format() {
  static const TextDriver format(
      {.storage = {.format = "csv",
                   .image_needs_object = true,
                   .editable = {.class_names = Editable::Names::any}},
       .title = "box CSV",
       .extensions = {".csv", ".tsv"},
       .match = box_csv::match,
       .text_loader = [](const Encoding&) { return TextLoader{.name = "pandas", .skips_mark = true}; },
       .derived = "any TFRecord of this table. If the table came from XML files, fix those too, or the next "
                  "conversion brings the faults back",
       .parse = box_csv::parse});
  return format;
}
