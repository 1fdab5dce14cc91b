#include "syntax/base64.h"

#include <array>
#include <cstdint>

namespace dsvalidate {
namespace {

/// Any other byte has all bits set, so that a group which holds one is too large.
constexpr auto kSextets = [] {
  constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<std::uint32_t, 256> values{};
  values.fill(~0U);
  for (std::uint32_t i = 0; i < kAlphabet.size(); ++i) values[static_cast<unsigned char>(kAlphabet[i])] = i;
  return values;
}();

}  // namespace

std::string from_base64(std::string_view text) {
  std::string bytes(text.size() / 4 * 3 + 3, '\0');
  char* out = bytes.data();
  const auto sextet = [&](std::size_t at) { return kSextets[static_cast<unsigned char>(text[at])]; };
  const auto put = [&](std::uint32_t group, int count) {
    out[0] = static_cast<char>(group >> 16);
    out[1] = static_cast<char>(group >> 8);
    out[2] = static_cast<char>(group);
    out += count;
  };
  std::uint32_t group = 0;
  int held = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    for (; held == 0 && at + 4 < text.size(); at += 4) {
      const std::uint32_t whole =
          sextet(at) << 18 | sextet(at + 1) << 12 | sextet(at + 2) << 6 | sextet(at + 3);
      if (whole >> 24 != 0) break;
      put(whole, 3);
    }
    if (text[at] == '=' && held >= 2) {
      put(group << 6 * (4 - held), held - 1);
      break;
    }
    if (sextet(at) == ~0U) continue;
    group = group << 6 | sextet(at);
    held = (held + 1) % 4;
    if (held == 0) put(group, 3);
  }
  bytes.resize(static_cast<std::size_t>(out - bytes.data()));
  return bytes;
}

}  // namespace dsvalidate
