#include "fixes/box_edits.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "checks/box_geometry.h"

namespace dsvalidate {
namespace {

struct Interval {
  double from = 0;
  double to = 0;
};

Interval on_axis(const Rect& rect, std::size_t axis) {
  return axis == 0 ? Interval{rect.xmin, rect.xmax} : Interval{rect.ymin, rect.ymax};
}

void set(Value& value, double number, std::uint8_t decimals, const Traits& traits) {
  const Value stored = stored_value(number, decimals, traits);
  // The second test absorbs the last bit that going through corners and back can cost.
  if (stored.number != value.number && std::abs(number - value.number) > 1e-12 * std::abs(number))
    value = stored;
}

/// Writes one axis of a box in the format's convention.
void set_axis(Box& box, std::size_t axis, Interval interval, std::uint8_t decimals, const Traits& traits) {
  const bool centred = traits.convention == Convention::center_size;
  const bool corners = traits.convention == Convention::corners;
  set(box[axis], centred ? (interval.from + interval.to) / 2 : interval.from, decimals, traits);
  set(box[axis + 2], corners ? interval.to : interval.to - interval.from, decimals, traits);
}

std::uint8_t axis_decimals(const Box& box, std::size_t axis) {
  return std::max(box[axis].decimals, box[axis + 2].decimals);
}

}  // namespace

Value stored_value(double number, std::uint8_t decimals, const Traits& traits) {
  if (traits.float32) return Value::computed(static_cast<float>(number));
  decimals = std::max(decimals, traits.least_decimals);
  const double scale = std::pow(10.0, decimals);
  const bool exact = std::abs(number) * scale < 1e15;
  return Value::computed(exact ? std::round(number * scale) / scale : number, decimals);
}

Box with_corners_ordered(const Box& box, const Traits& traits) {
  Box result = box;
  const Rect corners = corners_of(box, traits.convention);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const Interval interval = on_axis(corners, axis);
    if (interval.from <= interval.to) continue;
    if (traits.convention == Convention::corners) {
      std::swap(result[axis], result[axis + 2]);
      continue;
    }
    result[axis + 2] = stored_value(-box[axis + 2].number, box[axis + 2].decimals, traits);
    if (traits.convention == Convention::corner_size) {
      result[axis] = stored_value(interval.to, axis_decimals(box, axis), traits);
    }
  }
  return result;
}

std::optional<Box> clipped(const Box& box, const Sample& sample, const Frame& frame, const Traits& traits) {
  Box result = box;
  const Rect corners = corners_of(box, traits.convention);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const double side = axis == 0 ? frame.bounds->width : frame.bounds->height;
    const auto cut = [&](double value) {
      return std::max(-value, value - side) > traits.tolerance ? std::clamp(value, 0.0, side) : value;
    };
    const Interval before = on_axis(corners, axis);
    const Interval after{cut(before.from), cut(before.to)};
    if (after.from == before.from && after.to == before.to) continue;
    const std::uint8_t side_decimals = (axis == 0 ? sample.width : sample.height).decimals;
    const auto decimals = [&](std::uint8_t own) {
      return after.to == side || after.from == side ? std::max(own, side_decimals) : own;
    };
    if (traits.convention == Convention::center_size) {
      set_axis(result, axis, after, decimals(axis_decimals(box, axis)), traits);
      continue;
    }
    set(result[axis], after.from, decimals(box[axis].decimals), traits);
    if (traits.convention == Convention::corners) {
      set(result[axis + 2], after.to, decimals(box[axis + 2].decimals), traits);
    } else {
      set(result[axis + 2], after.to - after.from, decimals(axis_decimals(box, axis)), traits);
    }
  }
  const BoxState state = state_of(result, frame, traits);
  const bool has_area = state.corners.width() != 0 && state.corners.height() != 0;
  if (!has_area || state.overshoot != Overshoot::none) return std::nullopt;
  return result;
}

Box reread(const Box& box, const Reading& reading, const Traits& traits) {
  Box result = box;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (reading.convention != traits.convention) {
      set_axis(result, axis, on_axis(corners_of(box, reading.convention), axis), axis_decimals(box, axis),
               traits);
      continue;
    }
    const double scale = axis == 0 ? reading.x_scale : reading.y_scale;
    for (const std::size_t i : {axis, axis + 2})
      set(result[i], box[i].number * scale, box[i].decimals, traits);
  }
  return result;
}

}  // namespace dsvalidate
