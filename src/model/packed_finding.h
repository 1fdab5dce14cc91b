#pragma once

#include <string>
#include <string_view>

#include "dsvalidate/finding.h"

namespace dsvalidate {

/// A compact form for the spool. It never leaves the process.
void pack(const Finding& finding, std::string& bytes);
/// Takes one finding off the front of `bytes`.
void unpack(std::string_view& bytes, Finding& finding);

}  // namespace dsvalidate
