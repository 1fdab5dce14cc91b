#include "checks/repairs.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "checks/geometry.h"
#include "checks/shapes.h"

namespace dsvalidate {
namespace {

struct Interval {
  double from = 0;
  double to = 0;
};

Interval on_axis(const Rect& rect, std::size_t axis) {
  return axis == 0 ? Interval{rect.xmin, rect.xmax} : Interval{rect.ymin, rect.ymax};
}

void set(Value& value, double number, std::uint8_t decimals, const Storage& storage) {
  const Value stored = stored_value(number, decimals, storage);
  // The second test absorbs the last bit that going through corners and back can cost.
  if (stored.number != value.number && std::abs(number - value.number) > 1e-12 * std::abs(number))
    value = stored;
}

/// Writes one axis of a box in the format's convention.
void set_axis(Box& box, std::size_t axis, Interval interval, std::uint8_t decimals, const Storage& storage) {
  const bool centred = storage.convention == Convention::center_size;
  const bool corners = storage.convention == Convention::corners;
  set(box[axis], centred ? (interval.from + interval.to) / 2 : interval.from, decimals, storage);
  set(box[axis + 2], corners ? interval.to : interval.to - interval.from, decimals, storage);
}

std::uint8_t axis_decimals(const Box& box, std::size_t axis) {
  return std::max(box[axis].decimals, box[axis + 2].decimals);
}

}  // namespace

Value stored_value(double number, std::uint8_t decimals, const Storage& storage) {
  if (storage.float32) return Value::computed(static_cast<float>(number));
  decimals = std::max(decimals, storage.least_decimals);
  const double scale = std::pow(10.0, decimals);
  const bool exact = std::abs(number) * scale < 1e15;
  return Value::computed(exact ? std::round(number * scale) / scale : number, decimals);
}

Box with_corners_ordered(const Box& box, const Storage& storage) {
  Box result = box;
  const Rect corners = corners_of(box, storage.convention);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const Interval interval = on_axis(corners, axis);
    if (interval.from <= interval.to) continue;
    if (storage.convention == Convention::corners) {
      std::swap(result[axis], result[axis + 2]);
      continue;
    }
    result[axis + 2] = stored_value(-box[axis + 2].number, box[axis + 2].decimals, storage);
    if (storage.convention == Convention::corner_size) {
      result[axis] = stored_value(interval.to, axis_decimals(box, axis), storage);
    }
  }
  return result;
}

std::optional<Box> clipped(const Box& box, const Sample& sample, const Canvas& canvas,
                           const Storage& storage) {
  Box result = box;
  const Rect corners = corners_of(box, storage.convention);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const double side = axis == 0 ? canvas.bounds->width : canvas.bounds->height;
    const auto cut = [&](double value) {
      return std::max(-value, value - side) > storage.tolerance ? std::clamp(value, 0.0, side) : value;
    };
    const Interval before = on_axis(corners, axis);
    const Interval after{cut(before.from), cut(before.to)};
    if (after.from == before.from && after.to == before.to) continue;
    // An end that is outside by less than the tolerance stays, and the other would be cut past it.
    if (std::clamp(before.from, 0.0, side) == std::clamp(before.to, 0.0, side)) return std::nullopt;
    const std::uint8_t side_decimals = (axis == 0 ? sample.width : sample.height).decimals;
    const auto decimals = [&](std::uint8_t own) {
      return after.to == side || after.from == side ? std::max(own, side_decimals) : own;
    };
    if (storage.convention == Convention::center_size) {
      // Both numbers are rounded, so the size follows from the centre, and an edge that was cut stays inside.
      const std::uint8_t places = decimals(axis_decimals(box, axis));
      set(result[axis], (after.from + after.to) / 2, places, storage);
      const double centre = result[axis].number;
      const double room = 2 * std::min(centre, side - centre);
      set(result[axis + 2], std::copysign(room, after.to - after.from), places, storage);
      continue;
    }
    set(result[axis], after.from, decimals(box[axis].decimals), storage);
    if (storage.convention == Convention::corners) {
      set(result[axis + 2], after.to, decimals(box[axis + 2].decimals), storage);
    } else {
      set(result[axis + 2], after.to - after.from, decimals(axis_decimals(box, axis)), storage);
    }
  }
  const BoxState state = state_of(result, canvas, storage);
  const bool has_area = state.corners.width() != 0 && state.corners.height() != 0;
  if (!has_area || state.overshoot != Overshoot::none) return std::nullopt;
  return result;
}

std::uint8_t decimals_needed(double number, std::uint8_t most) {
  std::uint8_t decimals = 0;
  for (double scale = 1; decimals < most; scale *= 10, ++decimals) {
    if (std::abs(std::round(number * scale) / scale - number) <= 1e-14 * std::abs(number)) break;
  }
  return decimals;
}

