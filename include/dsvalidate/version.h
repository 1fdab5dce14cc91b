#pragma once

#include <string_view>

namespace dsvalidate {

/// The release, as MAJOR.MINOR.PATCH.
std::string_view version();

}  // namespace dsvalidate
