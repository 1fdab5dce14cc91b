#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/file_system.h"

/// The lists under ImageSets/, which name annotations by their stems.
namespace dsvalidate::voc {

/// Every list of the dataset whose Annotations folder lies in `root`.
std::vector<std::string> image_set_files(FileSystem& fs, const std::string& root);

/// The id on a line of a list, without any folder or extension.
std::string_view id_on(std::string_view line);

/// The same for a line of a per-class list, which ends in -1, 0 or 1. Empty for any other line.
std::string_view flagged_id_on(std::string_view line);

struct Listed {
  std::string id;
  std::uint64_t line = 0;
};

std::vector<Listed> read_image_set(FileSystem& fs, const std::string& path);

}  // namespace dsvalidate::voc
