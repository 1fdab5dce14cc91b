#pragma once

#include <bit>
#include <concepts>
#include <cstring>
#include <string>

namespace dsvalidate {

static_assert(std::endian::native == std::endian::little, "binary formats are read as they lie in memory");

template <typename Number>
Number load_little_endian(const char* bytes) {
  Number number{};
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

template <std::unsigned_integral Number>
void append_little_endian(std::string& bytes, Number number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

}  // namespace dsvalidate
