#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "fs/file_system.h"
#include "model/sample.h"

namespace dsvalidate::image {

/// An image's bytes, in memory or in a file that is read piece by piece.
class ByteSource {
 public:
  explicit ByteSource(std::string_view bytes) : size_(bytes.size()), window_(bytes) {}
  explicit ByteSource(const ReadableFile& file) : file_(&file), size_(file.size()) {}
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;

  std::uint64_t size() const { return size_; }

  /// `count` bytes, or fewer at the end. The view lasts until the next call.
  std::string_view at(std::uint64_t offset, std::size_t count) {
    if (offset >= size_) return {};
    if (count > size_ - offset) count = size_ - offset;
    if (offset < start_ || offset + count > start_ + window_.size()) load(offset, count);
    return window_.substr(offset - start_, count);
  }

  /// At least `count` bytes where there are that many, and whatever else is already at hand.
  std::string_view from(std::uint64_t offset, std::size_t count) {
    return at(offset, count).empty() ? std::string_view() : window_.substr(offset - start_);
  }

  /// The last `count` bytes, or all of them.
  std::string_view tail(std::size_t count) { return at(size_ > count ? size_ - count : 0, count); }

 private:
  void load(std::uint64_t offset, std::size_t count);

  const ReadableFile* file_ = nullptr;
  std::uint64_t size_;
  std::uint64_t start_ = 0;
  std::string_view window_;
  std::string buffer_;
  unsigned loads_ = 0;
};

/// An unsigned number of up to 8 bytes. Bytes past the end count as 0.
inline std::uint64_t number_at(std::string_view bytes, std::size_t offset, std::size_t width, bool big) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < width; ++i) {
    const std::size_t at = offset + (big ? i : width - 1 - i);
    value = value << 8 | (at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : 0U);
  }
  return value;
}

inline std::uint32_t big_endian(std::string_view bytes, std::size_t offset, std::size_t width) {
  return static_cast<std::uint32_t>(number_at(bytes, offset, width, true));
}

inline std::uint32_t little_endian(std::string_view bytes, std::size_t offset, std::size_t width) {
  return static_cast<std::uint32_t>(number_at(bytes, offset, width, false));
}

inline std::uint8_t byte_at(std::string_view bytes, std::size_t offset) {
  return offset < bytes.size() ? static_cast<std::uint8_t>(bytes[offset]) : 0;
}

/// Fills in what the header says, for an `info.format` whose signature is there.
void read_header(ByteSource& source, ImageInfo& info);

/// Walks all of a GIF's blocks. Returns what is wrong with them, or nothing.
std::string gif_damage(ByteSource& source);

/// Verifies the checksum of each of a PNG's chunks. Returns what is wrong with them, or nothing.
std::string png_damage(ByteSource& source);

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

}  // namespace dsvalidate::image
