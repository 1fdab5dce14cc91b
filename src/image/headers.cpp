#include "image/headers.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "base/text.h"

namespace dsvalidate::image {
namespace {

/// How much of an image's end is searched for an end marker before the whole of it is walked.
constexpr std::size_t kTailBytes = 512;

std::string cut_off(const ByteSource& source, std::string_view where) {
  return fmt::format("it is cut off after {}, {}", counted(source.size(), "byte"), where);
}

// Each read_*_header() fills in what it finds, and returns the damage or nothing.

// TIFF, and EXIF, which is a TIFF directory inside another format.

enum Tag : std::uint16_t {
  kWidth = 256,
  kHeight = 257,
  kBitsPerSample = 258,
  kPhotometric = 262,
  kStripOffsets = 273,
  kOrientation = 274,
  kSamplesPerPixel = 277,
  kStripLengths = 279,
  kTileOffsets = 324,
  kTileLengths = 325,
};

/// The first directory of a TIFF structure.
class Directory {
 public:
  Directory(ByteSource& source, std::uint64_t base, std::uint64_t length)
      : source_(source), base_(base), length_(length) {
    big_ = source.at(base, 2) == "MM";
    word_ = number(2, 2) == 43 ? 8 : 4;  // BigTIFF has longer offsets and counts.
    enter(number(word_, word_));
  }

  /// Moves to the next page's directory. False when there is none.
  bool next() {
    enter(number(entry(count_), word_));
    return whole();
  }

  bool whole() const { return count_ > 0 && entry(count_) <= length_; }
  /// Whether a value that was asked for lay past the end.
  bool overran() const { return overran_; }

  /// The last of a tag's integers; 0 when it has none.
  std::uint64_t last_value(Tag tag) {
    for (std::uint64_t i = 0; i < count_ && entry(i + 1) <= length_; ++i) {
      if (number(entry(i), 2) != tag) continue;
      const std::size_t width = integer_bytes(number(entry(i) + 2, 2));
      const std::uint64_t count = number(entry(i) + 4, word_);
      if (width == 0 || count == 0) return 0;
      const std::uint64_t field = entry(i) + 4 + word_;
      const std::uint64_t values = count <= word_ / width ? field : number(field, word_);
      return number(std::min(values, length_) + std::min(count - 1, length_) * width, width);
    }
    return 0;
  }

  std::uint8_t orientation() {
    const std::uint64_t value = last_value(kOrientation);
    return value >= 1 && value <= 8 ? static_cast<std::uint8_t>(value) : 1;
  }

 private:
  void enter(std::uint64_t start) {
    const std::size_t count_bytes = word_ == 8 ? 8 : 2;
    first_ = start + count_bytes;
    count_ = start < 8 || start >= length_ ? 0 : std::min<std::uint64_t>(number(start, count_bytes), 0xFFFF);
  }

  static std::size_t integer_bytes(std::uint64_t type) {
    return type == 1 ? 1 : type == 3 ? 2 : type == 4 ? 4 : type == 16 ? 8 : 0;
  }

  std::uint64_t entry(std::uint64_t index) const { return first_ + index * (4 + 2 * word_); }

  std::uint64_t number(std::uint64_t offset, std::size_t width) {
    if (offset + width <= length_) return number_at(source_.at(base_ + offset, width), 0, width, big_);
    overran_ = true;
    return 0;
  }

