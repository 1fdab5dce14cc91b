// GIF and BMP.
#include <fmt/core.h>

#include "image/headers.h"

namespace dsvalidate::image {
namespace {

constexpr std::size_t kGifHeaderEnd = 13;
constexpr std::size_t kBmpHeadBytes = 38;

std::uint64_t gif_palette_bytes(std::uint8_t flags) { return (flags & 0x80) != 0 ? 6U << (flags & 7) : 0; }

/// The offset after a run of sub-blocks, which is past the end when the run is cut off.
std::uint64_t skip_sub_blocks(ByteSource& source, std::uint64_t offset) {
  for (;;) {
    const std::uint8_t length = byte_at(source.at(offset, 1), 0);
    offset += 1U + length;
    if (length == 0) return offset;
  }
}

}  // namespace

std::string gif_damage(ByteSource& source) {
  std::uint64_t offset = kGifHeaderEnd + gif_palette_bytes(byte_at(source.at(10, 1), 0));
  bool has_frame = false;
  while (offset < source.size()) {
    const std::string_view block = source.at(offset, 10);
    if (block.starts_with(';')) break;
    if (block.starts_with('!')) {
      offset = skip_sub_blocks(source, offset + 2);
    } else if (block.starts_with(',')) {
      has_frame = true;
      offset = skip_sub_blocks(source, offset + 11 + gif_palette_bytes(byte_at(block, 9)));
    } else {
      return fmt::format("it has a block of no known kind at byte {}", offset);
    }
  }
  // Decoders do without the trailer, as long as the last block is whole.
  if (offset > source.size()) return cut_off(source, "inside a block");
  return has_frame ? "" : "it has no image data";
}

void read_gif_header(ByteSource& source, ImageInfo& info) {
  const std::string_view head = source.at(0, kGifHeaderEnd);
  if (head.size() < kGifHeaderEnd) {
    info.damage = cut_off(source, "inside its header");
    return;
  }
  info.width = little_endian(head, 6, 2);
  info.height = little_endian(head, 8, 2);
  info.channels = 3;
  if (!source.tail(kTailBytes).ends_with(std::string_view("\0;", 2))) info.damage = gif_damage(source);
}

BmpLayout bmp_layout(std::string_view head) {
  const std::uint32_t header_bytes = little_endian(head, 14, 4);
  BmpLayout layout{.palette = 14ULL + header_bytes, .pixels = little_endian(head, 10, 4)};
  if (header_bytes == 12) {  // OS/2's first header has short fields.
    layout.width = little_endian(head, 18, 2);
    layout.height = little_endian(head, 20, 2);
    layout.bits = little_endian(head, 24, 2);
    layout.palette_entry_bytes = 3;
  } else {
    const std::uint32_t height = little_endian(head, 22, 4);
    const std::uint32_t method = little_endian(head, 30, 4);
    layout.width = little_endian(head, 18, 4);
    layout.top_down = height >> 31 != 0;
    layout.height = layout.top_down ? 0 - height : height;
    layout.bits = little_endian(head, 28, 2);
    layout.compressed = method != 0 && method != 3 && method != 6;  // Those two only add colour masks.
  }
  layout.row_bytes = (std::uint64_t{layout.width} * layout.bits + 31) / 32 * 4;
  return layout;
}

void read_bmp_header(ByteSource& source, ImageInfo& info) {
  const std::string_view head = source.at(0, kBmpHeadBytes);
  const BmpLayout layout = bmp_layout(head);
  if (layout.palette > source.size()) {
    info.damage = cut_off(source, "inside its header");
    return;
  }
  info.width = layout.width;
  info.height = layout.height;
  info.channels = layout.bits == 32 ? 4 : layout.bits == 8 ? 1 : 3;
  const std::uint64_t room = source.size() - std::min(layout.pixels, source.size());
  if (layout.compressed) {
    if (little_endian(head, 34, 4) > room) info.damage = cut_off(source, "inside its pixels");
  } else if (layout.bits == 0 || layout.bits > 32) {
    info.damage = fmt::format("its header claims {} bits a pixel", layout.bits);
  } else if (layout.row_bytes > 0 && (room + 3) / layout.row_bytes < layout.height) {
    // Some writers leave out the last row's padding, hence the 3.
    info.damage = cut_off(source, "inside its pixels");
  }
}

}  // namespace dsvalidate::image
