#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/geometry.h"

namespace dsvalidate {

enum class ImageFormat { unknown, jpeg, png, gif, bmp, webp, tiff };

/// What an image's own bytes say.
struct ImageInfo {
  ImageFormat format = ImageFormat::unknown;
  /// For an unknown format, what the bytes look like if anything: "HTML text", "base64 of a JPEG".
  std::string lookalike;
  std::uint32_t width = 0;  ///< As stored. 0 when the header does not tell.
  std::uint32_t height = 0;
  std::uint8_t channels = 0;
  std::uint8_t orientation = 1;  ///< EXIF's, 1 to 8.
  std::string damage;            ///< Why a decoder will refuse it. Empty when nothing is known against it.
  std::string warning;           ///< What the decoder warned of, while still giving a picture.
  std::uint64_t bytes = 0;
  /// A hash of the length and a few slices. Equal images have equal keys; the reverse is only likely.
  std::uint64_t key = 0;
  std::optional<std::uint64_t> perceptual_hash;  ///< Only after decoding, and not for a blank picture.

  bool has_size() const { return width > 0 && height > 0; }
  Size stored_size() const { return {static_cast<double>(width), static_cast<double>(height)}; }
  /// The size in a viewer, which applies the orientation.
  Size shown_size() const {
    const Size stored = stored_size();
    return orientation >= 5 ? Size{stored.height, stored.width} : stored;
  }
};

}  // namespace dsvalidate
