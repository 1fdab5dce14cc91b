#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "model/geometry.h"
#include "model/sample.h"

/// The decoders and encoders, behind one shape.
namespace dsvalidate::image {

/// Takes a picture row by row from the top, as stored: no orientation is applied.
class RowSink {
 public:
  virtual ~RowSink() = default;
  /// `covered` is how much of the rows is picture. It is a little less where a decoder rounded up.
  virtual void start(std::uint32_t width, std::uint32_t height, Size covered) = 0;
  virtual void add_row(std::span<const std::uint8_t> row) = 0;
};

struct RowRequest {
  bool colour = false;           ///< Red, green and blue bytes; else one grey byte a pixel.
  std::uint32_t least_side = 0;  ///< A decoder may shrink the picture until its shorter side is this long.
};

/// Decodes an image that `info` describes, and adds to its `damage` and `warning`. Gives no rows for a kind
/// that has no decoder here, or past limits::kImagePixels.
void decode_rows(std::string_view bytes, const RowRequest& request, RowSink& sink, ImageInfo& info);

/// What a viewer does to the stored picture for an EXIF orientation, in this order.
struct Turn {
  bool mirror_x = false;
  bool mirror_y = false;
  bool transpose = false;
};

inline Turn turn_of(std::uint8_t orientation) {
  return {.mirror_x = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8,
          .mirror_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7,
          .transpose = orientation >= 5};
}

/// Red, green and blue bytes, row after row with no padding.
struct RgbView {
  std::span<const std::uint8_t> bytes;
  std::uint32_t width = 0;
  std::uint32_t height = 0;
};

std::string encode_png(const RgbView& picture);
std::string encode_jpeg(const RgbView& picture, int quality);

}  // namespace dsvalidate::image
