#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fs/file_system.h"
#include "model/sample.h"
#include "syntax/pbtxt.h"
#include "trainers/trainer.h"

namespace dsvalidate {

/// A path as its author meant it: the backslashes of a Windows path are still there.
struct ConfiguredPath {
  std::string text;
  std::uint64_t line = 0;
};

struct PipelineInput {
  std::string split;  ///< "train" or "val".
  std::vector<ConfiguredPath> input_paths;
  std::optional<ConfiguredPath> label_map;
  std::optional<std::uint64_t> max_boxes;  ///< This reader's own. Trainer::max_boxes is the training one's.
};

/// A pipeline config of the TensorFlow Object Detection API.
struct Pipeline {
  std::optional<SyntaxError> error;  ///< When set, nothing else was read.
  Trainer trainer;
  std::vector<PipelineInput> inputs;
  std::uint64_t num_classes_line = 0;
  std::vector<Problem> problems;  ///< Of the file as it is saved.
};

/// `head` is the start of a file, as bytes or as decoded text.
bool looks_like_pipeline(std::string_view head);

/// Absurd values are an Error. A `preset` gives the outcomes, while the config keeps the anchors.
Pipeline read_pipeline(FileSystem& fs, const std::string& path, std::string_view preset = {});

}  // namespace dsvalidate