  ByteSource& source_;
  std::uint64_t base_;
  std::uint64_t length_;
  bool big_ = false;
  std::size_t word_ = 4;
  std::uint64_t first_ = 0;
  std::uint64_t count_ = 0;
  bool overran_ = false;
};

template <typename T>
T saturated(std::uint64_t value) {
  return static_cast<T>(std::min<std::uint64_t>(value, std::numeric_limits<T>::max()));
}

/// The orientation in the EXIF block of `length` bytes at `offset`; 1 when it has none.
std::uint8_t exif_orientation(ByteSource& source, std::uint64_t offset, std::uint64_t length) {
  const std::uint64_t prefix = source.at(offset, 4) == "Exif" ? 6 : 0;
  if (length < prefix + 8) return 1;
  const std::string_view order = source.at(offset + prefix, 2);
  if (order != "II" && order != "MM") return 1;
  return Directory(source, offset + prefix, length - prefix).orientation();
}

std::string read_tiff_header(ByteSource& source, ImageInfo& info) {
  Directory directory(source, 0, source.size());
  if (!directory.whole()) return cut_off(source, "before the end of its directory");
  info.width = saturated<std::uint32_t>(directory.last_value(kWidth));
  info.height = saturated<std::uint32_t>(directory.last_value(kHeight));
  info.channels = saturated<std::uint8_t>(std::max<std::uint64_t>(directory.last_value(kSamplesPerPixel), 1));
  info.orientation = directory.orientation();
  const std::uint64_t start =
      std::max(directory.last_value(kStripOffsets), directory.last_value(kTileOffsets));
  const std::uint64_t length =
      std::max(directory.last_value(kStripLengths), directory.last_value(kTileLengths));
  const bool cut = directory.overran() || start > source.size() || length > source.size() - start;
  constexpr std::uint64_t kPalette = 3;
  constexpr std::uint16_t kMostPages = 1024;  // The directories may form a ring.
  if (directory.last_value(kPhotometric) == kPalette) info.channels = 3;
  info.tiff_bits = saturated<std::uint8_t>(std::max<std::uint64_t>(directory.last_value(kBitsPerSample), 1));
  info.tiff_pages = 1;
  while (info.tiff_pages < kMostPages && directory.next()) ++info.tiff_pages;
  return cut ? cut_off(source, "inside its pixels") : "";
}

// GIF and BMP.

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

std::string read_gif_header(ByteSource& source, ImageInfo& info) {
  const std::string_view head = source.at(0, kGifHeaderEnd);
  if (head.size() < kGifHeaderEnd) return cut_off(source, "inside its header");
  info.width = little_endian(head, 6, 2);
  info.height = little_endian(head, 8, 2);
  info.channels = 3;
  return source.tail(kTailBytes).ends_with(std::string_view("\0;", 2)) ? "" : gif_damage(source);
}

std::string read_bmp_header(ByteSource& source, ImageInfo& info) {
  const std::string_view head = source.at(0, kBmpHeadBytes);
  const BmpLayout layout = bmp_layout(head);
  if (layout.palette > source.size()) return cut_off(source, "inside its header");
  info.width = layout.width;
  info.height = layout.height;
  info.channels = layout.bits == 32 ? 4 : layout.bits == 8 ? 1 : 3;
  const std::uint64_t room = source.size() - std::min(layout.pixels, source.size());
  if (layout.compressed) return little_endian(head, 34, 4) > room ? cut_off(source, "inside its pixels") : "";
  if (layout.bits == 0 || layout.bits > 32)
    return fmt::format("its header claims {} bits a pixel", layout.bits);
  // Some writers leave out the last row's padding, hence the 3.
  const bool cut = layout.row_bytes > 0 && (room + 3) / layout.row_bytes < layout.height;
  return cut ? cut_off(source, "inside its pixels") : "";
}

// PNG and WebP: a signature, then chunks that each give their length.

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

std::string read_png_header(ByteSource& source, ImageInfo& info) {
  const std::string_view head = source.at(0, kPngHeaderEnd);
  if (head.size() < kPngHeaderEnd) return cut_off(source, "inside its header");
  if (head.substr(12, 4) == "CgBI") return "it is in Apple's CgBI variant, which libpng cannot read";
  const auto* checked = reinterpret_cast<const Bytef*>(head.data() + 12);
  if (head.substr(12, 4) != "IHDR" || crc32(0, checked, 17) != big_endian(head, 29, 4))
    return "its header is damaged";
  constexpr std::array<std::uint8_t, 8> kChannelsByColourType = {1, 0, 3, 3, 2, 0, 4, 0};
  info.width = big_endian(head, 16, 4);
  info.height = big_endian(head, 20, 4);
  info.channels = kChannelsByColourType[byte_at(head, 25) % 8];
  info.deep_grey = info.channels == 1 && byte_at(head, 24) == 16;

  const bool has_data = walk_png(source, "IDAT", info) != 0;
  const bool has_end = source.tail(kTailBytes).rfind("IEND\xAE\x42\x60\x82") != std::string_view::npos ||
                       walk_png(source, "IEND", info) != 0;
  if (!has_end) return cut_off(source, "before its end marker");
  return has_data ? "" : "its image data is missing or incomplete";
}

std::string read_webp_header(ByteSource& source, ImageInfo& info) {
  const std::string_view head = source.at(0, 30);
  if (head.size() < 25) return cut_off(source, "inside its header");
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
  }
  if (declared > source.size()) return cut_off(source, "short of the length in its header");
  return info.channels == 0 ? "its header is damaged" : "";
}

// JPEG: segments that each start with a marker.

constexpr std::uint8_t kStartOfImage = 0xD8;
constexpr std::uint8_t kEndOfImage = 0xD9;
constexpr std::uint8_t kStartOfScan = 0xDA;
constexpr std::uint8_t kExif = 0xE1;

struct Segment {
  std::uint8_t marker = 0;
  std::uint64_t body = 0;
  std::uint64_t end = 0;
};

bool is_frame_header(std::uint8_t marker) {
  return marker >= 0xC0 && marker <= 0xCF && marker != 0xC4 && marker != 0xC8 && marker != 0xCC;
}

/// A stuffed zero, a fill byte, a restart marker or TEM: none ends the image data or has a length.
bool is_filler(std::uint8_t marker) {
  return marker <= 1 || marker == 0xFF || (marker >= 0xD0 && marker <= 0xD7);
}

/// The first segment at or after `offset`. Like a decoder, it passes over bytes that are not a marker.
std::optional<Segment> next_segment(ByteSource& source, std::uint64_t offset) {
  for (;;) {
    const std::string_view bytes = source.from(offset, 4);
    if (bytes.size() < 2) return std::nullopt;
    if (bytes[0] != '\xFF') {
      offset += std::min(bytes.find('\xFF'), bytes.size());
      continue;
    }
    const std::uint8_t marker = byte_at(bytes, 1);
    if (is_filler(marker)) {
      ++offset;
      continue;
    }
    if (marker == kStartOfImage || marker == kEndOfImage) return Segment{marker, offset + 2, offset + 2};
    const std::uint64_t end = offset + 2 + std::max(big_endian(bytes, 2, 2), 2U);
    if (end > source.size()) return std::nullopt;
    return Segment{marker, offset + 4, end};
  }
}

/// Only what follows the first scan's header counts, as a thumbnail before it has an end marker of its own.
bool has_end_marker(ByteSource& source, std::uint64_t scan) {
  const std::string_view tail = source.tail(std::min<std::uint64_t>(kTailBytes, source.size() - scan));
  if (tail.rfind("\xFF\xD9") != std::string_view::npos) return true;
  // Either it is cut off, or something long was appended, such as a phone's video clip.
  for (auto segment = next_segment(source, scan); segment; segment = next_segment(source, segment->end)) {
    if (segment->marker == kEndOfImage) return true;
  }
  return false;
}

void read_frame_header(std::string_view body, ImageInfo& info) {
  info.height = big_endian(body, 1, 2);
  info.width = big_endian(body, 3, 2);
  info.channels = byte_at(body, 5);
}

std::string read_jpeg_header(ByteSource& source, ImageInfo& info) {
  bool has_frame = false;
  bool has_exif = false;
  for (auto segment = next_segment(source, 2); segment; segment = next_segment(source, segment->end)) {
    const std::uint64_t length = segment->end - segment->body;
    if (is_frame_header(segment->marker) && !has_frame) {
      has_frame = true;
      read_frame_header(source.at(segment->body, std::min<std::uint64_t>(length, 6)), info);
    } else if (segment->marker == kExif && !has_exif && source.at(segment->body, 4) == "Exif") {
      has_exif = true;
      info.orientation = exif_orientation(source, segment->body, length);
    } else if (segment->marker == kStartOfImage || segment->marker == kEndOfImage) {
      return fmt::format("its header breaks off at byte {}, before any image data", segment->end - 2);
    } else if (segment->marker == kStartOfScan) {
      if (!has_frame) return "it has no frame header";
      if (!has_end_marker(source, segment->end)) return cut_off(source, "before its end marker");
      info.trailing_bytes = source.tail(2) != "\xFF\xD9";
      return {};
    }
  }
  return cut_off(source, "inside its header");
}

}  // namespace

