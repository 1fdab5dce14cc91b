#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dsvalidate/options.h"

namespace dsvalidate {

/// Which samples to draw, and where. A sample must fit every selector that is given.
struct ShowOptions {
  std::optional<std::uint64_t> record;  ///< From 0, within its file.
  std::string image;                    ///< Its name, with or without folders and extension.
  std::string rule;
  std::size_t limit = 12;                  ///< Samples with errors come first, then those with warnings.
  std::string output = "dsvalidate-show";  ///< A folder, or a name that ends in .png for a single picture.
};

struct ShowResult {
  struct Picture {
    std::string path;
    std::string title;
  };

  std::vector<Picture> pictures;
  std::uint64_t matches = 0;
};

/// Draws samples with their findings. That none fits is an Error.
ShowResult show(Options options, const ShowOptions& wanted);

}  // namespace dsvalidate
