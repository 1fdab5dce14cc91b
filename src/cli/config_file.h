#pragma once

#include <string>

#include "fs/file_system.h"
#include "lint/option_list.h"

namespace dsvalidate::cli {

/// A dsvalidate.yaml. Its paths are usable from the working folder.
struct Config {
  std::string file;  ///< Empty when there is none.
  OptionValues values;
  decltype(Options::levels) levels;
};

/// Reads `file` or, if that is empty, the nearest dsvalidate.yaml at or above the working folder. Any mistake
/// is an Error that gives its line.
Config load_config(FileSystem& fs, const std::string& file);

}  // namespace dsvalidate::cli
