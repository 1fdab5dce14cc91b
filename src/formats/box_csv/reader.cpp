#include "formats/box_csv/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <set>
#include <utility>

#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/image_names.h"
#include "formats/layout.h"
#include "formats/text_format.h"
#include "formats/text_objects.h"

namespace dsvalidate::box_csv {
namespace {

Problem problem_of(RowKind fault, const Header& header) {
  const auto malformed = [](std::string message) {
    return Problem{.rule = "file-malformed", .message = std::move(message)};
  };
  switch (fault) {
    case RowKind::quote:
      return malformed("a quote opens a cell and never closes");
    case RowKind::too_few_cells:
      return malformed(fmt::format("the row has fewer cells than the header's {}", header.cells));
    case RowKind::too_many_cells:
      return malformed(
          fmt::format("the row has more cells than the header's {}; a name or number that holds the "
                      "separator needs quotes",
                      header.cells));
    case RowKind::repeated_header:
      return malformed("the header comes again, as when two files are joined end to end");
    case RowKind::other_header:
      return malformed(
          "a header with other columns comes here; give the rows below it the first one's columns");
    default:
      return {.rule = "field-missing", .message = "the row has no filename", .variant = "other"};
  }
}

/// The sample of a row that cannot be read.
Sample damage_of(const Table& table, const CsvRow& row, RowKind kind) {
  Sample sample{.kind = Sample::Kind::damage, .line = row.line, .source = row.span};
  if (kind == RowKind::too_many_cells) {
    sample.drop_blocker = kRowNeedsQuotes;
  } else if (kind == RowKind::other_header) {
    sample.drop_blocker = "the rows below this header would be read by the wrong columns";
  } else if (holds_numbers(row.text, 4)) {
    sample.drop_blocker = "the row still holds a box, and only needs mending";
  }
  sample.problems.emplace_back(problem_of(kind, table.header)).evidence = trim(row.text);
  return sample;
}

void add_object(const Table& table, const CsvRow& row, Sample& sample) {
  const Header& header = table.header;
  Object& object = sample.objects.emplace_back();
  object.line = row.line;
  object.source = row.span;
  if (header.angle) {
    const Value angle = table.number(Table::cell_at(row, header.angle));
    if (angle.garbled || (angle.finite() && angle.number != 0)) object.doubt = "the box is rotated";
  }
  if (header.has_box()) {
    object.box = {table.number(row, kXmin), table.number(row, kYmin), table.number(row, kXmax),
                  table.number(row, kYmax)};
  }
  object.rest = hash_beside_box(object, row.text);
  if (!header.has(kClass)) return;
  const CsvCell& label = table.cell(row, kClass);
  if (trim(label.raw).empty()) {
    report_on_object(sample, "field-missing", "the row has no class", "labels");
    return;
  }
  object.class_source = with_quotes(label);
  if (label.quoted) {
    object.label = label.text();
  } else {
    // A space after every separator is layout. One after a name is a second spelling of it.
    object.label.emplace(label.raw.substr(label.raw.find_first_not_of(' ')));
  }
}

std::string size_in_quotes(std::string_view width, std::string_view height) {
  return in_quotes(fmt::format("{}x{}", trim(width), trim(height)));
}

/// Makes samples of one group after the other: for an image, one for each size that its rows declare. An
/// object's `source` is its row, and a sample's is the first of them.
class GroupReader {
 public:
  GroupReader(const Source& source, const Table& table, const SampleVisitor& visit)
      : table_(table), visit_(visit), rows_({}, table.dialect, source.path()) {}

  void move_to(std::string_view text, CsvPlace start) { rows_.move_to(text, start); }
  std::uint64_t line() const { return rows_.place().line; }

  /// Takes the rows that start before `stop`.
  void read(Group group, std::uint64_t stop) {
    const std::size_t cells = group.is_image != 0 ? table_.header.used_cells : CsvReader::kAllCells;
    while (rows_.place().offset < stop && rows_.next(row_, cells)) {
      if (group.is_image != 0) {
        if (!trim(table_.cell(row_, kFilename).raw).empty()) add_object(table_, row_, sample_for(row_));
      } else if (const RowKind kind = table_.kind_of(row_); kind >= RowKind::quote) {
        Sample damage = damage_of(table_, row_, kind);
        visit_(damage);
      }
    }
  }

  /// Hands the image over. The next row starts another.
  void end_group() {
    for (Sample& sample : samples_) {
      if (samples_.size() > 1) {
        for (Object& object : sample.objects)
          object.doubt = "rows with this image's name declare different sizes";
      }
      visit_(sample);
      spare_ = std::move(sample.objects);
      spare_.clear();
    }
    samples_.clear();
    other_sizes_.clear();
    sizes_agree_ = true;
  }

