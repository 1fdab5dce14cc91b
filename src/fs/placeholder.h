#pragma once

#include <string_view>

#include "base/text.h"

namespace dsvalidate {

/// What stands in the place of a file whose content was never fetched, and how to get that, told by its first
/// bytes. Empty for anything else.
inline std::string_view placeholder_kind(std::string_view head) {
  if (head.starts_with("version https://git-lfs"))
    return "a Git LFS pointer; fetch the data with `git lfs pull`";
  if (head.starts_with("/annex/objects/")) return "a git-annex pointer; fetch the data with `git annex get`";
  head = trim(head.substr(0, 64));
  if (equal_ignoring_case(head.substr(0, 14), "<!doctype html") ||
      equal_ignoring_case(head.substr(0, 5), "<html"))
    return "a web page, as a failed download leaves; fetch the file again";
  return {};
}

}  // namespace dsvalidate
