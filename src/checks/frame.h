#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/dataset.h"
#include "model/sample.h"

namespace dsvalidate {

/// The least side that a declared size can be believed to have.
inline constexpr double kLeastImageSide = 4;

/// What is known of the picture that a sample's coordinates refer to.
struct Frame {
  std::optional<Size> declared;  ///< When both sides are above 0.
  std::optional<Size> size;      ///< In pixels: the declared size if it is valid, else the real one.
  /// The far corner that boxes are held against, in the dataset's unit.
  std::optional<Size> bounds;
  bool size_invalid = false;
  bool size_mismatch = false;  ///< It is neither the stored size nor the rotated one.
  bool rotated = false;        ///< By EXIF.

  /// Why the image's edges cannot be trusted enough to clip or drop by them. Empty when they can.
  std::string_view doubt() const;
};

Frame frame_of(const Sample& sample, const Traits& traits);

/// `rect`, given in `unit`, in the other terms. Empty when that needs a size and there is none.
std::optional<Rect> in_pixels(const Rect& rect, Unit unit, const std::optional<Size>& size);
std::optional<Rect> in_fractions(const Rect& rect, Unit unit, const std::optional<Size>& size);

/// For messages: a number without the noise of its binary form, and "640x480".
std::string number_text(double number);
std::string size_text(const Size& size);
/// A value's number, or what stands in its place.
std::string value_text(const Value& value);

}  // namespace dsvalidate