 private:
  void start_sample(const CsvRow& row) {
    Sample& sample = samples_.emplace_back();
    sample.line = row.line;
    sample.source = row.span;
    const CsvCell& name = table_.cell(row, kFilename);
    sample.image = CsvCell{.raw = trim(name.raw), .quoted = name.quoted}.text();
    sample.objects.swap(spare_);
    if (const CsvCell& folder = Table::cell_at(row, table_.header.folder); !folder.raw.empty())
      sample.image_aliases.push_back(path::join(std::string(trim(folder.text())), sample.image));
    if (!table_.header.has_size()) return;
    sample.width = table_.number(row, kWidth);
    sample.height = table_.number(row, kHeight);
  }

  Sample& sample_for(const CsvRow& row) {
    const CsvCell& width_cell = table_.cell(row, kWidth);
    const CsvCell& height_cell = table_.cell(row, kHeight);
    if (samples_.empty()) {
      start_sample(row);
      width_ = width_cell.raw;
      height_ = height_cell.raw;
      return samples_[0];
    }
    if (!table_.header.has_size() || (width_cell.raw == width_ && height_cell.raw == height_))
      return samples_[0];
    const Value width = table_.number(width_cell);
    const Value height = table_.number(height_cell);
    if (unchanged(samples_[0].width, width) && unchanged(samples_[0].height, height)) return samples_[0];
    std::size_t index = 0;
    // A size that is left out is no second photo.
    if (width.number > 0 && height.number > 0 && samples_[0].width.number > 0 &&
        samples_[0].height.number > 0) {
      index = other_sizes_.try_emplace({width.number, height.number}, samples_.size()).first->second;
      if (index == samples_.size()) start_sample(row);
    }
    if (std::exchange(sizes_agree_, false)) {
      samples_[index].problems.push_back(
          {.rule = "image-size-mismatch",
           .message =
               fmt::format("this row gives the size as {}, and line {} as {}; if they are two photos, give "
                           "each a name of its own",
                           size_in_quotes(width_cell.raw, height_cell.raw), samples_[0].line,
                           size_in_quotes(width_, height_)),
           .line = row.line});
    }
    return samples_[index];
  }

  const Table& table_;
  const SampleVisitor& visit_;
  CsvReader rows_;
  CsvRow row_;
  std::vector<Sample> samples_;
  std::vector<Object> spare_;  ///< Objects are large, so their room is kept from one image to the next.
  std::string width_;          ///< As the first row spells it.
  std::string height_;
  bool sizes_agree_ = true;
  std::map<std::pair<double, double>, std::size_t> other_sizes_;
};

class TableReader final : public Reader {
 public:
  TableReader(Dataset& dataset, const ReadContext& context, const Cuts& cuts)
      : dataset_(dataset),
        cuts_(cuts),
        source_(context.fs, dataset.files[0], cuts.held_bytes),
        index_(index_of(source_, context, cuts)),
        unread_(index_.portions.size()),
        image_folders_(layout::image_folders_near(context.fs, path::parent(source_.path()), dataset.split,
                                                  source_.path())),
        names_(context.fs, image_folders_, {}, [this] { return image_names(); }) {
    const std::optional<Table>& table = index_.table;
    // The usual converter takes the size from the image, so a table may do without those columns.
    dataset.storage.needs_size = dataset.storage.editable.size = table && table->header.has_size();
    if (table && table->header.open_images) {
      dataset.storage.unit = Unit::fraction;
      dataset.storage.tolerance = 1e-5;
      dataset.storage.least_decimals = 6;
    }
  }

  std::optional<Batch> next_batch() override {
    if (!std::exchange(started_, true))
      return Batch{.read = [this](const SampleVisitor& visit) { read_notices(visit); }};
    if (next_ == index_.portions.size()) return std::nullopt;
    const Portion& portion = index_.portions[next_];
    std::string packed = portion.scattered ? index_.scattered.take(next_) : "";
    ++next_;
    return Batch{.input_bytes = portion.block.bytes - share_of_indexing(portion.block.bytes),
                 .held_bytes = portion.block.bytes,
                 .read = [this, &portion, packed = std::move(packed)](const SampleVisitor& visit) {
                   read_portion(portion, packed, visit);
                 }};
  }

  void check_image_name(Sample& sample) const override {
    // A script that is given a stem or a frame's number makes the name itself.
    std::optional<Problem> problem =
        layout::is_image_name(sample.image) ? names_.check(sample, kColumnNames[kFilename]) : std::nullopt;
    if (!problem) return;
    if (const std::string name = index_.table->header.folder ? "" : names_.working_name(sample);
        !name.empty()) {
      problem->repair = Repair::fix_paths;
      problem->mends = {renaming(*index_.table, sample, name)};
    }
    sample.problems.push_back(std::move(*problem));
  }

  std::unique_ptr<Rewriter> rewriter(Output& output) override {
    return table_rewriter(source_, index_, dataset_, output, cuts_);
  }

