#include "model/sample.h"

#include <algorithm>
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

std::span<const Vertex> Object::vertices() const {
  if (const auto* polygon = std::get_if<Polygon>(&outline)) return polygon->vertices;
  if (const auto* turned = std::get_if<RotatedBox>(&outline)) return turned->vertices;
  return {};
}

void Object::set_outline(Outline shape, Convention convention) {
  constexpr std::uint8_t kDecimals = 6;
  outline = std::move(shape);
  const auto* bitmap = std::get_if<Bitmap>(&outline);
  const Rect r = bitmap != nullptr ? bitmap->place : extent_of(vertices());
  mask = {.usable = r.width() > 0 && r.height() > 0, .extent = r};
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
