#pragma once

#include <string>
#include <vector>

#include "io/file_system.h"

namespace dsvalidate {

/// recover_transactions(), for a caller that holds the lock on `home`.
std::vector<std::string> recover_locked(FileSystem& fs, const std::string& home);

/// The paths that the journals in `home` name, whether their runs live or not. `home` is a real path.
std::vector<std::string> unfinished_targets(FileSystem& fs, const std::string& home);

}  // namespace dsvalidate
