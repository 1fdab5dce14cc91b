// TIFF, and EXIF, which is a TIFF directory inside another format.
#include <algorithm>
#include <limits>

#include "image/headers.h"

namespace dsvalidate::image {
namespace {

enum Tag : std::uint16_t {
  kWidth = 256,
  kHeight = 257,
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
    const std::uint64_t start = number(word_, word_);
    const std::size_t count_bytes = word_ == 8 ? 8 : 2;
    if (start < 8 || start >= length) return;
    first_ = start + count_bytes;
    count_ = std::min<std::uint64_t>(number(start, count_bytes), 0xFFFF);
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

}  // namespace

std::uint8_t exif_orientation(ByteSource& source, std::uint64_t offset, std::uint64_t length) {
  const std::uint64_t prefix = source.at(offset, 4) == "Exif" ? 6 : 0;
  if (length < prefix + 8) return 1;
  const std::string_view order = source.at(offset + prefix, 2);
  if (order != "II" && order != "MM") return 1;
  return Directory(source, offset + prefix, length - prefix).orientation();
}

void read_tiff_header(ByteSource& source, ImageInfo& info) {
  Directory directory(source, 0, source.size());
  if (!directory.whole()) {
    info.damage = cut_off(source, "before the end of its directory");
    return;
  }
  info.width = saturated<std::uint32_t>(directory.last_value(kWidth));
  info.height = saturated<std::uint32_t>(directory.last_value(kHeight));
  info.channels = saturated<std::uint8_t>(std::max<std::uint64_t>(directory.last_value(kSamplesPerPixel), 1));
  info.orientation = directory.orientation();
  const std::uint64_t start =
      std::max(directory.last_value(kStripOffsets), directory.last_value(kTileOffsets));
  const std::uint64_t length =
      std::max(directory.last_value(kStripLengths), directory.last_value(kTileLengths));
  if (directory.overran() || start > source.size() || length > source.size() - start) {
    info.damage = cut_off(source, "inside its pixels");
  }
}

}  // namespace dsvalidate::image
