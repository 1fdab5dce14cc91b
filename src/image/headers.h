#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "image/byte_source.h"
#include "model/image_info.h"

/// What probe_image() knows of each format. Each reader expects its format's signature to be there.
namespace dsvalidate::image {

/// How much of an image's end is searched for an end marker before the whole of it is walked.
inline constexpr std::size_t kTailBytes = 512;

void read_jpeg_header(ByteSource& source, ImageInfo& info);
void read_png_header(ByteSource& source, ImageInfo& info);
void read_webp_header(ByteSource& source, ImageInfo& info);
void read_gif_header(ByteSource& source, ImageInfo& info);
void read_bmp_header(ByteSource& source, ImageInfo& info);
void read_tiff_header(ByteSource& source, ImageInfo& info);

/// The orientation in the EXIF block of `length` bytes at `offset`; 1 when it has none.
std::uint8_t exif_orientation(ByteSource& source, std::uint64_t offset, std::uint64_t length);

/// Walks all of a GIF's blocks. Returns what is wrong with them, or nothing.
std::string gif_damage(ByteSource& source);

/// Where and how a BMP keeps its pixels.
struct BmpLayout {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  bool top_down = false;
  std::uint32_t bits = 0;
  bool compressed = false;
  std::uint64_t palette = 0;
  std::uint32_t palette_entry_bytes = 4;
  std::uint64_t pixels = 0;
  std::uint64_t row_bytes = 0;
};
BmpLayout bmp_layout(std::string_view head);

/// "it is cut off after 1,024 bytes, " and `where`.
std::string cut_off(const ByteSource& source, std::string_view where);

/// What bytes of no known image format appear to be, or nothing.
std::string_view lookalike_of(std::string_view head);

}  // namespace dsvalidate::image
