#pragma once

#include <string>
#include <string_view>

#include "dsvalidate/finding.h"

namespace dsvalidate {

/// A compact form for the spool. It never leaves the process.
void pack(const Finding& finding, std::string& bytes);
/// Takes one finding off the front of `bytes`.
void unpack(std::string_view& bytes, Finding& finding);

/// Thumbnails of the sample that one finding is about, as JPEG files. Either may be empty.
struct Illustration {
  std::string before;
  std::string after;
  std::string fix;  ///< The flags of `fix` that lead to `after`.
};

}  // namespace dsvalidate
