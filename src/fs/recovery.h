#pragma once

#include <string>
#include <vector>

#include "fs/file_system.h"

/// What the next run does about a Transaction whose process died.
namespace dsvalidate {

/// Whether a run that died left a half-done set in `home`.
bool has_unfinished_transaction(FileSystem& fs, const std::string& home);

/// Finishes or undoes what a run that died left in `home`, and removes its litter. Returns what it did, in
/// words for the user. Leaves a running transaction alone.
std::vector<std::string> recover_transactions(FileSystem& fs, const std::string& home);

/// The same, for a caller that holds the lock on `home`.
std::vector<std::string> recover_locked(FileSystem& fs, const std::string& home);

/// The paths that the journals in `home` name, whether their runs live or not. `home` is a real path.
std::vector<std::string> unfinished_targets(FileSystem& fs, const std::string& home);

}  // namespace dsvalidate
