// An image's rows may lie anywhere, and their text is gone when its edits come. So each edit waits with the
// others of its region of the file, and all are made in one more pass.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <stdexcept>
#include <utility>

#include "base/parallel.h"
#include "formats/box_csv/reader.h"
#include "fs/spool.h"

namespace dsvalidate::box_csv {
namespace {

/// An edit of one row.
struct RowEdit {
  enum class Kind : std::uint8_t {
    number,  ///< `span` is a number, which becomes `value`.
    column,  ///< `span` is the row, whose cell in `column` becomes `value`, or else the text.
    text,    ///< `span` becomes the text.
  };

  Kind kind = Kind::text;
  Column column = kFilename;
  Span span;
  Value value;
  std::uint64_t text_bytes = 0;  ///< They follow it in a spool.
};

/// Makes the edits of one block into splices of its text.
class BlockEditor {
 public:
  BlockEditor(const Source& source, const Table& table, std::string_view text, std::uint64_t origin)
      : source_(source),
        table_(table),
        text_(text),
        origin_(origin),
        rows_({}, table.dialect, source.path()) {}

  /// Takes the first one off `packed`.
  void add(std::string_view& packed) {
    RowEdit edit;
    std::memcpy(&edit, packed.data(), sizeof edit);
    std::string text(packed.substr(sizeof edit, edit.text_bytes));
    packed.remove_prefix(sizeof edit + edit.text_bytes);
    if (edit.kind == RowEdit::Kind::number) return set_number(local(edit.span), edit.value);
    if (edit.kind == RowEdit::Kind::text) return splices_.push_back({local(edit.span), std::move(text)});
    rows_.move_to(text_.substr(edit.span.offset - origin_, edit.span.length), {.offset = edit.span.offset});
    if (!rows_.next(row_) || row_.cells.size() < table_.header.least_cells) source_.changed();
    const CsvCell& cell = table_.cell(row_, edit.column);
    if (edit.column == kFilename) return splices_.push_back({local(with_quotes(cell)), std::move(text)});
    if (const Value before = table_.number(cell); !unchanged(before, edit.value))
      set_number(local(before.span()), edit.value);
  }

  std::vector<Splice> finish() { return std::move(splices_); }

 private:
  Span local(Span span) const { return {span.offset - origin_, span.length}; }

  std::string spelling(const Value& value) const {
    if (value.length == 0) return spell(value, {}, table_.dialect.decimal_mark);
    // A size may come from another row of its image.
    if (value.offset < origin_ || value.span().end() > origin_ + text_.size())
      return source_.as_written(value.span());
    return std::string(text_.substr(value.offset - origin_, value.length));
  }

  void set_number(Span span, const Value& value) {
    std::string number = spelling(value);
    if (number.find(table_.dialect.separator) != std::string::npos) {
      const std::size_t start = text_.substr(0, span.offset).find_last_not_of(' ') + 1;
      if (!text_.substr(0, start).ends_with('"')) {
        span = {start, std::min(text_.find_first_not_of(' ', span.end()), text_.size()) - start};
        number = fmt::format("\"{}\"", number);
      }
    }
    splices_.push_back({span, std::move(number)});
  }

  const Source& source_;
  const Table& table_;
  std::string_view text_;
  std::uint64_t origin_;
  CsvReader rows_;
  CsvRow row_;
  std::vector<Splice> splices_;
};

class TableRewriter final : public Rewriter {
 public:
  TableRewriter(const Source& source, const Index& index, const Dataset& dataset, Output& output,
                const Cuts& cuts)
      : source_(source),
        index_(index),
        dataset_(dataset),
        output_(output),
        // The edits of a row may take several times its bytes.
        region_blocks_(std::max<std::size_t>(cuts.bucket_bytes / cuts.block_bytes / 4,
                                             index.blocks.size() / kMostRegions) +
                       1),
        regions_(index.blocks.size() / region_blocks_ + 1) {}

  void apply(const Sample& sample, std::span<const Edit> edits) override {
    std::vector<bool> dropped(sample.objects.size());
    for (const Edit& edit : edits) {
      if (const auto* drop = std::get_if<DropObject>(&edit)) dropped[drop->object] = true;
      if (!std::holds_alternative<DropSample>(edit)) continue;
      dropped.assign(dropped.size(), true);
      if (dropped.empty()) keep({.span = sample.source});
    }
    for (const Edit& edit : edits) add(sample, edit, dropped);
    for (std::size_t i = 0; i < dropped.size(); ++i) {
      if (dropped[i]) keep({.span = sample.objects[i].source});
    }
  }

