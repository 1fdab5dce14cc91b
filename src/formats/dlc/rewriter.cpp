#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/limits.h"
#include "formats/dlc/project.h"

namespace dsvalidate::dlc {
namespace {

constexpr double kEmpty = std::numeric_limits<double>::quiet_NaN();

/// `table` as it will be once its cells are changed and its rows dropped.
Table revised(const Table& table, const Revision& revision) {
  Table result{.multi_animal = table.multi_animal, .columns = table.columns};
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    if (revision.dropped[row]) continue;
    const std::size_t start = result.cells.size();
    result.rows.push_back(table.rows[row]);
    for (std::size_t column = 0; column < table.columns.size(); ++column)
      result.cells.push_back(table.at(row, column));
    const auto changed = revision.cells.find(row);
    if (changed == revision.cells.end()) continue;
    for (const auto& [column, number] : changed->second)
      result.cells[start + column] = Value::computed(number);
  }
  return result;
}

/// Collects the edits of one pair, and writes both files at the end.
class PairEditor {
 public:
  PairEditor(const Dataset& dataset, const ReadContext& context, PairFiles files)
      : dataset_(dataset),
        context_(context),
        pair_(dataset, context, files, extractor_),
        source_(readable_source()),
        header_(read_header(source_)),
        revision_(source_) {
    if (!pair_.both()) return;
    matching_.emplace(source_, pair_.twin());
    twin_revision_.emplace(pair_.twin());
  }

  void apply(const Sample& sample, const Edit& edit) {
    if (const auto* clear = std::get_if<ClearPoint>(&edit)) {
      set_point(row_of(sample), clear->object, clear->point, kEmpty, kEmpty);
    } else if (const auto* set = std::get_if<SetPoint>(&edit)) {
      set_point(row_of(sample), set->object, set->point, number_of(set->x), number_of(set->y));
    } else if (const auto* drop = std::get_if<DropObject>(&edit)) {
      // An individual's columns are shared by all frames, so it can only be emptied.
      for (std::size_t point = 0; point < header_.animals.at(drop->object).points.size(); ++point) {
        set_point(row_of(sample), drop->object, point, kEmpty, kEmpty);
      }
    } else if (const auto* mend = std::get_if<Mend>(&edit)) {
      (mend->to_utf8 ? to_utf8_ : to_plain_) = true;
    } else if (std::holds_alternative<SyncCopies>(edit)) {
      sync_ = pair_.both() && !context_.sync_from.empty();
    } else if (!std::holds_alternative<DropSample>(edit)) {
      throw Error(
          fmt::format("{}: DeepLabCut labels have no boxes, sizes or classes to change", source_path()));
    } else if (sample.kind == Sample::Kind::damage) {
      csv_splices_.push_back({sample.source, {}});
    } else {
      drop_row(row_of(sample));
    }
  }

  void write(Output& output) {
    if (sync_) sync();
    if (pair_.csv) write_csv(output, pair_.from_h5 ? *twin_revision_ : revision_);
    if (pair_.h5) write_h5(output, pair_.from_h5 ? revision_ : *twin_revision_);
  }

 private:
  const std::string& source_path() const { return dataset_.files[pair_.source_file()]; }

  [[noreturn]] void changed_meanwhile() const {
    throw Error(fmt::format("{}: changed while it was being fixed", dataset_.files[pair_.files.first()]));
  }

  const Table& readable_source() const {
    if (!pair_.readable()) changed_meanwhile();
    return pair_.source();
  }

  std::size_t row_of(const Sample& sample) const {
    const auto by_line = std::ranges::lower_bound(source_.rows, sample.line, {}, &Row::line);
    const std::size_t row = sample.record.value_or(by_line - source_.rows.begin());
    if (row >= source_.rows.size() || source_.rows[row].path != sample.image) changed_meanwhile();
    return row;
  }

  /// As the CSV will spell it, so that both copies get the same number.
  double number_of(const Value& value) const {
    return pair_.from_h5 || value.length > 0 ? value.number : parse_value(spell(value, {}), 0).number;
  }

  bool twin_agrees(std::size_t row, std::size_t column) const {
    return matching_ && matching_->rows[row] && matching_->columns[column] &&
           agree(source_.at(row, column), matching_->cell_in(pair_.twin(), row, column));
  }

  void set_point(std::size_t row, std::size_t object, std::size_t index, double x, double y) {
    const Animal::Point& point = header_.animals.at(object).points.at(index);
    // Changing one cell of a point whose other cell differs would break a label that the twin has whole.
    const bool in_twin = twin_agrees(row, point.x) && twin_agrees(row, point.y);
    for (const auto& [column, number] : {std::pair{point.x, x}, std::pair{point.y, y}}) {
      const Value& old = source_.at(row, column);
      if (old.number == number || (is_empty(old) && std::isnan(number))) continue;
      revision_.cells[row][column] = number;
      if (in_twin) twin_revision_->cells[*matching_->rows[row]][*matching_->columns[column]] = number;
    }
  }

  void drop_row(std::size_t row) {
    revision_.dropped[row] = true;
    if (!matching_ || pair_.twin().columns.size() != source_.columns.size()) return;
    for (std::size_t column = 0; column < source_.columns.size(); ++column) {
      if (!twin_agrees(row, column)) return;
    }
    twin_revision_->dropped[*matching_->rows[row]] = true;
  }

