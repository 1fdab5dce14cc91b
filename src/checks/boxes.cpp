#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <compare>
#include <tuple>

#include "base/text.h"
#include "checks/checks.h"
#include "checks/geometry.h"

namespace dsvalidate {
namespace {

std::string_view not_finite_variant(const Box& box, Convention convention) {
  if (!std::ranges::all_of(box, &Value::present)) return "nan.text";
  if (std::ranges::none_of(box, [](const Value& value) { return std::isinf(value.number); })) return "nan";
  const Rect r = corners_of(box, convention);
  if (std::ranges::any_of(std::array{r.xmin, r.ymin, r.xmax, r.ymax}, [](double v) { return std::isnan(v); }))
    return "infinite.nan";
  return r.xmax > r.xmin && r.ymax > r.ymin ? "infinite" : "infinite.empty";
}

Problem not_finite(const Box& box, Convention convention) {
  const auto names = value_names(convention);
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < box.size(); ++i) {
    if (!box[i].finite()) parts.push_back(fmt::format("{} is {}", names[i], value_text(box[i])));
  }
  return {.rule = "box-not-finite",
          .message = join(parts, ", "),
          .variant = not_finite_variant(box, convention),
          .repair = Repair::drop_invalid};
}

Box as_written(Box box, const Storage& storage) {
  for (Value& value : box) value = as_written(value, storage);
  return box;
}

/// Describes each axis that is reversed, or with `empty`, each that has no extent.
std::string describe_axes(const Box& box, const Rect& corners, Convention convention, bool empty) {
  const auto names = value_names(convention);
  std::vector<std::string> parts;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const double extent = axis == 0 ? corners.width() : corners.height();
    if (empty ? extent != 0 : extent >= 0) continue;
    const std::string far = value_text(box[axis + 2]);
    if (convention != Convention::corners) {
      parts.push_back(fmt::format("{} is {}", names[axis + 2], far));
    } else if (empty) {
      parts.push_back(fmt::format("{} and {} are both {}", names[axis], names[axis + 2], far));
    } else {
      parts.push_back(fmt::format("{} {} is greater than {} {}", names[axis], value_text(box[axis]),
                                  names[axis + 2], far));
    }
  }
  return join(parts, ", and ");
}

Problem empty_box(const Box& box, const Rect& corners, Convention convention) {
  if (!stands_for_no_box(box))
    return {.rule = "box-empty",
            .message = describe_axes(box, corners, convention, true),
            .repair = Repair::drop_invalid};
  return {.rule = "box-empty",
          .message = fmt::format("all four values are {}: a placeholder, where an image without objects "
                                 "should have no box",
                                 value_text(box[0])),
          .repair = Repair::drop_invalid};
}

/// The four values as the file has them.
std::string values_text(const Box& box, Convention convention) {
  const auto names = value_names(convention);
  std::vector<std::string> parts;
  parts.reserve(box.size());
  for (std::size_t i = 0; i < box.size(); ++i)
    parts.push_back(fmt::format("{} {}", names[i], value_text(box[i])));
  return join(parts, ", ");
}

std::string describe_overshoot(const Object& object, const BoxState& state, const Canvas& canvas,
                               const Storage& storage) {
  const auto names = value_names(Convention::corners);
  const Rect& c = state.corners;
  const std::array values{c.xmin, c.ymin, c.xmax, c.ymax};
  const bool pixels = storage.unit == Unit::pixel;
  const double whole = storage.percent ? 100 : 1;
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double side = i % 2 == 0 ? canvas.bounds->width : canvas.bounds->height;
    const double excess = std::max(-values[i], values[i] - side);
    if (excess <= storage.tolerance) continue;
    constexpr std::array kEdges{"left", "top", "right", "bottom"};
    parts.push_back(fmt::format("{} {} is {:.5g}{} past the {} edge", names[i],
                                number_text(values[i] * whole), excess * whole, pixels ? " px" : "",
                                kEdges[i % 2 + (values[i] < 0 ? 0 : 2)]));
  }
  std::string text = join(parts, ", ");
  text += pixels ? fmt::format(" of the {} image", size_text(*canvas.bounds))
                 : fmt::format(" of [0, {:g}]", whole);
  // Those corners were computed, so a search of the file would not find them.
  if (storage.convention != Convention::corners && !object.outline_box)
    text += fmt::format(" ({})", values_text(as_written(*object.bounds(), storage), storage.convention));
  if (!canvas.doubt().empty()) return fmt::format("{}; do not clip: {}", text, canvas.doubt());
  return state.outside ? text + "; none of the box is inside" : text;
}

