#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/file_system.h"
#include "model/dataset.h"

namespace dsvalidate {

/// What a path in a pipeline config stands for on this machine.
struct ResolvedPath {
  std::string pattern;  ///< Empty when nothing was found.
  std::vector<std::string> files;
  std::optional<Dataset> shards;  ///< In place of `files`, for name@N.
  /// The path as written leads nowhere, and a file of the same name near the config stands in for it.
  bool stand_in = false;
};

/// Tries a relative path from the current folder, as the trainer would, then from the config's folder and
/// those above it. Backslashes are slashes, and C:\ is /mnt/c/, as under WSL.
ResolvedPath resolve_config_path(FileSystem& fs, const std::string& config, const std::string& written);

/// Whether a path is still the placeholder of a stock config.
bool is_placeholder(const std::string& written);

}  // namespace dsvalidate
