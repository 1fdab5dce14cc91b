#include "image/probe.h"

#include <fmt/core.h>
#include <xxhash.h>

#include "image/headers.h"
#include "model/limits.h"
#include "model/text.h"

namespace dsvalidate {
namespace {

using namespace std::string_view_literals;
using image::ByteSource;

constexpr std::size_t kSliceBytes = 128;

bool is_bmp(std::string_view head) {
  // Two letters are a weak signature, so the header's own length must be one of those in use.
  const std::uint32_t length = image::little_endian(head, 14, 4);
  return head.starts_with("BM") && (length == 12 || (length >= 40 && length <= 124 && length % 4 == 0));
}

ImageFormat format_of(std::string_view head) {
  if (head.starts_with("\xFF\xD8\xFF")) return ImageFormat::jpeg;
  if (head.starts_with("\x89PNG\r\n\x1A\n")) return ImageFormat::png;
  if (head.starts_with("GIF87a") || head.starts_with("GIF89a")) return ImageFormat::gif;
  if (head.starts_with("RIFF") && head.size() >= 12 && head.substr(8, 4) == "WEBP") return ImageFormat::webp;
  if (is_bmp(head)) return ImageFormat::bmp;
  for (const std::string_view signature : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (head.starts_with(signature)) return ImageFormat::tiff;
  }
  return ImageFormat::unknown;
}

void read_header(ByteSource& source, ImageInfo& info) {
  switch (info.format) {
    case ImageFormat::jpeg:
      return image::read_jpeg_header(source, info);
    case ImageFormat::png:
      return image::read_png_header(source, info);
    case ImageFormat::gif:
      return image::read_gif_header(source, info);
    case ImageFormat::bmp:
      return image::read_bmp_header(source, info);
    case ImageFormat::webp:
      return image::read_webp_header(source, info);
    case ImageFormat::tiff:
      return image::read_tiff_header(source, info);
    case ImageFormat::unknown:
      info.lookalike = image::lookalike_of(source.at(0, 256));
  }
}

void check_dimensions(ImageInfo& info) {
  const std::uint64_t pixels = std::uint64_t{info.width} * info.height;
  // Slide scans and aerial photographs are that large in earnest, and are read a tile at a time.
  const bool large_in_earnest = info.format == ImageFormat::tiff && pixels / 1024 < info.bytes;
  if (pixels > limits::kImagePixels && !large_in_earnest) {
    info.damage = fmt::format("it claims {}x{} pixels, more than the limit of {}", info.width, info.height,
                              counted(limits::kImagePixels, "pixel"));
  } else if (pixels == 0 && info.damage.empty()) {
    info.damage = fmt::format("it claims {}x{} pixels", info.width, info.height);
  }
}

std::uint64_t mixed(std::uint64_t key, std::string_view slice) {
  return XXH3_64bits_withSeed(slice.data(), slice.size(), key);
}

ImageInfo probe(ByteSource& source) {
  const std::string_view head = source.at(0, kSliceBytes);
  ImageInfo info{.format = format_of(head), .bytes = source.size(), .key = mixed(source.size(), head)};
  read_header(source, info);
  if (info.format != ImageFormat::unknown) check_dimensions(info);
  info.key = mixed(info.key, source.tail(kSliceBytes));
  // Uncompressed frames of one video have the same length and header, and often the same border.
  if (info.format != ImageFormat::jpeg && info.format != ImageFormat::png) {
    info.key = mixed(info.key, source.at(source.size() / 2, 16 * kSliceBytes));
  }
  return info;
}

}  // namespace

std::string image::cut_off(const ByteSource& source, std::string_view where) {
  return fmt::format("it is cut off after {}, {}", counted(source.size(), "byte"), where);
}

ImageInfo probe_image(std::string_view bytes) {
  ByteSource source(bytes);
  return probe(source);
}

ImageInfo probe_image(const ReadableFile& file) {
  ByteSource source(file);
  return probe(source);
}

std::string_view name_of(ImageFormat format) {
  switch (format) {
    case ImageFormat::jpeg:
      return "JPEG";
    case ImageFormat::png:
      return "PNG";
    case ImageFormat::gif:
      return "GIF";
    case ImageFormat::bmp:
      return "BMP";
    case ImageFormat::webp:
      return "WebP";
    case ImageFormat::tiff:
      return "TIFF";
    case ImageFormat::unknown:
      break;
  }
  return "unknown";
}

}  // namespace dsvalidate