void ByteSource::load(std::uint64_t offset, std::size_t count) {
  // A header takes a few small reads. More than that is a walk through the file, which large reads suit.
  const std::size_t usual = ++loads_ <= 8 ? 4096 : 65536;
  buffer_.resize(std::min<std::uint64_t>(std::max(count, usual), size_ - offset));
  window_ = std::string_view(buffer_.data(), file_->read_at(offset, buffer_));
  start_ = offset;
}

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

std::string png_damage(ByteSource& source) {
  constexpr std::uint64_t kPiece = 65536;
  for (std::uint64_t offset = kPngHeaderEnd;;) {
    const std::string_view chunk = source.at(offset, 8);
    if (chunk.size() == 8 && chunk.substr(4) == "IEND") return {};
    const std::uint64_t end = offset + 8 + big_endian(chunk, 0, 4);
    if (end + 4 > source.size()) return cut_off(source, "inside a chunk");
    uLong sum = 0;
    for (std::uint64_t at = offset + 4; at < end;) {
      const std::string_view piece = source.at(at, std::min(kPiece, end - at));
      if (piece.empty()) return cut_off(source, "inside a chunk");
      sum = crc32_z(sum, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
      at += piece.size();
    }
    if (sum != big_endian(source.at(end, 4), 0, 4))
      return fmt::format("the chunk at byte {} fails its checksum", offset);
    offset = end + 4;
  }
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

void read_header(ByteSource& source, ImageInfo& info) {
  if (info.format == ImageFormat::jpeg) info.damage = read_jpeg_header(source, info);
  if (info.format == ImageFormat::png) info.damage = read_png_header(source, info);
  if (info.format == ImageFormat::gif) info.damage = read_gif_header(source, info);
  if (info.format == ImageFormat::bmp) info.damage = read_bmp_header(source, info);
  if (info.format == ImageFormat::webp) info.damage = read_webp_header(source, info);
  if (info.format == ImageFormat::tiff) info.damage = read_tiff_header(source, info);
}

}  // namespace dsvalidate::image