std::string_view overshoot_variant(const BoxState& state, const Size& bounds) {
  if (state.overshoot == Overshoot::far) return state.outside ? "far.outside" : "far";
  if (state.overshoot == Overshoot::near) return state.outside ? "near.outside" : "near";
  if (state.outside) return "slight.outside";
  // What numpy.isclose() takes for 0 and for 1.
  const Rect r = ordered(state.corners).scaled(1 / bounds.width, 1 / bounds.height);
  return std::min(r.xmin, r.ymin) >= -1e-8 && std::max(r.xmax, r.ymax) <= 1 + 1e-5 ? "slight.close"
                                                                                   : "slight";
}

Problem out_of_bounds(const Object& object, const BoxState& state, const Canvas& canvas,
                      const Storage& storage) {
  Problem problem{.rule = "box-out-of-bounds", .repair = state.outside ? Repair::drop_invalid : Repair::clip};
  if (storage.unit == Unit::fraction && looks_like_pixels(ordered(state.corners))) {
    problem.message = fmt::format("{} look like pixels; divide x by the image's width and y by its height",
                                  values_text(as_written(*object.bounds(), storage), storage.convention));
    if (storage.percent) problem.message += ", and multiply by 100";
  } else {
    problem.message = describe_overshoot(object, state, canvas, storage);
  }
  problem.variant = overshoot_variant(state, *canvas.bounds);
  if (state.overshoot == Overshoot::slight) {
    problem.severity = Severity::warning;
    problem.effect = Effect::advice;
    problem.consequence = "trainers allow an overshoot this small";
  }
  return problem;
}

Problem too_small(const Rect& corners, const Canvas& canvas, const CheckContext& context) {
  const MinSize& least = context.min_size;
  const Unit unit = context.storage.unit;
  const Rect r =
      *(least.in_pixels ? in_pixels(corners, unit, canvas.size) : in_fractions(corners, unit, canvas.size));
  const std::string size = least.in_pixels
                               ? fmt::format("{:.4g}x{:.4g} px", r.width(), r.height())
                               : fmt::format("{:.3g}% of the image's width and {:.3g}% of its height",
                                             r.width() * 100, r.height() * 100);
  const bool fractions = unit == Unit::pixel && looks_like_fractions(corners) && corners != Rect{0, 0, 1, 1};
  return {
      .rule = "box-too-small",
      .message =
          fmt::format("the box is {}, under {}{}", size, least.text(),
                      fractions ? "; its values look like fractions of the image, where pixels belong" : ""),
      .variant =
          unit == Unit::pixel && std::min(corners.width(), corners.height()) < 1 - 1e-9 ? "sub-pixel" : ""};
}

void check_box(const Object& object, const Canvas& canvas, const CheckContext& context, Problems& problems) {
  const Storage& storage = context.storage;
  const BoxState state = state_of(*object.bounds(), canvas, storage);
  const auto box = [&] { return as_written(*object.bounds(), storage); };
  if (!state.finite) {
    problems.push_back(not_finite(box(), storage.convention));
    return;
  }
  if (state.swapped) {
    problems.push_back({.rule = "box-swapped",
                        .message = describe_axes(box(), state.corners, storage.convention, false),
                        .repair = Repair::swap_coords});
  }
  if (state.empty) problems.push_back(empty_box(box(), state.corners, storage.convention));
  if (state.overshoot != Overshoot::none) problems.push_back(out_of_bounds(object, state, canvas, storage));
  if (state.valid() &&
      smaller_than(state.corners, context.min_size.value, context.min_size.in_pixels, canvas, storage)) {
    problems.push_back(too_small(state.corners, canvas, context));
  }
}

}  // namespace

