#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/file_system.h"

namespace dsvalidate {

/// What a transaction does to one name.
struct Step {
  enum class Action {
    create,    ///< The name is free.
    replace,   ///< One rename exchanges the file, or the file that a link leads to.
    displace,  ///< A folder or a link is moved aside first.
    remove,
  };

  Action action = Action::create;
  std::uint64_t id = 0;  ///< Names its staged file.
  std::string path;      ///< Relative to the home folder.
  /// It lies outside the home folder or on another file system, and so is staged beside its place.
  bool far = false;
  std::string before;  ///< The stamp of what is there.
  std::string after;   ///< The stamp of what is to be there.

  bool operator==(const Step&) const = default;
};

/// All that a later run needs to finish or undo a transaction.
struct Journal {
  bool back_up = false;
  std::uint64_t staging_inode = 0;  ///< Tells the folder that it was written in from a copy.
  std::vector<Step> steps;

  bool operator==(const Journal&) const = default;
};

/// Text that stays the same when the thing at `path` is moved, and changes when a file is edited. Empty when
/// nothing is there.
std::string stamp_of(FileSystem& fs, const std::string& path);

/// Whether a step may have this path: one that leads down from the home folder, and not into our own files.
bool is_step_path(std::string_view path);

std::string encode_journal(const Journal& journal);

/// Empty for a journal that is damaged, is of another version, or has a path that no step may have.
std::optional<Journal> decode_journal(std::string_view bytes);

}  // namespace dsvalidate
