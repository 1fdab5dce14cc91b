// PNG and WebP: a signature, then chunks that each give their length.
#include <zlib.h>

#include <array>

#include "image/headers.h"

namespace dsvalidate::image {
namespace {

constexpr std::uint64_t kPngHeaderEnd = 33;
constexpr std::uint64_t kRiffHeaderEnd = 12;

/// Where the first whole chunk named `last` ends; 0 when there is none. Notes an orientation on the way.
std::uint64_t walk_png(ByteSource& source, std::string_view last, ImageInfo& info) {
  for (std::uint64_t offset = kPngHeaderEnd;;) {
    const std::string_view chunk = source.at(offset, 8);
    const std::uint64_t length = big_endian(chunk, 0, 4);
    const std::uint64_t end = offset + 12 + length;
    if (chunk.size() < 8 || end > source.size()) return 0;
    if (chunk.substr(4) == last) return end;
    if (chunk.substr(4) == "eXIf") info.orientation = exif_orientation(source, offset + 8, length);
    offset = end;
  }
}

std::uint8_t webp_orientation(ByteSource& source) {
  for (std::uint64_t offset = kRiffHeaderEnd;;) {
    const std::string_view chunk = source.at(offset, 8);
    if (chunk.size() < 8) return 1;
    const std::uint64_t length = little_endian(chunk, 4, 4);
    if (chunk.starts_with("EXIF")) return exif_orientation(source, offset + 8, length);
    offset += 8 + length + length % 2;
  }
}

}  // namespace

void read_png_header(ByteSource& source, ImageInfo& info) {
  const std::string_view head = source.at(0, kPngHeaderEnd);
  if (head.size() < kPngHeaderEnd) {
    info.damage = cut_off(source, "inside its header");
    return;
  }
  if (head.substr(12, 4) == "CgBI") {
    info.damage = "it is in Apple's CgBI variant, which libpng cannot read";
    return;
  }
  const auto* checked = reinterpret_cast<const Bytef*>(head.data() + 12);
  if (head.substr(12, 4) != "IHDR" || crc32(0, checked, 17) != big_endian(head, 29, 4)) {
    info.damage = "its header is damaged";
    return;
  }
  constexpr std::array<std::uint8_t, 8> kChannelsByColourType = {1, 0, 3, 3, 2, 0, 4, 0};
  info.width = big_endian(head, 16, 4);
  info.height = big_endian(head, 20, 4);
  info.channels = kChannelsByColourType[byte_at(head, 25) % 8];

  const bool has_data = walk_png(source, "IDAT", info) != 0;
  const bool has_end = source.tail(kTailBytes).rfind("IEND\xAE\x42\x60\x82") != std::string_view::npos ||
                       walk_png(source, "IEND", info) != 0;
  if (!has_end) {
    info.damage = cut_off(source, "before its end marker");
  } else if (!has_data) {
    info.damage = "its image data is missing or incomplete";
  }
}

void read_webp_header(ByteSource& source, ImageInfo& info) {
  const std::string_view head = source.at(0, 30);
  if (head.size() < 25) {
    info.damage = cut_off(source, "inside its header");
    return;
  }
  const std::uint64_t declared = std::uint64_t{little_endian(head, 4, 4)} + 8;
  const std::string_view kind = head.substr(kRiffHeaderEnd, 4);
  if (kind == "VP8 ") {
    info.width = little_endian(head, 26, 2) & 0x3FFF;
    info.height = little_endian(head, 28, 2) & 0x3FFF;
    info.channels = 3;
  } else if (kind == "VP8L") {
    const std::uint32_t bits = little_endian(head, 21, 4);
    info.width = (bits & 0x3FFF) + 1;
    info.height = (bits >> 14 & 0x3FFF) + 1;
    info.channels = (bits >> 28 & 1) != 0 ? 4 : 3;
  } else if (kind == "VP8X") {
    const std::uint8_t flags = byte_at(head, 20);
    info.width = little_endian(head, 24, 3) + 1;
    info.height = little_endian(head, 27, 3) + 1;
    info.channels = (flags & 0x10) != 0 ? 4 : 3;
    if ((flags & 0x08) != 0) info.orientation = webp_orientation(source);
  } else {
    info.damage = "its header is damaged";
  }
  if (declared > source.size()) info.damage = cut_off(source, "short of the length in its header");
}

}  // namespace dsvalidate::image
