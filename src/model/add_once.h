#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace dsvalidate {

/// Appends `item` unless it is empty or already there.
inline void add_once(std::vector<std::string>& list, const std::string& item) {
  if (!item.empty() && std::ranges::find(list, item) == list.end()) list.push_back(item);
}

}  // namespace dsvalidate
