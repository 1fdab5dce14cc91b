#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dsvalidate/options.h"
#include "fs/file_system.h"

namespace dsvalidate::cli {

/// What the flags, or a config file, have said. What they have not said is empty.
struct Settings {
  Options options;
  std::string image_check;
  std::string fail_on;
  std::optional<MinSize> min_size;
  std::optional<double> min_iou;
};

// Values that the flags and the config file have in common.
std::vector<std::string> image_check_names();
std::vector<std::string> fail_on_names();
double parse_iou(const std::string& text);

/// Reads `file` or, if that is empty, the nearest dsvalidate.yaml at or above the working folder. The paths
/// that come back are usable from the working folder. Any mistake is an Error that gives its line.
Settings load_config(FileSystem& fs, const std::string& file);

}  // namespace dsvalidate::cli
