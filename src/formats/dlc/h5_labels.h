#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/dlc/table.h"
#include "syntax/hdf5.h"

namespace dsvalidate::dlc {

using hdf5::Array, hdf5::Field;

struct NamedArray : Array {
  std::string name;
};

/// An index of pandas' fixed layout. Entry j is levels[k][codes[k][j]] for each level k; a plain index has
/// one level, no codes, and its entries in order.
struct StoredIndex {
  std::vector<NamedArray> levels;
  std::vector<NamedArray> codes;
};

/// A CollectedData .h5 file, with where each of its labels is stored.
struct H5Labels {
  struct Slot {
    std::size_t block = 0;
    std::size_t field = 0;
    std::size_t position = 0;
  };

  Table table;
  std::string group;
  /// pandas' table layout: one block of records, whose first field is the path. Else its fixed layout.
  bool records = false;
  StoredIndex index;  ///< The paths, in the fixed layout.
  std::vector<NamedArray> blocks;
  std::vector<Slot> slots;  ///< One a column.
};

/// Throws Malformed for anything but one pandas frame of numbers under DeepLabCut's column levels.
H5Labels read_h5_labels(std::string_view bytes, const std::string& path, hdf5::Extractor& extractor);

/// The .h5 file `bytes`, which `labels` was read from, with `revision` made in its own layout. An integer
/// block that cannot hold a new value becomes float64. Throws Error where the file cannot take the change.
std::string revise_h5(std::string_view bytes, const std::string& path, const H5Labels& labels,
                      const Revision& revision);

/// Throws the Error for an .h5 file that only DeepLabCut can write anew.
[[noreturn]] void refuse_h5_change(const std::string& path, std::string_view cause);

}  // namespace dsvalidate::dlc