  void sync() {
    const Table winner = revised(source_, revision_);
    if (pair_.from_h5) {
      // Rows that cannot be read go as any other that only the CSV has. The reader has not offered them.
      for (const CsvLabels::Damage& damage : pair_.csv->damage) csv_splices_.push_back({damage.span, {}});
    } else {
      check_fit_to_win(winner);
    }
    if (same_columns(winner, pair_.twin())) {
      twin_revision_ = revision_towards(winner, pair_.twin());
      return;
    }
    if (!pair_.from_h5)
      refuse_h5_change(dataset_.files[*pair_.files.h5], "its scorer or its columns are not the CSV's");
    csv_splices_.push_back(replace_csv_header(*pair_.csv, winner));
    twin_revision_.emplace(pair_.twin());
    twin_revision_->dropped.flip();
    twin_revision_->inserted = revision_towards(winner, Table{.columns = winner.columns}).inserted;
  }

  /// What cannot be read in the CSV must not erase what the .h5 has in its place.
  void check_fit_to_win(const Table& csv) const {
    const auto text = std::ranges::find(csv.cells, Value::State::unparsable, &Value::state);
    const std::vector<CsvLabels::Damage>& damage = pair_.csv->damage;
    const auto kept = std::ranges::find_if(damage, [&](const CsvLabels::Damage& line) {
      return !std::ranges::binary_search(csv_splices_, line.span.offset, {},
                                         [](const Splice& drop) { return drop.span.offset; });
    });
    if (text == csv.cells.end() && kept == damage.end()) return;
    const std::uint64_t line =
        kept != damage.end() ? kept->line : csv.rows[(text - csv.cells.begin()) / csv.columns.size()].line;
    throw Error(fmt::format(
        "{}:{}: this row cannot be read as numbers, so the CSV cannot replace the .h5; mend the row, "
        "or use --sync-from h5",
        source_path(), line));
  }

  static void replace(Output& output, std::uint32_t file, std::string_view bytes) {
    const std::unique_ptr<WritableFile> writer = output.replace(file);
    writer->append(bytes);
    writer->close();
  }

  void write_csv(Output& output, const Revision& revision) {
    std::vector<Splice> splices = revise_csv(*pair_.csv, revision, std::move(csv_splices_));
    const std::string& path = dataset_.files[*pair_.files.csv];
    const std::string& text = pair_.csv->file.text;
    if (to_plain_) splices = {{{0, text.size()}, plain_csv(*pair_.csv, apply_splices(text, splices), path)}};
    if (to_utf8_) splices.push_back({.to_utf8 = true});
    if (splices.empty()) return;
    const std::string original = read_file(context_.fs, path, limits::kTextFileBytes);
    replace(output, *pair_.files.csv,
            splice_file(path, original, pair_.csv->file.encoding, std::move(splices)));
  }

  void write_h5(Output& output, const Revision& revision) const {
    if (revision.empty()) return;
    replace(output, *pair_.files.h5,
            revise_h5(pair_.h5_bytes, dataset_.files[*pair_.files.h5], *pair_.h5, revision));
  }

  const Dataset& dataset_;
  const ReadContext& context_;
  hdf5::Extractor extractor_;  ///< Its own, so that no other file can have touched what is written back.
  const LabelPair pair_;
  const Table& source_;
  const Header header_;
  Revision revision_;
  std::optional<Matching> matching_;  ///< From the source to its twin.
  std::optional<Revision> twin_revision_;
  std::vector<Splice> csv_splices_;  ///< For what lies outside the table's rows.
  bool sync_ = false;
  bool to_plain_ = false;
  bool to_utf8_ = false;
};

class DlcRewriter : public Rewriter {
 public:
  DlcRewriter(const Dataset& dataset, const ReadContext& context, const std::vector<PairFiles>& pairs,
              Output& output)
      : dataset_(dataset), context_(context), pair_(pairs.begin()), end_(pairs.end()), output_(output) {}

  void apply(const Sample& sample, std::span<const Edit> edits) override {
    for (; pair_ != end_ && pair_->csv != sample.file && pair_->h5 != sample.file; ++pair_) finish();
    if (pair_ == end_) throw Error(fmt::format("{}: holds no labels to change", dataset_.files[sample.file]));
    if (!editor_) editor_ = std::make_unique<PairEditor>(dataset_, context_, *pair_);
    for (const Edit& edit : edits) editor_->apply(sample, edit);
  }

  void finish() override {
    if (editor_) editor_->write(output_);
    editor_.reset();
  }

 private:
  const Dataset& dataset_;
  const ReadContext& context_;
  std::vector<PairFiles>::const_iterator pair_;
  std::vector<PairFiles>::const_iterator end_;
  Output& output_;
  std::unique_ptr<PairEditor> editor_;
};

}  // namespace

std::unique_ptr<Rewriter> make_rewriter(const Dataset& dataset, const ReadContext& context,
                                        const std::vector<PairFiles>& pairs, Output& output) {
  return std::make_unique<DlcRewriter>(dataset, context, pairs, output);
}

}  // namespace dsvalidate::dlc
