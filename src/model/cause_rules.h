#pragma once

#include <string_view>

namespace dsvalidate {

/// Whether a rule names one mistake that runs through a whole dataset. Reports lead with these.
inline bool is_cause_rule(std::string_view rule) {
  return rule.starts_with("coords-") || rule == "size-transposed";
}

}  // namespace dsvalidate
