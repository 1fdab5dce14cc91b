#include "formats/box_csv/reader.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <utility>

#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/box_csv/images.h"
#include "formats/box_csv/rewriter.h"
#include "formats/image_names.h"
#include "formats/layout.h"

namespace dsvalidate::box_csv {
namespace {

/// Makes samples of one group after the other.
class GroupReader {
 public:
  GroupReader(const Source& source, const Table& table, const SampleVisitor& visit)
      : table_(table), visit_(visit), rows_({}, table.dialect, source.path()), image_(table) {}

  void move_to(std::string_view text, CsvPlace start) { rows_.move_to(text, start); }
  std::uint64_t line() const { return rows_.place().line; }

  /// Takes the rows that start before `stop`.
  void read(Group group, std::uint64_t stop) {
    const std::size_t cells = group.is_image != 0 ? table_.header.used_cells : CsvReader::kAllCells;
    while (rows_.place().offset < stop && rows_.next(row_, cells)) {
      if (group.is_image != 0) {
        if (!trim(table_.cell(row_, kFilename).raw).empty()) image_.add(row_);
      } else if (const RowKind kind = table_.kind_of(row_); kind >= RowKind::quote) {
        Sample damage = damage_of(table_, row_, kind);
        visit_(damage);
      }
    }
  }

  void end_group() { image_.finish(visit_); }

 private:
  const Table& table_;
  const SampleVisitor& visit_;
  CsvReader rows_;
  CsvRow row_;
  ImageBuilder image_;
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

}  // namespace

std::unique_ptr<Reader> open_table(Dataset& dataset, const ReadContext& context, const Cuts& cuts) {
  return std::make_unique<TableReader>(dataset, context, cuts);
}

}  // namespace dsvalidate::box_csv
