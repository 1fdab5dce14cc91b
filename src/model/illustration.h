#pragma once

#include <string>

namespace dsvalidate {

/// Thumbnails of the sample that one finding is about, as JPEG files. Either may be empty.
struct Illustration {
  std::string before;
  std::string after;
  std::string fix;  ///< The flags of `fix` that lead to `after`.
};

}  // namespace dsvalidate
