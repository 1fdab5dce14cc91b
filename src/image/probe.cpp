#include "image/probe.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <array>

#include "base/limits.h"
#include "base/text.h"
#include "image/headers.h"

namespace dsvalidate {
namespace {

using namespace std::string_view_literals;
using image::ByteSource;

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  std::string_view meaning;
};

constexpr auto kSignatures = std::to_array<Signature>({
    {0, "/9j/", "base64 of a JPEG"},
    {0, "iVBORw0KGg", "base64 of a PNG"},
    {0, "data:image/", "a base64 data URL"},
    {0, "b'\\x", "the text of a Python bytes literal"},
    {0, "version https://git-lfs", "a Git LFS pointer"},
    {0, "/annex/objects/", "a git-annex pointer"},
    {0, "\xEF\xBF\xBD\xEF\xBF\xBD", "a JPEG that was saved as text"},
    {0, "\xEF\xBF\xBDPNG", "a PNG that was saved as text"},
    {0, "\x89PNG", "a PNG whose line ends were converted"},
    {4, "ftypavi", "an AVIF image"},
    {4, "ftyphei", "a HEIC image"},
    {4, "ftyphev", "a HEIC image"},
    {4, "ftypmif1", "a HEIC image"},
    {4, "ftypmsf1", "a HEIC image"},
    {4, "ftyp", "a video"},
    {4, "jP  ", "a JPEG 2000 image"},
    {0, "\xFF\x4F\xFF\x51", "a JPEG 2000 image"},
    {4, "JXL ", "a JPEG XL image"},
    {0, "\xFF\x0A", "a JPEG XL image"},
    {128, "DICM", "a DICOM file"},
    {0, "P5\n", "a Netpbm image"},
    {0, "P6\n", "a Netpbm image"},
    {0, "8BPS", "a Photoshop file"},
    {0, "%PDF", "a PDF"},
    {0, "PK\x03\x04", "a ZIP archive"},
    {0, "\x1F\x8B", "gzip data"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "\0\x05\x16\x07"sv, "a macOS resource fork"},
});

bool is_text(std::string_view head) {
  return std::ranges::all_of(head, [](char c) { return (c >= ' ' && c <= '~') || (c >= '\t' && c <= '\r'); });
}

/// What bytes of no known image format appear to be, or nothing.
std::string_view lookalike_of(std::string_view head) {
  if (head.empty()) return "an empty file";
  for (const Signature& signature : kSignatures) {
    if (signature.offset < head.size() && head.substr(signature.offset).starts_with(signature.bytes)) {
      return signature.meaning;
    }
  }
  if (head.find_first_not_of('\0') == std::string_view::npos) return "zero bytes";
  const std::string lower = to_lower(head);
  const auto holds = [&](std::string_view word) { return lower.find(word) != std::string::npos; };
  if (holds("<!doctype html") || holds("<html") || holds("<head")) return "HTML text";
  if (holds("<svg")) return "an SVG drawing";
  if (holds("<?xml")) return "XML text";
  return is_text(head) ? "plain text" : "";
}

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
  if (info.format == ImageFormat::unknown) {
    info.lookalike = lookalike_of(source.at(0, 256));
  } else {
    image::read_header(source, info);
    check_dimensions(info);
  }
  info.key = mixed(info.key, source.tail(kSliceBytes));
  // Uncompressed frames of one video have the same length and header, and often the same border.
  if (info.format != ImageFormat::jpeg && info.format != ImageFormat::png) {
    info.key = mixed(info.key, source.at(source.size() / 2, 16 * kSliceBytes));
  }
  return info;
}

}  // namespace

ImageInfo probe_image(std::string_view bytes) {
  ByteSource source(bytes);
  return probe(source);
}

ImageInfo probe_image(const ReadableFile& file, bool checksums) {
  ByteSource source(file);
  ImageInfo info = probe(source);
  if (checksums && info.format == ImageFormat::png && info.damage.empty())
    info.damage = image::png_damage(source);
  return info;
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
