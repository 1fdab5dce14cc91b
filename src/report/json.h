// What the JSON reports share. It is slow to compile, so include it from no other header.
#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace dsvalidate {

using Json = nlohmann::ordered_json;

inline constexpr int kSchema = 1;

/// On one line, unless `indent` is given. Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& value, int indent = -1);

}  // namespace dsvalidate