  void finish() override {
    if (!edited_ && !plain_ && !to_utf8_) return;
    SourceCopy copy(source_, dataset_, output_, to_utf8_);
    Window window(source_);
    for (std::size_t region = 0; region < regions_.size(); ++region) {
      const std::size_t first = region * region_blocks_;
      std::vector<std::string> edits(std::min(region_blocks_, index_.blocks.size() - first));
      regions_[region].drain([&](std::string_view packed) {
        while (!packed.empty()) {
          RowEdit edit;
          std::memcpy(&edit, packed.data(), sizeof edit);
          edits[block_at(edit.span.offset) - first] += packed.substr(0, sizeof edit + edit.text_bytes);
          packed.remove_prefix(sizeof edit + edit.text_bytes);
        }
      });
      for (std::size_t i = 0; i < edits.size(); ++i) {
        const Block& block = index_.blocks[first + i];
        if (plain_ || !edits[i].empty()) copy.replace(block.span(), edited(block, window, edits[i]));
      }
    }
    copy.close();
  }

 private:
  /// Each may keep a file open.
  static constexpr std::size_t kMostRegions = 64;

  void add(const Sample& sample, const Edit& edit, const std::vector<bool>& dropped) {
    const auto in_each_row = [&](Column column, const Value& value, std::string_view text) {
      for (std::size_t i = 0; i < dropped.size(); ++i) {
        if (!dropped[i]) keep({RowEdit::Kind::column, column, sample.objects[i].source, value}, text);
      }
    };
    if (const auto* set = std::get_if<SetValue>(&edit)) {
      if (!unchanged(set->before, set->after))
        keep({.kind = RowEdit::Kind::number, .span = set->before.span(), .value = set->after});
    } else if (const auto* size = std::get_if<SetSize>(&edit)) {
      in_each_row(kWidth, size->width, {});
      in_each_row(kHeight, size->height, {});
    } else if (const auto* label = std::get_if<SetClassName>(&edit)) {
      if (!dropped[label->object])
        keep({.span = sample.objects[label->object].class_source},
             as_cell(label->name, index_.table->dialect));
    } else if (const auto* mend = std::get_if<Mend>(&edit)) {
      to_utf8_ = to_utf8_ || mend->to_utf8;
      plain_ = plain_ || mends_form(*mend);
      if (mend->field == kColumnNames[kFilename]) in_each_row(kFilename, {}, mend->text);
    } else if (!std::holds_alternative<DropObject>(edit) && !std::holds_alternative<DropSample>(edit)) {
      throw std::logic_error("an edit was planned that a table cannot take");
    }
  }

  std::size_t block_at(std::uint64_t offset) const {
    const auto later = std::ranges::upper_bound(index_.blocks, offset, {},
                                                [](const Block& block) { return block.start.offset; });
    return static_cast<std::size_t>(later - index_.blocks.begin()) - 1;
  }

  void keep(RowEdit edit, std::string_view text = {}) {
    edit.text_bytes = text.size();
    packed_.assign(reinterpret_cast<const char*>(&edit), sizeof edit).append(text);
    regions_[block_at(edit.span.offset) / region_blocks_].append(packed_);
    edited_ = true;
  }

  std::string edited(const Block& block, Window& window, std::string_view edits) const {
    throw_if_interrupted();
    const std::string_view text = window.text(block.span());
    BlockEditor editor(source_, *index_.table, text, block.start.offset);
    while (!edits.empty()) editor.add(edits);
    if (plain_) return plain_rows(source_, *index_.table, apply_splices(text, editor.finish()), block.start);
    if (source_.has_written_ends()) return apply_splices(source_.as_written(block.span()), editor.finish());
    return apply_splices(text, editor.finish());
  }

  const Source& source_;
  const Index& index_;
  const Dataset& dataset_;
  Output& output_;
  std::size_t region_blocks_;
  std::deque<Spool> regions_;
  std::string packed_;
  bool edited_ = false;
  bool plain_ = false;
  bool to_utf8_ = false;
};

}  // namespace

Mend renaming(const Table& table, const Sample& sample, const std::string& name) {
  return {sample.source, as_cell(name, table.dialect), kColumnNames[kFilename], sample.image, name};
}

std::unique_ptr<Rewriter> table_rewriter(const Source& source, const Index& index, const Dataset& dataset,
                                         Output& output, const Cuts& cuts) {
  return std::make_unique<TableRewriter>(source, index, dataset, output, cuts);
}

}  // namespace dsvalidate::box_csv
