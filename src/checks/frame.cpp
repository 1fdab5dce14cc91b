#include "checks/frame.h"

#include <fmt/core.h>

#include <cmath>

namespace dsvalidate {

std::string_view Frame::doubt() const {
  if (size_invalid) return "the image's declared size is invalid";
  if (size_mismatch) return "the image's declared size is not its real one";
  if (rotated) return "the image is EXIF-rotated, so its edges depend on who opens it";
  return {};
}

Frame frame_of(const Sample& sample, const Traits& traits) {
  Frame frame;
  const Size given{sample.width.number, sample.height.number};
  if (sample.width.finite() && sample.height.finite() && given.width > 0 && given.height > 0) {
    frame.declared = given;
  }
  const auto invalid = [&](const Value& side) {
    if (side.state == Value::State::missing) return traits.needs_size;
    return !side.finite() || side.number < kLeastImageSide;
  };
  frame.size_invalid =
      sample.kind == Sample::Kind::image && (invalid(sample.width) || invalid(sample.height));
  if (!frame.size_invalid) frame.size = frame.declared;
  if (sample.probed && sample.probed->has_size()) {
    const ImageInfo& real = *sample.probed;
    frame.rotated = real.orientation > 1;
    frame.size_mismatch = frame.size && given != real.stored_size() && given != real.shown_size();
    // TensorFlow ignores EXIF; the tools that read image files apply it.
    if (!frame.size) frame.size = traits.embeds_images ? real.stored_size() : real.shown_size();
  }
  frame.bounds = traits.unit == Unit::fraction ? Size{1, 1} : frame.declared;
  return frame;
}

std::optional<Rect> in_pixels(const Rect& rect, Unit unit, const std::optional<Size>& size) {
  if (unit == Unit::pixel) return rect;
  if (!size) return std::nullopt;
  return rect.scaled(size->width, size->height);
}

std::optional<Rect> in_fractions(const Rect& rect, Unit unit, const std::optional<Size>& size) {
  if (unit == Unit::fraction) return rect;
  if (!size) return std::nullopt;
  return rect.scaled(1 / size->width, 1 / size->height);
}

std::string number_text(double number) { return std::isnan(number) ? "NaN" : fmt::format("{:.7g}", number); }

std::string size_text(const Size& size) {
  return fmt::format("{}x{}", number_text(size.width), number_text(size.height));
}

std::string value_text(const Value& value) {
  if (value.present()) return number_text(value.number);
  return value.state == Value::State::missing ? "empty" : "not a number";
}

}  // namespace dsvalidate
