#include "formats/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/box_csv/table.h"
#include "formats/folders.h"
#include "formats/text_samples.h"
#include "model/sample.h"

namespace dsvalidate::box_csv {

/// What there is to say about the file as a whole. It may have neither problems nor remarks.
Sample notice_of(const Table& table);

/// All the arguments outlive the rewriter.
std::unique_ptr<Rewriter> make_rewriter(const Table& table, const Dataset& dataset, FileSystem& fs,
                                        Output& output);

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
  if (fault == Group::Fault::too_many_cells) {
    sample.drop_blocker = kRowNeedsQuotes;
  } else if (fault == Group::Fault::other_header) {
    sample.drop_blocker = "the rows below this header would be read by the wrong columns";
  } else if (holds_numbers(std::string_view(table.file.text).substr(row.offset, row.length), 4)) {
    sample.drop_blocker = "the row still holds a box, and only needs mending";
  }
  sample.problems.push_back(problem_of(fault, *table.header));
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

Sample notice_of(const Table& table) {
  Sample notice{.kind = Sample::Kind::notice};
  const std::string& text = table.file.text;
  if (table.file.error.empty()) {
    check_encoding(table.file.encoding, {.name = "pandas", .skips_mark = true}, notice.problems);
  } else {
    notice.problems.push_back(unreadable(table.file));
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

namespace {

class TableRewriter : public Rewriter {
 public:
  TableRewriter(const Table& table, const Dataset& dataset, FileSystem& fs, Output& output)
      : table_(table), dataset_(dataset), fs_(fs), output_(output) {}

  void apply(const Sample& sample, std::span<const Edit> edits) override {
    std::vector<bool> dropped(sample.objects.size());
    const SetSize* size = nullptr;
    for (const Edit& edit : edits) {
      if (const auto* set = std::get_if<SetBox>(&edit)) {
        const Row& row = table_.row_at(sample.objects[set->object].source.offset);
        for (const Column column : {kXmin, kYmin, kXmax, kYmax})
          set_cell(row, column, set->box[column - kXmin]);
      } else if (const auto* drop = std::get_if<DropObject>(&edit)) {
        dropped[drop->object] = true;
      } else if (std::holds_alternative<DropSample>(edit)) {
        dropped.assign(dropped.size(), true);
        if (sample.objects.empty()) splices_.push_back({sample.source, ""});
      } else if (table_.header->has_size() && std::holds_alternative<SetSize>(edit)) {
        size = &std::get<SetSize>(edit);
      }
    }
    for (std::size_t i = 0; i < sample.objects.size(); ++i) {
      const Span source = sample.objects[i].source;
      if (dropped[i]) {
        splices_.push_back({source, ""});
      } else if (size != nullptr) {
        set_cell(table_.row_at(source.offset), kWidth, size->width);
        set_cell(table_.row_at(source.offset), kHeight, size->height);
      }
    }
  }

  void finish() override {
    if (splices_.empty()) return;
    const std::string bytes = read_file(fs_, dataset_.files[0], limits::kTextFileBytes);
    if (decode_text(bytes, fs_.encoding()).text != table_.file.text) {
      throw Error(fmt::format("{} changed while it was being fixed", dataset_.files[0]));
    }
    write_spliced(output_, dataset_, 0, bytes, table_.file.encoding, std::move(splices_));
  }

 private:
  void set_cell(const Row& row, Column column, const Value& after) {
    const Value before = table_.number(row, column);
    if (unchanged(before, after)) return;
    std::string text = spell(after, table_.file.text, table_.dialect.decimal_mark);
    Span span = before.span();
    const CsvCell cell = table_.cell(row, column);
    if (!cell.quoted && text.find(table_.dialect.separator) != std::string::npos) {
      text = fmt::format("\"{}\"", text);
      span = cell.span();
    }
    splices_.push_back({span, std::move(text)});
  }

  const Table& table_;
  const Dataset& dataset_;
  FileSystem& fs_;
  Output& output_;
  std::vector<Splice> splices_;
};

}  // namespace

std::unique_ptr<Rewriter> make_rewriter(const Table& table, const Dataset& dataset, FileSystem& fs,
                                        Output& output) {
  return std::make_unique<TableRewriter>(table, dataset, fs, output);
}

}  // namespace dsvalidate::box_csv

namespace dsvalidate {
namespace {

using box_csv::Header;

constexpr Traits kTraits{.format = "csv", .image_needs_object = true};

std::optional<Header> header_in(std::string_view head, const std::string& path) {
  CsvReader reader(head, box_csv::dialect_of(head), path);
  return box_csv::find_header(reader);
}

Dataset dataset_of(FileSystem& fs, const std::string& path, const std::optional<Header>& header) {
  Dataset dataset{.path = path, .traits = kTraits, .files = {path}};
  // The usual converter takes the size from the image, so a table may do without those columns.
  dataset.traits.needs_size = header && header->has_size();
  dataset.split = folders::split_mentioned(path::stem(path));
  if (dataset.split.empty()) dataset.split = folders::split_named(folders::name_of(fs, path::parent(path)));
  return dataset;
}

class TableReader : public Reader {
 public:
  TableReader(const Dataset& dataset, FileSystem& fs, unsigned jobs)
      : dataset_(dataset),
        fs_(fs),
        table_(box_csv::read_table(read_text(fs, dataset.files[0]), dataset.files[0], jobs)),
        image_folders_(folders::image_folders_near(fs, path::parent(dataset.files[0]), dataset.split)) {}

  std::optional<Batch> next_batch() override {
    constexpr std::uint64_t kBatchBytes = 128 << 10;
    if (std::exchange(at_start_, false)) {
      return Batch{.read = [this](const SampleVisitor& visit) {
        Sample notice = box_csv::notice_of(table_);
        if (!notice.problems.empty() || !notice.remarks.empty()) visit(notice);
      }};
    }
    const std::size_t first = next_;
    std::uint64_t bytes = 0;
    while (next_ < table_.groups.size() && bytes < kBatchBytes) bytes += table_.groups[next_++].bytes;
    if (first == next_) return std::nullopt;
    return Batch{.input_bytes = bytes, .read = [this, first, last = next_](const SampleVisitor& visit) {
                   for (std::size_t group = first; group < last; ++group) {
                     for (Sample& sample : box_csv::samples_of(table_, table_.groups[group])) {
                       sample.image_folders = &image_folders_;
                       visit(sample);
                     }
                   }
                 }};
  }

  std::unique_ptr<Rewriter> rewriter(Output& output) override {
    return box_csv::make_rewriter(table_, dataset_, fs_, output);
  }

 private:
  const Dataset& dataset_;
  FileSystem& fs_;
  box_csv::Table table_;
  std::vector<std::string> image_folders_;
  bool at_start_ = true;
  std::size_t next_ = 0;
};

class BoxCsvFormat : public Format {
 public:
  std::string_view name() const override { return kTraits.format; }

  bool recognises(FileSystem& /*fs*/, const std::string& path, std::string_view head) const override {
    // A record's bytes may hold any text, but no table holds a zero.
    const std::string text = decode_head(head);
    const auto header = header_in(text, path);
    return header && (!header->titled || text.find('\0') == std::string::npos);
  }

  bool suggested_by_name(const std::string& path) const override {
    return folders::has_extension(path, ".csv") || folders::has_extension(path, ".tsv");
  }

  Dataset from_file(FileSystem& fs, const std::string& path) const override {
    return dataset_of(fs, path, header_in(folders::head_of(fs, path), path));
  }

  std::vector<Dataset> search(FileSystem& fs, Folder& folder) const override {
    std::vector<Dataset> found;
    std::erase_if(folder.entries, [&](const FolderEntry& entry) {
      if (entry.kind != FileKind::file || !suggested_by_name(entry.name)) return false;
      const std::string path = path::join(folder.path, entry.name);
      const auto header = header_in(folders::head_of(fs, path), path);
      if (header) found.push_back(dataset_of(fs, path, header));
      return header.has_value();
    });
    return found;
  }

  std::unique_ptr<Reader> open(Dataset& dataset, const ReadContext& context) const override {
    return std::make_unique<TableReader>(dataset, context.fs, context.jobs);
  }

  std::string next_step(const Dataset& dataset, const std::string& output) const override {
    return fmt::format(
        "Make any TFRecord again from {}. If the table came from XML files, fix those too, or the next "
        "conversion brings the faults back.",
        output.empty() ? dataset.path : output);
  }
};

}  // namespace

const Format& box_csv_format() {
  static const BoxCsvFormat format;
  return format;
}

}  // namespace dsvalidate