std::vector<Duplicate> duplicate_boxes(const Sample& sample, const Canvas& canvas, const Storage& storage) {
  std::vector<Duplicate> copies;
  const std::vector<Object>& objects = sample.objects;
  // Orphans come from many images.
  if (objects.size() < 2 || sample.kind != Sample::Kind::image) return copies;
  if (all_differ(objects, [](const Object& object) {
        return object.bounds() != nullptr ? (*object.bounds())[0].number + (*object.bounds())[1].number / 3
                                          : 0;
      }))
    return copies;
  std::vector<std::uint32_t> order;
  order.reserve(objects.size());
  for (std::uint32_t i = 0; i < objects.size(); ++i) {
    if (objects[i].bounds() != nullptr && is_finite(*objects[i].bounds()) &&
        !std::holds_alternative<Bitmap>(objects[i].outline))
      order.push_back(i);
  }
  const auto key = [&](std::uint32_t i) {
    const Box& box = *objects[i].bounds();
    return std::tie(box[0].number, box[1].number, box[2].number, box[3].number, objects[i].class_id,
                    objects[i].label, objects[i].layer);
  };
  // Two outlines may differ inside the same box.
  const auto compare = [&](std::uint32_t a, std::uint32_t b) -> std::partial_ordering {
    if (const auto relation = key(a) <=> key(b); relation != 0) return relation;
    const auto one = objects[a].vertices();
    const auto other = objects[b].vertices();
    return std::lexicographical_compare_three_way(
        one.begin(), one.end(), other.begin(), other.end(), [](const Vertex& p, const Vertex& q) {
          return std::tie(p.x.number, p.y.number) <=> std::tie(q.x.number, q.y.number);
        });
  };
  std::ranges::sort(order, [&](std::uint32_t a, std::uint32_t b) {
    const auto relation = compare(a, b);
    return relation == 0 ? a < b : relation < 0;
  });
  for (std::size_t first = 0, i = 1; i < order.size(); ++i) {
    if (compare(order[i], order[first]) != 0) {
      first = i;
    } else if (state_of(*objects[order[i]].bounds(), canvas, storage).valid()) {
      const bool third = i > first + 1 || (i + 1 < order.size() && compare(order[i + 1], order[i]) == 0);
      copies.push_back({order[i], order[first], third});
    }
  }
  std::ranges::sort(copies, {}, &Duplicate::later);
  return copies;
}

void check_boxes(const Sample& sample, const Canvas& canvas, const CheckContext& context,
                 Problems& problems) {
  for (std::uint32_t i = 0; i < sample.objects.size(); ++i) {
    const Object& object = sample.objects[i];
    const std::size_t first = problems.size();
    if (object.bounds() != nullptr) check_box(object, canvas, context, problems);
    if (object.weight.present() && !object.weight.finite()) {
      problems.push_back(
          {.rule = "weight-not-finite", .message = "the object's weight is " + value_text(object.weight)});
    }
    for (std::size_t p = first; p < problems.size(); ++p) problems[p].object = i;
  }
  for (const auto& [later, first, many] : duplicate_boxes(sample, canvas, context.storage)) {
    problems.push_back({.rule = "box-duplicate",
                        .message = fmt::format("same class and box as object {}", first),
                        .object = later,
                        .repair = many || sample.objects[later].rest != sample.objects[first].rest
                                      ? Repair::none
                                      : Repair::drop_invalid});
  }
}

}  // namespace dsvalidate