Box following(const Box& box, const Rect& before, const Rect& after, const Storage& storage) {
  constexpr std::uint8_t kMostDecimals = 9;
  Box result = box;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    Interval sides = on_axis(corners_of(box, storage.convention), axis);
    std::uint8_t decimals = axis_decimals(box, axis);
    bool moved = false;
    for (const auto side : {&Interval::from, &Interval::to}) {
      const double now = on_axis(after, axis).*side;
      if (std::abs(now - on_axis(before, axis).*side) <= storage.tolerance) continue;
      sides.*side = now;
      decimals = std::max(decimals, decimals_needed(now, kMostDecimals));
      moved = true;
    }
    if (moved) set_axis(result, axis, sides, decimals, storage);
  }
  return result;
}

Box reread(const Box& box, const Reading& reading, const Storage& storage) {
  Box result = box;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (reading.convention != storage.convention) {
      set_axis(result, axis, on_axis(corners_of(box, reading.convention), axis), axis_decimals(box, axis),
               storage);
      continue;
    }
    const double scale = axis == 0 ? reading.x_scale : reading.y_scale;
    for (const std::size_t i : {axis, axis + 2})
      set(result[i], box[i].number * scale, box[i].decimals, storage);
  }
  return result;
}

InPixels half_in_pixels(const Object& object, const Canvas& canvas, const Storage& storage) {
  constexpr double kMargin = 0.02;
  if (storage.unit != Unit::fraction || object.keypoints.empty() || !object.box || !is_finite(*object.box) ||
      !object.doubt.empty() || !canvas.size || canvas.rotated || canvas.size_mismatch)
    return InPixels::nothing;
  std::optional<Rect> points;
  for (const Keypoint& point : object.keypoints) {
    const PointState state = state_of(point, storage);
    if (state != PointState::labelled && state != PointState::bad_flag) continue;
    const Rect spot{point.x.number, point.y.number, point.x.number, point.y.number};
    points = hull(points.value_or(spot), spot);
  }
  Rect box = corners_of(*object.box, storage.convention);
  const bool box_in_pixels = looks_like_pixels(box);
  if (!points || box_in_pixels == (std::min(points->xmin, points->ymin) > kPastFractions))
    return InPixels::nothing;
  Rect& wrong = box_in_pixels ? box : *points;
  wrong = *in_fractions(wrong, Unit::pixel, canvas.size);
  const bool agree =
      state_of(box, canvas, storage).valid() &&
      std::max({box.xmin - points->xmin, box.ymin - points->ymin, points->xmax - box.xmax,
                points->ymax - box.ymax}) <= kMargin &&
      4 * std::hypot(points->width(), points->height()) >= std::hypot(box.width(), box.height());
  return !agree ? InPixels::nothing : box_in_pixels ? InPixels::box : InPixels::points;
}

namespace {

constexpr std::string_view kDerived = "the box is only the extent of a polygon";
constexpr std::string_view kPixels = "the box looks like pixels, so it is a real object in the wrong unit";

bool is_in_pixels_by_mistake(const Object& object, const Storage& storage) {
  return storage.unit == Unit::fraction && is_finite(*object.bounds()) &&
         looks_like_pixels(ordered(corners_of(*object.bounds(), storage.convention)));
}

/// Under any flag but 0, since a drop would erase it.
bool has_point_position(const Object& object) {
  return std::ranges::any_of(object.keypoints, [](const Keypoint& point) {
    return point.x.finite() && point.y.finite() && point.visibility.number != 0 &&
           (point.visibility.present() || point.x.number != 0 || point.y.number != 0);
  });
}

bool all_boxes_fit(const Sample& sample, const Size& size, const Storage& storage) {
  const Canvas canvas{
      .declared = size, .size = size, .bounds = storage.unit == Unit::pixel ? size : Size{1, 1}};
  return std::ranges::all_of(sample.objects, [&](const Object& object) {
    if (object.mask.size && *object.mask.size != size) return false;
    if (object.bounds() == nullptr) return true;
    Rect corners = reach_of(object, storage);
    if (is_in_pixels_by_mistake(object, storage)) corners = *in_fractions(corners, Unit::pixel, size);
    return !is_finite(*object.bounds()) || state_of(corners, canvas, storage).overshoot <= Overshoot::slight;
  });
}

bool drop_invalid_takes(std::uint32_t index, const Sample& sample, const Canvas& canvas,
                        const Storage& storage) {
  if (!why_not_drop_invalid(sample.objects[index], sample, canvas, storage).empty()) return false;
  if (!storage.image_needs_object || index + 1 < sample.objects.size()) return true;
  return !std::ranges::all_of(sample.objects, [&](const Object& object) {
    return object.bounds() != nullptr && !invalid_rule(state_of(*object.bounds(), canvas, storage)).empty();
  });
}

}  // namespace

std::string_view why_not_swap(const Object& object) { return object.outline_box ? kDerived : object.doubt; }

