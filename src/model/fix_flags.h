#pragma once

#include <set>
#include <string>

namespace dsvalidate {

/// Values of Finding::fix as the flags of one command, in the order in which the repairs run.
std::string fix_flags(const std::set<std::string>& fixes);

}  // namespace dsvalidate
