#pragma once

#include <set>
#include <string>
#include <string_view>

namespace dsvalidate {

/// Whether a rule names one mistake that runs through a whole dataset. Reports lead with these.
inline bool is_cause_rule(std::string_view rule) {
  return rule.starts_with("coords-") || rule == "size-transposed";
}

/// Values of Finding::fix as the flags of one command, in the order in which the repairs run.
std::string fix_flags(const std::set<std::string>& fixes);

}  // namespace dsvalidate
