#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fs/file_system.h"
#include "model/dataset.h"
#include "model/sample.h"

namespace dsvalidate {

/// A .pbtxt file of the TensorFlow Object Detection API.
struct LabelMap {
  ClassList classes;
  std::vector<Problem> problems;  ///< label-map-invalid; a warning where TensorFlow lets it pass.
  bool usable = false;            ///< Whether labels can be held against `classes`.
};

/// `head` is the start of a file, as bytes or as decoded text.
bool looks_like_label_map(std::string_view head);

LabelMap read_label_map(FileSystem& fs, const std::string& path);

}  // namespace dsvalidate
