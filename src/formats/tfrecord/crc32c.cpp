#include "formats/tfrecord/crc32c.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <array>

namespace dsvalidate::tfrecord {
namespace {

/// The product of two polynomials over GF(2), modulo Castagnoli's. The top bit is the constant term.
constexpr std::uint32_t multiply(std::uint32_t a, std::uint32_t b) {
  constexpr std::uint32_t kPolynomial = 0x82f63b78;
  std::uint32_t product = 0;
  for (; a != 0; a <<= 1) {
    product ^= b & (0U - (a >> 31));
    b = (b >> 1) ^ (kPolynomial & (0U - (b & 1)));
  }
  return product;
}

/// Entry k carries a CRC past 2^k bytes: it is x to the power 8 * 2^k.
constexpr auto kByteShifts = [] {
  std::array<std::uint32_t, 64> powers{0x80000000U >> 8};
  for (std::size_t k = 1; k < powers.size(); ++k) powers[k] = multiply(powers[k - 1], powers[k - 1]);
  return powers;
}();

}  // namespace

std::uint32_t crc32c(std::string_view bytes, std::uint32_t before) {
  std::uint32_t state = ~before;
  while (!bytes.empty()) {
    const std::size_t count = std::min<std::size_t>(bytes.size(), 1 << 30);
    // ISA-L only reads its input, though it does not say const.
    auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
    state = crc32_iscsi(data, static_cast<int>(count), state);
    bytes.remove_prefix(count);
  }
  return ~state;
}

// A CRC is linear: crc(A B) = crc(A) * x^(8 * |B|) + crc(B).
std::uint32_t crc32c_between(std::uint32_t before, std::uint32_t after, std::uint64_t length) {
  for (std::size_t k = 0; length != 0; ++k, length >>= 1) {
    if ((length & 1) != 0) before = multiply(kByteShifts[k], before);
  }
  return before ^ after;
}

}  // namespace dsvalidate::tfrecord