std::string_view why_not_clip(const Object& object, const Canvas& canvas, const Storage& storage) {
  if (!object.doubt.empty()) return object.doubt;
  if (std::holds_alternative<RotatedBox>(object.outline)) return "an oriented box would no longer be one";
  if (object.outline_box && !has_polygons(object)) return "the box is only the place of a mask's pixels";
  if (!storage.editable.polygons && polygons_overshoot(object, canvas, storage))
    return "this format's polygons cannot be rewritten";
  if (!canvas.doubt().empty()) return canvas.doubt();
  if (object.mask.area > 0 && !object.mask.usable && !object.mask.extent)
    return "one of its polygons is broken, so the others cannot be cut in step with the box";
  if (object.mask.blank && has_polygons(object)) return "the polygon has no area";
  if (object.bounds() == nullptr) return {};
  if (is_in_pixels_by_mistake(object, storage)) return kPixels;
  if (!object.box || !object.mask.extent) return {};
  const BoxState state = state_of(*object.box, canvas, storage);
  if (!state.finite || misses_its_mask(object, state, canvas) ||
      disagrees_with_mask(within_image(ordered(state.corners), *canvas.bounds),
                          within_image(*object.mask.extent, *canvas.bounds), kMaskAgreementIou)) {
    return "the box disagrees with its polygon, and should be computed from it again";
  }
  return {};
}

std::string_view why_not_drop(const Sample& sample, const Canvas& canvas) {
  if (!sample.drop_blocker.empty()) return sample.drop_blocker;
  return sample.sizes_differ ? "the labels declare several sizes for this image" : canvas.doubt();
}

std::string_view why_not_drop_invalid(const Object& object, const Sample& sample, const Canvas& canvas,
                                      const Storage& storage) {
  if (!object.doubt.empty()) return object.doubt;
  if (std::ranges::any_of(*object.bounds(), &Value::garbled))
    return "a number can still be read in it, and needs retyping";
  if (is_in_pixels_by_mistake(object, storage)) return kPixels;
  if (has_point_position(object)) return "the object has labelled keypoints";
  const bool out_of_sight = object.mask.extent && state_of(*object.mask.extent, canvas, storage).outside;
  if (object.mask.usable && !out_of_sight) return "the object has a usable mask";
  return why_not_drop(sample, canvas);
}

RuleId invalid_rule(const BoxState& state) {
  if (!state.finite) return "box-not-finite";
  if (state.empty) return "box-empty";
  return state.outside ? RuleId("box-out-of-bounds") : RuleId();
}

std::optional<Size> size_to_declare(const Sample& sample, const Canvas& canvas, const Storage& storage) {
  if (!(canvas.size_invalid || canvas.size_mismatch) || !sample.probed) return std::nullopt;
  // Its rows may be those of another photo with the same name.
  const auto in_doubt = [](const Object& object) { return !object.doubt.empty(); };
  if (canvas.size_mismatch && std::ranges::any_of(sample.objects, in_doubt)) return std::nullopt;
  const Size stored = sample.probed->stored_size();
  if (std::min(stored.width, stored.height) < kLeastImageSide) return std::nullopt;
  for (const Size& size : {sample.probed->loaded_size(), stored}) {
    if (all_boxes_fit(sample, size, storage)) return size;
  }
  return std::nullopt;
}

std::optional<std::int64_t> id_from_text(const Object& object, const Sample& sample,
                                         const CheckContext& context) {
  if (context.loader.class_key != Loader::ClassKey::text_then_id || context.label_map == nullptr ||
      sample.ids_from_zero || !object.label) {
    return std::nullopt;
  }
  const auto id = context.label_map->id_of(*object.label);
  // A faulty map must not turn an object into background.
  return id > 0 ? id : std::nullopt;
}

Repair safe_repair(const Problem& problem, const Sample& sample, const Canvas& canvas,
                   const Storage& storage) {
  if (is_mend(problem.repair)) return problem.repair;
  if (sample.kind == Sample::Kind::damage)
    return sample.drop_blocker.empty() ? Repair::drop_invalid : Repair::none;
  const auto is_safe = [&] {
    switch (problem.repair) {
      case Repair::fix_sizes:
        return size_to_declare(sample, canvas, storage).has_value();
      case Repair::swap_coords:
        return why_not_swap(sample.objects[*problem.object]).empty();
      case Repair::clip: {
        const Object& object = sample.objects[*problem.object];
        return why_not_clip(object, canvas, storage).empty() &&
               (!object.box || clipped(*object.box, sample, canvas, storage).has_value());
      }
      case Repair::drop_invalid:
        return drop_invalid_takes(*problem.object, sample, canvas, storage);
      case Repair::drop:
        return canvas.doubt().empty();
      default:
        return true;
    }
  };
  return is_safe() ? problem.repair : Repair::none;
}

}  // namespace dsvalidate
