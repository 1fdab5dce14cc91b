#include "formats/dlc/h5_patch.h"

#include <fmt/core.h>

#include <limits>
#include <set>

#include "dsvalidate/error.h"
#include "formats/dlc/hdf5_file.h"
#include "model/text.h"

namespace dsvalidate::dlc {
namespace {

constexpr std::size_t kNewRow = std::numeric_limits<std::size_t>::max();

/// Changes copies of the stored arrays, then writes those that changed.
class Patcher {
 public:
  explicit Patcher(const H5Labels& labels) : labels_(labels), index_(labels.index), blocks_(labels.blocks) {}

  void apply(const Revision& revision) {
    for (const auto& [row, numbers] : revision.cells) {
      if (revision.dropped[row]) continue;
      for (const auto& [column, number] : numbers) set_cell(row, column, number);
    }
    if (revision.changes_rows()) change_rows(revision);
  }

  void write(Hdf5File& file) const {
    write_changed(file, labels_.blocks, blocks_);
    write_changed(file, labels_.index.levels, index_.levels);
    write_changed(file, labels_.index.codes, index_.codes);
    if (!labels_.records) return;
    // pandas converts each block to the type that this attribute names.
    for (const std::string& field : made_real_) file.set_attribute("table", field + "_dtype", "float64");
    if (!rows_changed_) return;
    file.set_attribute("table", "NROWS", blocks_[0].rows);
    // PyTables' search index counts rows. Reading does not need it, and a stale one would mislead.
    file.remove("_i_table");
  }

 private:
  static void write_changed(Hdf5File& file, const std::vector<NamedArray>& before,
                            const std::vector<NamedArray>& after) {
    for (std::size_t i = 0; i < after.size(); ++i) {
      if (before[i].bytes != after[i].bytes) file.write(after[i].name, after[i]);
    }
  }

  void set_cell(std::size_t row, std::size_t column, double number) {
    const H5Labels::Slot& slot = labels_.slots[column];
    Array& block = blocks_[slot.block];
    if (!block.holds(slot.field, number)) {
      block.retype(slot.field, Field::Kind::real, sizeof(double));
      made_real_.insert(block.fields[slot.field].name);
    }
    block.set_number(row, slot.field, slot.position, number);
  }

  void change_rows(const Revision& revision) {
    if (labels_.table.rows.empty()) throw Malformed("it has no rows to model new ones on");
    rows_changed_ = true;
    std::vector<std::size_t> sources;
    std::vector<std::pair<std::size_t, const Revision::NewRow*>> added;
    for (std::size_t row = 0; row <= revision.dropped.size(); ++row) {
      if (const auto found = revision.inserted.find(row); found != revision.inserted.end()) {
        for (const Revision::NewRow& fresh : found->second) {
          added.emplace_back(sources.size(), &fresh);
          sources.push_back(kNewRow);
        }
      }
      if (row < revision.dropped.size() && !revision.dropped[row]) sources.push_back(row);
    }
    for (Array& block : blocks_) block.select_rows(sources);
    for (Array& entries : index_.codes.empty() ? index_.levels : index_.codes) entries.select_rows(sources);
    for (const auto& [row, fresh] : added) {
      set_path(row, fresh->path);
      for (std::size_t column = 0; column < fresh->numbers.size(); ++column)
        set_cell(row, column, fresh->numbers[column]);
    }
  }

  static void set_text(Array& array, std::size_t row, std::string_view text) {
    if (!array.fields[0].is_text()) throw Malformed("it names its frames or folders by number");
    array.set_text(row, 0, text);
  }

  void set_path(std::size_t row, const std::string& path) {
    if (index_.codes.empty()) {
      set_text(labels_.records ? blocks_[0] : index_.levels[0], row, labels_.table.stored_path(path));
      return;
    }
    const std::vector<std::string_view> parts = split(path, '/');
    if (parts.size() != index_.levels.size()) {
      throw Malformed(fmt::format("the frame {} does not fit its path levels", in_quotes(path)));
    }
    for (std::size_t level = 0; level < parts.size(); ++level) {
      const auto code = static_cast<double>(code_of(level, parts[level]));
      Array& codes = index_.codes[level];
      if (!codes.holds(0, code)) codes.retype(0, Field::Kind::integer, sizeof(std::int32_t));
      codes.set_number(row, 0, 0, code);
    }
  }

  /// The place of `part` among a level's distinct values, to which it is added if it is new.
  std::size_t code_of(std::size_t level, std::string_view part) {
    Array& values = index_.levels[level];
    std::map<std::string, std::size_t>& known = known_codes_[level];
    if (known.empty()) {
      for (std::size_t i = 0; i < values.rows; ++i) known.emplace(values.text(i), i);
    }
    const auto [found, is_new] = known.emplace(part, values.rows);
    if (is_new) {
      values.bytes.resize(++values.rows * values.stride);
      set_text(values, found->second, part);
    }
    return found->second;
  }

  const H5Labels& labels_;
  StoredIndex index_;
  std::vector<NamedArray> blocks_;
  std::set<std::string> made_real_;
  std::map<std::size_t, std::map<std::string, std::size_t>> known_codes_;
  bool rows_changed_ = false;
};

}  // namespace

std::string revise_h5(std::string_view bytes, const std::string& path, const H5Labels& labels,
                      const Revision& revision) {
  try {
    Patcher patcher(labels);
    patcher.apply(revision);
    std::string revised;
    {
      Hdf5File file(bytes, path, Hdf5File::Mode::write);
      file.enter(labels.group);
      patcher.write(file);
      revised = file.close();
    }
    // What cannot be read back must never replace the original.
    read_h5_labels(revised, path);
    return revised;
  } catch (const Malformed& fault) {
    refuse_h5_change(path, fault.what());
  }
}

void refuse_h5_change(const std::string& path, std::string_view cause) {
  throw Error(
      fmt::format("{}: cannot be changed safely, since {}; back it up and make it anew from the CSV with "
                  "deeplabcut.convertcsv2h5(\"config.yaml\")",
                  path, cause));
}

}  // namespace dsvalidate::dlc
