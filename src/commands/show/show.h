#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dsvalidate/lint.h"
#include "dsvalidate/options.h"
#include "lint/workload.h"
#include "model/finding.h"

namespace dsvalidate {

/// Which samples to draw, and where. A sample must fit every selector that is given.
struct ShowOptions {
  std::optional<std::uint64_t> record;  ///< From 0, within its file.
  std::string image;                    ///< Its name, with or without folders and extension.
  std::string rule;
  std::size_t limit = 12;                  ///< Samples with errors come first, then those with warnings.
  std::string output = "dsvalidate-show";  ///< A folder, or a name that ends in .png for a single picture.
  bool after_fix = false;                  ///< Each picture also shows what `fix --all` leaves of its labels.
};

struct ShowResult {
  struct Picture {
    std::string path;
    std::string title;
  };

  std::vector<Picture> pictures;
  std::uint64_t matches = 0;
  bool lacks_font = false;  ///< Some characters are drawn as escapes.
};

/// Draws samples with their findings. That none fits is an Error.
ShowResult show(Options options, const ShowOptions& wanted);

/// Draws a few findings of a lint, by reading their datasets once more; of record files, only those cited.
/// There is one result for each. It is empty where the finding is not about one sample, or its file is not on
/// this machine. A whole-dataset cause among them lets its dataset's boxes be shown after --normalize.
std::vector<Illustration> illustrate(Workload workload, Options options, std::span<const Finding> findings);

}  // namespace dsvalidate
