#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "checks/class_table.h"
#include "dsvalidate/options.h"
#include "formats/format.h"
#include "trainers/trainer.h"

namespace dsvalidate {

/// One dataset, with what it is held against.
struct Job {
  Dataset dataset;
  const Format* format = nullptr;
  std::vector<std::string> splits;         ///< Two when a config both trains and evaluates on it.
  std::vector<std::string> patterns;       ///< The globs by which the user or a config named it.
  std::shared_ptr<const Trainer> trainer;  ///< Null for none.
  std::shared_ptr<const ClassTable> label_map;
  std::optional<std::uint64_t> max_boxes;  ///< How many of an image's boxes the trainer reads.
};

/// A problem of a config or a label map.
struct SetupProblem {
  std::string file;
  Problem problem;
  std::shared_ptr<const Trainer> trainer;
};

/// All that a run is to read.
struct Workload {
  std::vector<Job> jobs;  ///< Never empty.
  std::vector<SetupProblem> problems;
  std::vector<std::string> remarks;
};

/// Finds the datasets that `options` names, follows configs, and loads models and label maps.
/// A missing path, or no dataset at all, is an Error.
Workload discover(FileSystem& fs, const Options& options);

}  // namespace dsvalidate
