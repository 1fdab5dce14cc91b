#pragma once

#include <span>
#include <string_view>

namespace dsvalidate {

/// A data file compiled into the binary.
struct EmbeddedFile {
  std::string_view path;  ///< As in the checkout: "rules/box-swapped.md".
  std::string_view content;
};

/// Everything under rules/ and src/report/html/assets/, sorted by path.
std::span<const EmbeddedFile> embedded_files();

}  // namespace dsvalidate
