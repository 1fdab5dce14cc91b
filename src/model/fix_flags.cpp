#include "model/fix_flags.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "model/text.h"

namespace dsvalidate {

std::string fix_flags(const std::set<std::string>& fixes) {
  constexpr std::array<std::string_view, 6> kOrder{"--fix-sizes", "--normalize",       "--swap-coords",
                                                   "--clip",      "--clear-keypoints", "--relabel"};
  std::vector<std::string> flags(fixes.begin(), fixes.end());
  std::ranges::stable_sort(flags, {},
                           [&](const std::string& flag) { return std::ranges::find(kOrder, flag); });
  return join(flags, " ");
}

}  // namespace dsvalidate
