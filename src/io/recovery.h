#pragma once

#include <string>
#include <vector>

#include "io/file_system.h"

namespace dsvalidate {

/// recover_transactions(), for a caller that holds the lock on `home`.
std::vector<std::string> recover_locked(FileSystem& fs, const std::string& home);

}  // namespace dsvalidate
