#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "fs/file_system.h"
#include "model/dataset.h"

/// Writes lists of classes anew: COCO's categories, YOLO's names, CVAT's labels, and label maps.
namespace dsvalidate {

/// A list of classes, and what it is to become.
struct Relisting {
  struct Entry {
    Class now;
    std::optional<std::size_t> was;  ///< Its place in `before`. Empty for a class that is added.
  };

  ClassSyntax syntax = ClassSyntax::none;
  ClassList before;
  std::vector<Entry> entries;  ///< In their new order.

  ClassList after() const;
  /// Whether more than names change.
  bool renumbers() const;
};

/// The file's bytes with the new list. An entry keeps its other fields and its spelling, and all around the
/// list stays. Throws Error where the file is written in a way that does not allow that.
std::string relisted(FileSystem& fs, const Relisting& change);

}  // namespace dsvalidate
