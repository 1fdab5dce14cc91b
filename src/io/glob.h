#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/file_system.h"

namespace dsvalidate {

/// Whether `text` holds `*`, `?` or `[`.
bool is_glob(std::string_view text);

/// Shell-style matching, in which `*` also crosses a slash.
bool glob_matches(const std::string& pattern, const std::string& text);

/// The paths that a pattern names, sorted. Wildcards stay within one part and pass over hidden names.
std::vector<std::string> expand_glob(FileSystem& fs, const std::string& pattern);

}  // namespace dsvalidate
