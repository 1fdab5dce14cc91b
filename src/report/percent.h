#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <string>

namespace dsvalidate {

/// "12.5%". Never 100% while one is missing, nor 0% while one is there.
inline std::string percent(std::uint64_t part, std::uint64_t whole) {
  const double share = whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
  return fmt::format("{:.1f}%", part > 0 && part < whole ? std::clamp(share, 0.1, 99.9) : share);
}

}  // namespace dsvalidate