 private:
  /// One about the file's bytes, and one about its table.
  void read_notices(const SampleVisitor& visit) const {
    Sample bytes{.kind = Sample::Kind::notice};
    if (source_.file().error.empty()) {
      check_encoding(index_.encoding, {.name = "pandas", .skips_mark = true}, bytes.problems);
    } else {
      bytes.problems.push_back(unreadable(source_.file()));
    }
    if (!bytes.problems.empty()) visit(bytes);

    Sample form{.kind = Sample::Kind::notice};
    if (index_.table) {
      check_form(source_, *index_.table, index_.form, form.problems);
    } else if (source_.size() > limits::kLineBytes ||
               !trim(source_.as_written({0, source_.size()})).empty()) {
      form.problems.push_back(
          {.rule = "file-malformed",
           .message =
               "no header names the columns; it should be filename,width,height,class,xmin,ymin,xmax,ymax",
           .line = 1});
    }
    if (!form.problems.empty()) visit(form);
  }

  void read_portion(const Portion& portion, std::string_view packed, const SampleVisitor& visit) {
    const SampleVisitor place = [&](Sample& sample) {
      sample.image_folders = &image_folders_;
      visit(sample);
    };
    GroupReader reader(source_, *index_.table, place);
    if (portion.scattered) {
      read_scattered(packed, reader);
    } else {
      read_in_place(portion, reader);
    }
    if (--unread_ == 0) source_.require_unchanged();
  }

  void read_in_place(const Portion& portion, GroupReader& reader) const {
    Window window(source_);
    CsvPlace start = portion.block.start;
    // A block at a time, which stays in the processor's cache.
    for (auto groups = std::span(index_.groups).subspan(portion.first_group, portion.groups);
         !groups.empty();) {
      std::size_t count = 0;
      Span block{start.offset, 0};
      while (count < groups.size() && block.length < cuts_.block_bytes) block.length += groups[count++].bytes;
      reader.move_to(window.text(block), start);
      for (const Group group : groups.first(count)) {
        start.offset += group.bytes;
        reader.read(group, start.offset);
        reader.end_group();
      }
      start.line = reader.line();
      groups = groups.subspan(count);
    }
  }

  void read_scattered(std::string_view packed, GroupReader& reader) const {
    std::vector<ScatteredRun> runs;
    while (!packed.empty()) runs.push_back(ScatteredRun::unpack(packed));
    std::ranges::sort(runs, {},
                      [](const ScatteredRun& run) { return std::pair(run.group, run.start.offset); });
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const ScatteredRun& run = runs[i];
      reader.move_to(run.text, run.start);
      reader.read(index_.groups[run.group], run.start.offset + run.text.size());
      if (i + 1 == runs.size() || runs[i + 1].group != run.group) reader.end_group();
    }
  }

  std::vector<std::string> image_names() const {
    const Table& table = *index_.table;
    std::set<std::string> names;
    Window window(source_);
    CsvReader reader({}, table.dialect, source_.path());
    CsvRow row;
    std::string last;
    for (const Block& block : std::span(index_.blocks).subspan(1)) {
      for (reader.move_to(window.text(block.span()), block.start); reader.next(row);) {
        const CsvCell& name = table.cell(row, kFilename);
        const RowKind kind = table.kind_of(row);
        // A damaged row may be of any image.
        if (kind >= RowKind::quote) names.emplace();
        if (kind != RowKind::box || name.raw == last) continue;
        last = name.raw;
        names.emplace(trim(name.text()));
      }
    }
    return {names.begin(), names.end()};
  }

  const Dataset& dataset_;
  Cuts cuts_;
  Source source_;
  Index index_;
  std::atomic<std::size_t> unread_;  ///< Portions.
  std::vector<std::string> image_folders_;
  ImageNames names_;
  bool started_ = false;
  std::uint32_t next_ = 0;
};

Match match(const std::string& path, std::string_view head) {
  CsvReader reader(head, dialect_of(head), path);
  const auto header = find_header(reader);
  // A record's bytes may hold any text, but no table holds a zero.
  return header && (!header->titled || head.find('\0') == std::string_view::npos) ? Match::sure
                                                                                  : Match::other;
}

}  // namespace

std::unique_ptr<Reader> open_table(Dataset& dataset, const ReadContext& context, const Cuts& cuts) {
  return std::make_unique<TableReader>(dataset, context, cuts);
}

}  // namespace dsvalidate::box_csv

const dsvalidate::Format& dsvalidate::box_csv_format() {
  static const TextDriver format(
      {.storage = {.format = "csv",
                   .image_needs_object = true,
                   .editable = {.class_names = Editable::Names::any}},
       .title = "box CSV",
       .extensions = {".csv", ".tsv"},
       .match = box_csv::match,
       .derived = "any TFRecord of this table. If the table came from XML files, fix those too, or the next "
                  "conversion brings the faults back",
       .open = [](Dataset& dataset, const ReadContext& context) {
         return box_csv::open_table(dataset, context);
       }});
  return format;
}
