#include "formats/box_csv/rewriter.h"

#include <fmt/core.h>

#include <utility>

#include "formats/text_samples.h"
#include "model/limits.h"

namespace dsvalidate::box_csv {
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
    if (decode_text(bytes).text != table_.file.text) {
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
