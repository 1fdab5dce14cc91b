#pragma once

#include <string>
#include <string_view>

namespace dsvalidate {

/// As Python's b64decode: it passes over what is not of the alphabet, and ends with the padding. A last group
/// that lacks its padding is left out. yaml-cpp's decoder takes nearly as long as decoding the JPEG does.
std::string from_base64(std::string_view text);

}  // namespace dsvalidate
