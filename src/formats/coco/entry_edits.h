#pragma once

#include <string_view>
#include <vector>

#include "formats/coco/source.h"

/// Splices that change the shape of the JSON, and keep its commas and spacing right.
namespace dsvalidate::coco {

/// Takes entries out of their lists. They may come in any order.
std::vector<Splice> remove_entries(Window& window, std::vector<Span> entries);

/// Appends a member to a valid object that has some, spaced like them.
Splice add_member(Window& window, Span object, std::string_view name, std::string_view value);

}  // namespace dsvalidate::coco
