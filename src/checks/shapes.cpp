#include "checks/shapes.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "checks/checks.h"

namespace dsvalidate {
namespace {

std::string_view noun_for(const Object& object) {
  if (std::holds_alternative<RotatedBox>(object.outline)) return "oriented box";
  return has_polygons(object) || std::holds_alternative<Polygon>(object.outline) ? "polygon" : "mask";
}

std::string corners_text(const Rect& r) {
  return fmt::format("({:.6g}, {:.6g}) to ({:.6g}, {:.6g})", r.xmin, r.ymin, r.xmax, r.ymax);
}

/// For an outline that Object::set_outline() could not sum up.
Problem malformed_outline(const Object& object, const Storage& storage) {
  const std::span<const Vertex> vertices = object.vertices();
  Problem problem{.rule = "mask-invalid"};
  for (const auto& [x, y] : vertices) problem.evidence += fmt::format("{} {} ", x.number, y.number);
  const auto bad = std::ranges::find_if_not(vertices, &Vertex::finite);
  problem.message = bad == vertices.end() ? fmt::format("the {} has {}, and takes 3 or more",
                                                        noun_for(object), counted(vertices.size(), "point"))
                                          : fmt::format("point {} of the {} is not finite: x is {}, y is {}",
                                                        bad - vertices.begin(), noun_for(object),
                                                        value_text(as_written(bad->x, storage)),
                                                        value_text(as_written(bad->y, storage)));
  return problem;
}

void check_area(const Object& object, const Canvas& canvas, const Storage& storage, Problems& problems) {
  // The box is reported, and this would say no more.
  if (object.bounds() != nullptr && state_of(*object.bounds(), canvas, storage).empty) return;
  const bool runs = !object.mask.extent || std::holds_alternative<Bitmap>(object.outline);
  problems.push_back({.rule = "mask-empty",
                      .message = runs ? "the mask's runs hold no pixel of the object"
                                      : fmt::format("the {} has no area: it is a line, and runs from {}",
                                                    noun_for(object), corners_text(*object.mask.extent))});
}

/// For polygons whose stated box, if any, is not reported as outside.
void check_overshoot(const Object& object, const Canvas& canvas, const Storage& storage, Problems& problems) {
  const BoxState state = state_of(*object.mask.extent, canvas, storage);
  if (state.overshoot == Overshoot::none) return;
  if (object.box && state_of(*object.box, canvas, storage).overshoot >= state.overshoot) return;
  std::string message =
      fmt::format("the polygon runs from {}, {} the {} image", corners_text(state.corners),
                  state.outside ? "wholly outside" : "past the edge of", size_text(*canvas.bounds));
  if (!canvas.doubt().empty()) message += fmt::format("; do not clip: {}", canvas.doubt());
  if (state.outside) return problems.push_back({.rule = "mask-empty", .message = std::move(message)});
  Problem problem{.rule = "mask-out-of-bounds", .message = std::move(message), .repair = Repair::clip};
  if (state.overshoot == Overshoot::slight) problem.severity = Severity::note;
  problems.push_back(std::move(problem));
}

/// For labels that declare no size, such as DOTA's. Their objects may be cut by a tile's edge, so only one
/// that lies mostly beyond the real image says anything.
void check_against_image(const Object& object, const Size& size, Problems& problems) {
  const Rect& r = *object.mask.extent;
  const double x = (r.xmin + r.xmax) / 2;
  const double y = (r.ymin + r.ymax) / 2;
  if (x >= -0.01 * size.width && x <= 1.01 * size.width && y >= -0.01 * size.height &&
      y <= 1.01 * size.height)
    return;
  const bool outside = r.xmax <= 0 || r.ymax <= 0 || r.xmin >= size.width || r.ymin >= size.height;
  problems.push_back(
      {.rule = outside ? RuleId("mask-empty") : RuleId("mask-out-of-bounds"),
       .message = fmt::format("the {} runs from {}, {} outside the {} image", noun_for(object),
                              corners_text(r), outside ? "wholly" : "mostly", size_text(size))});
}

void check_shape(const Object& object, const Canvas& canvas, const Storage& storage, Problems& problems) {
  const Mask& mask = object.mask;
  const std::optional<Size>& size = canvas.declared ? canvas.declared : canvas.size;
  if (mask.size && size && *mask.size != *size) {
    problems.push_back({.rule = "mask-size-mismatch",
                        .message = fmt::format("the mask is {}, but its image is {}{}", size_text(*mask.size),
                                               canvas.declared ? "declared as " : "", size_text(*size))});
  }
  if (mask.blank) return check_area(object, canvas, storage, problems);
  if (!mask.extent) {
    if (std::holds_alternative<Polygon>(object.outline) || std::holds_alternative<RotatedBox>(object.outline))
      problems.push_back(malformed_outline(object, storage));
    return;
  }
  if (object.outline_box) {
    if (!canvas.bounds && canvas.size && canvas.doubt().empty())
      check_against_image(object, *canvas.size, problems);
    return;
  }
  if (has_polygons(object)) check_overshoot(object, canvas, storage, problems);
  if (!object.box) return;
  if (const BoxState state = state_of(*object.box, canvas, storage);
      state.finite && misses_its_mask(object, state, canvas)) {
    Problem problem{.rule = "box-mask-mismatch",
                    .message = fmt::format("the box runs from {}, but its mask from {}",
                                           corners_text(state.corners), corners_text(*mask.extent))};
    if (storage.unit == Unit::pixel && has_polygons(object) && looks_like_fractions(*mask.extent)) {
      static constexpr Habit kInFractions{.noun = "polygon"};
      problem.rule = "mask-empty";
      problem.message += ", which looks like fractions of the image, where pixels belong";
      problem.habit = &kInFractions;
    }
    problems.push_back(std::move(problem));
  }
}

}  // namespace

bool has_polygons(const Object& object) {
  return object.mask.extent && !object.mask.size && !std::holds_alternative<RotatedBox>(object.outline) &&
         !std::holds_alternative<Bitmap>(object.outline);
}

bool polygons_overshoot(const Object& object, const Canvas& canvas, const Storage& storage) {
  return has_polygons(object) && state_of(*object.mask.extent, canvas, storage).overshoot != Overshoot::none;
}

Rect reach_of(const Object& object, const Storage& storage) {
  const Rect box = ordered(corners_of(*object.bounds(), storage.convention));
  return object.box && has_polygons(object) ? hull(box, *object.mask.extent) : box;
}

Rect within_image(const Rect& rect, const Size& size) {
  return {std::clamp(rect.xmin, 0.0, size.width), std::clamp(rect.ymin, 0.0, size.height),
          std::clamp(rect.xmax, 0.0, size.width), std::clamp(rect.ymax, 0.0, size.height)};
}

bool misses_its_mask(const Object& object, const BoxState& state, const Canvas& canvas) {
  const Rect box = ordered(state.corners);
  const Rect& extent = *object.mask.extent;
  return disagrees_with_mask(box, extent, kMaskMismatchIou) &&
         (!canvas.bounds || disagrees_with_mask(box, within_image(extent, *canvas.bounds), kMaskMismatchIou));
}

void check_shapes(const Sample& sample, const Canvas& canvas, const Storage& storage, Problems& problems) {
  for (std::uint32_t i = 0; i < sample.objects.size(); ++i) {
    const std::size_t first = problems.size();
    check_shape(sample.objects[i], canvas, storage, problems);
    for (std::size_t p = first; p < problems.size(); ++p) problems[p].object = i;
  }
}

}  // namespace dsvalidate
