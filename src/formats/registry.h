#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/format.h"

namespace dsvalidate {

/// Every format, in the order in which they are offered a file or a folder.
std::span<const Format* const> formats();

std::vector<std::string> format_names();

/// An unknown name is an Error.
const Format& format_named(std::string_view name);

}  // namespace dsvalidate
