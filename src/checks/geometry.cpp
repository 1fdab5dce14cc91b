#include "checks/geometry.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "checks/shapes.h"

namespace dsvalidate {

namespace {

[[gnu::flatten]] bool is_overrun(const Sample& sample, const Size& bounds, const Storage& storage) {
  std::size_t outside = 0;
  for (const Object& object : sample.objects) {
    if (object.bounds() == nullptr) continue;
    const Rect r = reach_of(object, storage);
    if (r.xmin >= 0 && r.ymin >= 0 && r.xmax <= bounds.width && r.ymax <= bounds.height) continue;
    const double excess = std::max(std::max(-r.xmin, r.xmax - bounds.width) / bounds.width,
                                   std::max(-r.ymin, r.ymax - bounds.height) / bounds.height);
    if (!(excess > 0.05) || !is_finite(*object.bounds()) || r.width() == 0 || r.height() == 0) continue;
    if (storage.unit == Unit::fraction && looks_like_pixels(r)) continue;
    // A digit too many, say. The edge is no more likely to be right than any other place.
    if (excess > 0.5 && iou(r, {0, 0, bounds.width, bounds.height}) > 0) return true;
    ++outside;
  }
  return outside >= 2 && outside * 3 >= sample.objects.size();
}

}  // namespace

std::string_view Canvas::doubt() const {
  if (size_invalid) return "the image's declared size is invalid";
  if (size_mismatch) return "the image's declared size is not its real one";
  if (rotated) return "the image is EXIF-rotated, so its edges depend on who opens it";
  if (overrun) return "boxes reach far outside this image, which may not be the one that was labelled";
  return {};
}

Canvas canvas_of(const Sample& sample, const Storage& storage) {
  Canvas canvas;
  const Size given{sample.width.number, sample.height.number};
  if (sample.width.finite() && sample.height.finite() && given.width > 0 && given.height > 0) {
    canvas.declared = given;
  }
  const auto invalid = [&](const Value& side) {
    if (side.state == Value::State::missing) return storage.needs_size;
    return !side.finite() || side.number < kLeastImageSide;
  };
  canvas.size_invalid =
      sample.kind == Sample::Kind::image && (invalid(sample.width) || invalid(sample.height));
  if (!canvas.size_invalid) canvas.size = canvas.declared;
  if (sample.probed && sample.probed->has_size()) {
    const ImageInfo& real = *sample.probed;
    canvas.rotated = real.orientation > 1;
    canvas.size_mismatch = canvas.size && given != real.stored_size() && given != real.shown_size();
    if (!canvas.size) canvas.size = real.loaded_size();
  }
  canvas.bounds = storage.unit == Unit::fraction ? Size{1, 1} : canvas.declared;
  if (!canvas.bounds && storage.sized_by_image) canvas.bounds = canvas.size;
  canvas.overrun = canvas.bounds && is_overrun(sample, *canvas.bounds, storage);
  return canvas;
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

namespace {

/// Room for the rounding of float32 and of sums, as a share of the image's side.
constexpr double kNoise = 1e-7;

/// In the dataset's unit.
Size pixel_of(const Canvas& canvas, const Storage& storage) {
  if (storage.unit == Unit::pixel) return {1, 1};
  return canvas.size ? Size{1 / canvas.size->width, 1 / canvas.size->height} : Size{};
}

/// The excess up to which there is no overshoot, and that up to which it is slight.
double within_tolerance(double side, double tolerance) { return tolerance + side * 1e-12; }
double within_slip(double side, double pixel) { return std::max(0.01 * side, pixel) + side * kNoise; }

Overshoot overshoot_of(double low, double high, double side, double pixel, double tolerance) {
  const double excess = std::max(-low, high - side);
  if (excess <= within_tolerance(side, tolerance)) return Overshoot::none;
  if (excess <= within_slip(side, pixel)) return Overshoot::slight;
  return excess <= (0.1 + kNoise) * side ? Overshoot::near : Overshoot::far;
}

}  // namespace

Leeway::Leeway(const Canvas& canvas, const Storage& storage) {
  if (!canvas.bounds) return;
  bounds_ = *canvas.bounds;
  const Size pixel = pixel_of(canvas, storage);
  slack_ = {
      std::max(within_tolerance(bounds_.width, storage.tolerance), within_slip(bounds_.width, pixel.width)),
      std::max(within_tolerance(bounds_.height, storage.tolerance),
               within_slip(bounds_.height, pixel.height))};
}

bool stands_for_no_box(const Box& box) {
  return box[0].number <= 0 &&
         std::ranges::all_of(box, [&](const Value& v) { return v.number == box[0].number; });
}

[[gnu::flatten]] BoxState state_of(const Rect& corners, const Canvas& canvas, const Storage& storage) {
  BoxState state{.corners = corners, .finite = true};
  state.swapped = corners.width() < 0 || corners.height() < 0;
  state.empty = !state.swapped && (corners.width() == 0 || corners.height() == 0);
  if (!canvas.bounds) return state;

  const Rect r = ordered(corners);
  const auto [width, height] = *canvas.bounds;
  if (r.xmin >= 0 && r.ymin >= 0 && r.xmax <= width && r.ymax <= height) return state;
  const Size pixel = pixel_of(canvas, storage);
  state.overshoot = std::max(overshoot_of(r.xmin, r.xmax, width, pixel.width, storage.tolerance),
                             overshoot_of(r.ymin, r.ymax, height, pixel.height, storage.tolerance));
  state.outside = state.overshoot != Overshoot::none &&
                  (r.xmax <= 0 || r.ymax <= 0 || r.xmin >= width || r.ymin >= height);
  return state;
}

[[gnu::flatten]] BoxState state_of(const Box& box, const Canvas& canvas, const Storage& storage) {
  if (!is_finite(box)) return {};
  return state_of(corners_of(box, storage.convention), canvas, storage);
}

std::array<std::string_view, 4> value_names(Convention convention) {
  if (convention == Convention::corners) return {"xmin", "ymin", "xmax", "ymax"};
  if (convention == Convention::corner_size) return {"x", "y", "width", "height"};
  return {"x_center", "y_center", "width", "height"};
}

bool smaller_than(const Rect& corners, double least, bool pixels, const Canvas& canvas,
                  const Storage& storage) {
  const auto rect = pixels ? in_pixels(corners, storage.unit, canvas.size)
                           : in_fractions(corners, storage.unit, canvas.size);
  if (!rect) return false;
  // A box of exactly the least size must pass, however its corners were rounded to fractions.
  double slack = kNoise;
  if (storage.unit == Unit::fraction) {
    slack = storage.tolerance / 5 * (pixels ? std::max(canvas.size->width, canvas.size->height) : 1);
  }
  return std::min(rect->width(), rect->height()) < least - slack;
}

bool disagrees_with_mask(const Rect& corners, const Rect& extent, double least_iou) {
  const double worst = std::max({std::abs(corners.xmin - extent.xmin), std::abs(corners.ymin - extent.ymin),
                                 std::abs(corners.xmax - extent.xmax), std::abs(corners.ymax - extent.ymax)});
  return worst > 2 && iou(corners, extent) < least_iou;
}

}  // namespace dsvalidate
