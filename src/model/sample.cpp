#include "model/sample.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace dsvalidate {

Rect extent_of(std::span<const Vertex> vertices) {
  constexpr double kFar = std::numeric_limits<double>::infinity();
  Rect extent{kFar, kFar, -kFar, -kFar};
  for (const auto& [x, y] : vertices) {
    extent = {std::min(extent.xmin, x.number), std::min(extent.ymin, y.number),
              std::max(extent.xmax, x.number), std::max(extent.ymax, y.number)};
  }
  return extent;
}

namespace {

/// Of the triangles between the first vertex and each side: their signed areas, and those times their
/// centres.
struct Moments {
  double area = 0;
  double x = 0;
  double y = 0;
};

Moments moments_of(std::span<const Vertex> vertices) {
  Moments sum;
  for (std::size_t i = 2; i < vertices.size(); ++i) {
    const double ax = vertices[i - 1].x.number - vertices[0].x.number;
    const double ay = vertices[i - 1].y.number - vertices[0].y.number;
    const double bx = vertices[i].x.number - vertices[0].x.number;
    const double by = vertices[i].y.number - vertices[0].y.number;
    const double area = (ax * by - ay * bx) / 2;
    sum = {sum.area + area, sum.x + area * (ax + bx) / 3, sum.y + area * (ay + by) / 3};
  }
  return sum;
}

}  // namespace

double signed_area(std::span<const Vertex> vertices) { return moments_of(vertices).area; }

bool encloses_area(std::span<const Vertex> vertices) {
  if (vertices.size() < 3) return false;
  const Rect extent = extent_of(vertices);
  const double least = kLeastFill * extent.width() * extent.height();
  // The lobes of a figure of eight cancel in area, but not in where they lie.
  const Moments sum = moments_of(vertices);
  return !std::isfinite(least) || std::abs(sum.area) > least || std::abs(sum.x) > least * extent.width() ||
         std::abs(sum.y) > least * extent.height();
}

std::vector<Polygon> parts_of(const Outline& outline) {
  if (const auto* several = std::get_if<Polygons>(&outline)) return several->parts;
  if (const auto* polygon = std::get_if<Polygon>(&outline)) return {*polygon};
  if (const auto* turned = std::get_if<RotatedBox>(&outline)) return {Polygon{turned->vertices}};
  return {};
}

Outline Sample::outline_of(const Object& object) const {
  const bool summed_up = outlines != nullptr && std::holds_alternative<std::monostate>(object.outline);
  return summed_up ? outlines->load(object) : object.outline;
}

std::span<const Vertex> Object::vertices() const {
  if (const auto* polygon = std::get_if<Polygon>(&outline)) return polygon->vertices;
  if (const auto* turned = std::get_if<RotatedBox>(&outline)) return turned->vertices;
  return {};
}

void Object::set_outline(Outline shape, Convention convention) {
  constexpr std::uint8_t kDecimals = 6;
  outline = std::move(shape);
  std::optional<Rect> extent;
  bool covers = false;
  const auto add = [&](std::span<const Vertex> part) {
    if (part.size() < 3 || !std::ranges::all_of(part, &Vertex::finite)) return;
    extent = extent ? hull(*extent, extent_of(part)) : extent_of(part);
    covers = covers || encloses_area(part);
  };
  if (const auto* bitmap = std::get_if<Bitmap>(&outline)) {
    extent = bitmap->place;
    covers = extent->width() > 0 && extent->height() > 0;
  } else if (const auto* several = std::get_if<Polygons>(&outline)) {
    for (const Polygon& part : several->parts) add(part.vertices);
  } else {
    add(vertices());
  }
  if (!extent) return;
  const Rect r = *extent;
  mask = {.usable = covers, .blank = !covers, .extent = r};
  if (box) return;
  const bool centred = convention == Convention::center_size;
  const bool sized = convention != Convention::corners;
  outline_box =
      std::make_shared<const Box>(Box{Value::computed(centred ? (r.xmin + r.xmax) / 2 : r.xmin, kDecimals),
                                      Value::computed(centred ? (r.ymin + r.ymax) / 2 : r.ymin, kDecimals),
                                      Value::computed(sized ? r.width() : r.xmax, kDecimals),
                                      Value::computed(sized ? r.height() : r.ymax, kDecimals)});
}

}  // namespace dsvalidate
