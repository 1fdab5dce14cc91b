#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace dsvalidate {

/// A data file compiled into the binary.
struct EmbeddedFile {
  std::string_view path;  ///< As in the checkout: "rules/box-swapped.md".
  std::string_view content;
};

/// Everything under rules/ and src/report/html/assets/, sorted by path.
std::span<const EmbeddedFile> embedded_files();

/// The content of one, which must exist.
std::string_view embedded_file(std::string_view path);

/// Those directly in `folder`, which ends in a slash. Their paths lose it and the extension, and are sorted.
std::vector<EmbeddedFile> embedded_in(std::string_view folder, std::string_view extension);

}  // namespace dsvalidate
