#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dsvalidate/options.h"
#include "formats/format.h"

namespace dsvalidate {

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
};

Found search_paths(FileSystem& fs, const Options& options);

/// Whether a file or folder name is one that `fix` gives its output.
bool is_fix_output(std::string_view name);

/// Throws for a URL, unless `fs` is that of a cluster.
void refuse_url_without_cluster(FileSystem& fs, const std::string& path);

/// Whether a file is a dataset or a part of one: labels, an image, a list of images or classes, or a config.
bool holds_labels(FileSystem& fs, const std::string& file);

/// "train", "val" or "test" where a dataset's name, or its folder's, says so. Else empty.
std::string split_from_path(const std::string& path);

}  // namespace dsvalidate
