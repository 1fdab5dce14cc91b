#include <fmt/core.h>

#include <optional>

#include "image/headers.h"

namespace dsvalidate::image {
namespace {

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

}  // namespace

void read_jpeg_header(ByteSource& source, ImageInfo& info) {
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
      info.damage = fmt::format("its header breaks off at byte {}, before any image data", segment->end - 2);
      return;
    } else if (segment->marker == kStartOfScan) {
      if (!has_frame) {
        info.damage = "it has no frame header";
      } else if (!has_end_marker(source, segment->end)) {
        info.damage = cut_off(source, "before its end marker");
      }
      return;
    }
  }
  info.damage = cut_off(source, "inside its header");
}

}  // namespace dsvalidate::image
