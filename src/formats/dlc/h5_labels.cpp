#include "formats/dlc/h5_labels.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <span>

#include "base/limits.h"
#include "base/text.h"
#include "dsvalidate/error.h"
#include "formats/dlc/pickle.h"
#include "syntax/hdf5_session.h"

namespace dsvalidate::dlc {
namespace {

/// One row's or column's name, a part for each level.
using Name = std::vector<std::string>;

[[noreturn]] void inconsistent() {
  throw Malformed("the HDF5 file is damaged: its rows, columns and values do not fit together");
}

// The take_ functions run in the HDF5 library's process. They keep each array and attribute under its own
// name.

std::size_t count_in(const hdf5::Session& file, const std::string& attribute) {
  const double count = parse_value(file.attribute(".", attribute), 0).number;
  if (!(count >= 0 && count <= 100'000)) inconsistent();
  return static_cast<std::size_t>(count);
}

void take_array(const hdf5::Session& file, const std::string& name, hdf5::Extract& taken) {
  Array& array = taken.arrays[name] = file.read(name);
  // pandas stores an empty array as one element, with its true shape in an attribute.
  if (array.rows == 1 && array.stride == sizeof(double) && file.has_attribute(name, "shape"))
    array.select_rows({});
}

void take_index(const hdf5::Session& file, const std::string& name, hdf5::Extract& taken) {
  if (file.attribute(".", name + "_variety") != "multi") return take_array(file, name, taken);
  const std::size_t levels = count_in(file, name + "_nlevels");
  if (levels == 0 || levels > limits::kNesting) inconsistent();
  for (std::size_t k = 0; k < levels; ++k) {
    take_array(file, fmt::format("{}_level{}", name, k), taken);
    take_array(file, fmt::format("{}_label{}", name, k), taken);
  }
}

void take_fixed(const hdf5::Session& file, hdf5::Extract& taken) {
  take_index(file, "axis0", taken);
  take_index(file, "axis1", taken);
  const std::size_t blocks = count_in(file, "nblocks");
  for (std::size_t i = 0; i < blocks; ++i) {
    // A lone block has the frame's own columns, and reading them again would take a third of the time.
    if (blocks > 1) take_index(file, fmt::format("block{}_items", i), taken);
    take_array(file, fmt::format("block{}_values", i), taken);
  }
}

void take_records(const hdf5::Session& file, hdf5::Extract& taken) {
  const std::vector<Field>& fields = (taken.arrays["table"] = file.read("table")).fields;
  if (fields[0].name != "index") inconsistent();
  taken.texts["non_index_axes"] = file.attribute(".", "non_index_axes");
  for (const Field& field : std::span(fields).subspan(1))
    taken.texts[field.name + "_kind"] = file.attribute("table", field.name + "_kind");
}

hdf5::Extract take_frame(hdf5::Session& file) {
  const std::vector<std::string> groups = file.groups_with("pandas_type");
  if (groups.empty())
    throw Malformed("this HDF5 file holds no pandas table, so it is not DeepLabCut's labels");
  if (groups.size() > 1) {
    throw Malformed(fmt::format("it holds several tables ({}), and DeepLabCut reads only a file with one",
                                some_of(groups)));
  }
  hdf5::Extract taken{.texts = {{"group", groups[0]}}};
  file.enter(groups[0]);
  const std::string type = file.attribute(".", "pandas_type");
  if (type == "frame") {
    take_fixed(file, taken);
  } else if (type == "frame_table") {
    take_records(file, taken);
  } else {
    throw Malformed(fmt::format("it holds a pandas {}, not a table of labels", in_quotes(type)));
  }
  return taken;
}

NamedArray array_in(hdf5::Extract& taken, const std::string& name) {
  if (!taken.arrays.contains(name)) inconsistent();
  return {std::move(taken.arrays[name]), name};
}

StoredIndex index_in(hdf5::Extract& taken, const std::string& name) {
  StoredIndex index;
  for (std::size_t k = 0; taken.arrays.contains(fmt::format("{}_level{}", name, k)); ++k) {
    index.levels.push_back(array_in(taken, fmt::format("{}_level{}", name, k)));
    index.codes.push_back(array_in(taken, fmt::format("{}_label{}", name, k)));
  }
  if (index.levels.empty()) index.levels.push_back(array_in(taken, name));
  return index;
}

class Decoder {
 public:
  Decoder(H5Labels& labels, const std::string& path) : labels_(labels), table_(labels.table), path_(path) {}

  void decode(hdf5::Extract taken) {
    labels_.group = taken.texts["group"];
    labels_.records = taken.arrays.contains("table");
    const std::vector<Name> columns = labels_.records ? add_records(taken) : add_blocks(taken);
    if (columns.empty()) throw Malformed("its table has no columns");
    for (const Name& name : columns) add_column(name);
    add_rows();
    fill_cells();
  }

 private:
  /// These two return the columns' names.
  std::vector<Name> add_records(hdf5::Extract& taken) {
    const std::vector<Field>& fields = labels_.blocks.emplace_back(array_in(taken, "table")).fields;
    const Pickle axes(taken.texts["non_index_axes"]);
    std::vector<Name> columns = names_in(axes, axes.item(axes.item(axes.root(), 0), 1));
    for (std::size_t i = 1; i < fields.size(); ++i) {
      const Pickle names(taken.texts[fields[i].name + "_kind"]);
      add_slots(names_in(names, names.root()), 0, i);
    }
    return columns;
  }

  std::vector<Name> add_blocks(hdf5::Extract& taken) {
    labels_.index = index_in(taken, "axis1");
    const StoredIndex all = index_in(taken, "axis0");
    std::vector<Name> columns = names_in(all);
    const bool is_lone = !taken.arrays.contains("block1_values");
    for (std::size_t i = 0; taken.arrays.contains(fmt::format("block{}_values", i)); ++i) {
      labels_.blocks.push_back(array_in(taken, fmt::format("block{}_values", i)));
      add_slots(names_in(is_lone ? all : index_in(taken, fmt::format("block{}_items", i))), i, 0);
    }
    return columns;
  }

  static std::size_t size_of(const StoredIndex& index) {
    return (index.codes.empty() ? index.levels : index.codes)[0].rows;
  }

  /// Both layouts can repeat one long string for a few bytes each time.
  std::string charged(std::string name) {
    constexpr std::uint64_t kOverhead = 32;
    name_bytes_ += name.size() + kOverhead;
    if (name_bytes_ > limits::kTextFileBytes) inconsistent();
    return name;
  }

  std::string part_of(const StoredIndex& index, std::size_t level, std::size_t entry) {
    if (index.codes.empty()) return charged(index.levels[0].text(entry));
    const Array& codes = index.codes[level];
    if (entry >= codes.rows || codes.fields[0].kind != Field::Kind::integer) inconsistent();
    const double code = codes.number(entry);
    if (code >= static_cast<double>(index.levels[level].rows)) inconsistent();
    return charged(code < 0 ? "" : index.levels[level].text(static_cast<std::size_t>(code)));
  }

  std::vector<Name> names_in(const StoredIndex& index) {
    check_table_size(path_, 0, size_of(index));
    std::vector<Name> names(size_of(index));
    for (std::size_t i = 0; i < names.size(); ++i) {
      for (std::size_t k = 0; k < index.levels.size(); ++k) names[i].push_back(part_of(index, k, i));
    }
    return names;
  }

  std::vector<Name> names_in(const Pickle& pickle, const Pickle::Node& list) {
    check_table_size(path_, 0, list.items.size());
    std::vector<Name> names(list.items.size());
    for (std::size_t i = 0; i < names.size(); ++i) {
      const Pickle::Node& tuple = pickle.item(list, i);
      for (std::size_t k = 0; k < tuple.items.size(); ++k)
        names[i].push_back(charged(pickle.item(tuple, k).text));
    }
    return names;
  }

  void add_slots(std::vector<Name> names, std::size_t block, std::size_t field) {
    const Array& values = labels_.blocks[block];
    if (values.fields[field].is_text())
      throw Malformed("some of its coordinates are stored as text, not as numbers");
    if (values.rows > 0 && values.fields[field].count != names.size()) inconsistent();
    for (std::size_t i = 0; i < names.size(); ++i)
      slots_.emplace(std::move(names[i]), H5Labels::Slot{block, field, i});
  }

  void add_column(const Name& name) {
    if (name.size() != 3 && name.size() != 4) {
      throw Malformed(
          "its columns are not named by scorer, body part and coordinate, so it is not DeepLabCut's labels");
    }
    const auto slot = slots_.lower_bound(name);
    if (slot == slots_.end() || slot->first != name) inconsistent();
    labels_.slots.push_back(slot->second);
    slots_.erase(slot);
    const auto part = [&](std::size_t level) { return std::string(trim(name[level])); };
    table_.multi_animal = name.size() == 4;
    table_.columns.push_back(
        {part(0), table_.multi_animal ? part(1) : "", part(name.size() - 2), name.back()});
  }

  void add_rows() {
    const std::size_t rows = labels_.records ? labels_.blocks[0].rows : size_of(labels_.index);
    check_table_size(path_, rows, table_.columns.size());
    table_.cells.reserve(rows * table_.columns.size());
    for (std::size_t row = 0; row < rows; ++row) {
      std::string frame = labels_.records ? labels_.blocks[0].text(row) : part_of(labels_.index, 0, row);
      for (std::size_t k = 1; k < labels_.index.levels.size(); ++k)
        frame.append("/").append(part_of(labels_.index, k, row));
      table_.add_row(std::move(frame));
    }
  }

  void fill_cells() {
    if (std::ranges::any_of(labels_.blocks,
                            [&](const Array& block) { return block.rows != table_.rows.size(); })) {
      inconsistent();
    }
    auto cell = table_.cells.begin();
    for (std::size_t row = 0; row < table_.rows.size(); ++row) {
      for (const H5Labels::Slot& slot : labels_.slots) {
        const double number = labels_.blocks[slot.block].number(row, slot.field, slot.position);
        *cell++ = std::isnan(number) ? Value{} : Value::computed(number);
      }
    }
  }

  H5Labels& labels_;
  Table& table_;
  const std::string& path_;
  std::uint64_t name_bytes_ = 0;
  std::multimap<Name, H5Labels::Slot> slots_;
};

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

  void write(hdf5::File& file) const {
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
  static void write_changed(hdf5::File& file, const std::vector<NamedArray>& before,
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

H5Labels read_h5_labels(std::string_view bytes, const std::string& path, hdf5::Extractor& extractor) {
  H5Labels labels;
  Decoder(labels, path).decode(extractor.extract(bytes, path, take_frame));
  return labels;
}

std::string revise_h5(std::string_view bytes, const std::string& path, const H5Labels& labels,
                      const Revision& revision) {
  try {
    Patcher patcher(labels);
    patcher.apply(revision);
    std::string revised;
    {
      hdf5::File file(bytes, path);
      file.enter(labels.group);
      patcher.write(file);
      revised = file.close();
    }
    // What cannot be read back must never replace the original.
    hdf5::Extractor extractor;
    read_h5_labels(revised, path, extractor);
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
