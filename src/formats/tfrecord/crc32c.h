#pragma once

#include <cstdint>
#include <string_view>

namespace dsvalidate::tfrecord {

/// The CRC32C of some earlier bytes followed by `bytes`, given that of the earlier ones.
std::uint32_t crc32c(std::string_view bytes, std::uint32_t before = 0);

/// The CRC32C of the `length` bytes that took a running CRC from `before` to `after`, without reading them.
std::uint32_t crc32c_between(std::uint32_t before, std::uint32_t after, std::uint64_t length);

/// The form in which a TFRecord stores a CRC.
constexpr std::uint32_t masked(std::uint32_t crc) { return ((crc >> 15) | (crc << 17)) + 0xa282ead8U; }

}  // namespace dsvalidate::tfrecord
