#pragma once

#include <cstdint>
#include <string>

namespace dsvalidate {

inline constexpr std::uint32_t kLastCodePoint = 0x10FFFF;

/// `code` is at most kLastCodePoint. A surrogate is encoded like any other.
inline void append_utf8(std::string& text, std::uint32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  int tail = 1 + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  text += static_cast<char>((0xFF80U >> tail) | (code >> (6 * tail)));
  while (tail-- > 0) text += static_cast<char>(0x80U | ((code >> (6 * tail)) & 0x3FU));
}

}  // namespace dsvalidate
