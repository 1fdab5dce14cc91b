#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "checks/checks.h"
#include "dsvalidate/options.h"
#include "formats/format.h"
#include "fs/zip_file_system.h"
#include "trainers/trainer.h"

namespace dsvalidate {

/// One dataset, with what it is held against.
struct Job {
  Dataset dataset;
  const Format* format = nullptr;
  Loader loader;
  std::vector<std::string> splits;         ///< Two when a config both trains and evaluates on it.
  std::vector<std::string> patterns;       ///< The globs by which the user or a config named it.
  std::shared_ptr<const Trainer> trainer;  ///< Null for none.
  std::shared_ptr<const ClassTable> label_map;
  std::optional<std::uint64_t> max_boxes;  ///< How many of an image's boxes the trainer reads.
  /// Lists of classes as a fix will leave them. Each stands in for the dataset's own from the same file.
  std::vector<ClassList> planned_classes;
};

/// The trainer's own loader for that format, or else the format's usual one. `trainer` may be null.
const Loader& loader_of(const Format& format, const Trainer* trainer);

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
  std::vector<std::shared_ptr<const void>> mounts;  ///< The archives and stores that its paths lead into.
};

/// Finds the datasets that `options` names, follows configs, and loads models and label maps.
/// A missing path, or no dataset at all, is an Error.
Workload discover(FileSystem& fs, const Options& options);

/// What lies at the paths that the user gave.
struct Found {
  struct Entry {
    Dataset dataset;
    std::string pattern;  ///< The glob that named it, if one did.
  };
  struct Config {
    std::string path;
    bool named = false;  ///< By the user, rather than met in a folder.
  };

  std::vector<Entry> datasets;
  std::vector<Config> configs;       ///< Object Detection API pipelines.
  std::vector<std::string> outputs;  ///< Of earlier fixes, passed over.
  std::vector<std::string> remarks;  ///< On what else was not read.
  std::vector<std::shared_ptr<const void>> mounts;
};

Found search_paths(FileSystem& fs, const Options& options);

/// Gives a file the same name however its folder was reached. A file that is a link keeps its own.
class RealNames {
 public:
  explicit RealNames(FileSystem& fs) : fs_(fs) {}
  std::string operator()(std::string_view file);

 private:
  FileSystem& fs_;
  std::map<std::string, std::string> folders_;  // Each is resolved once.
};

/// Whether a file or folder name is one that `fix` gives its output.
bool is_fix_output(std::string_view name);

/// With the public_name() of each path.
Options with_public_names(Options options);

/// Whether a file is a dataset or a part of one: labels, an image, a list of images or classes, or a config.
bool holds_labels(FileSystem& fs, const std::string& file);

}  // namespace dsvalidate
