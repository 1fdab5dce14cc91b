#include "fix/cut.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "checks/repairs.h"
#include "fix/region.h"

namespace dsvalidate {
namespace {

using region::Corner, region::Ring;

constexpr std::string_view kTangled = "the polygon crosses itself too often, or has too many pieces";
constexpr std::size_t kMostRings = 200;

/// The whole numbers that an outline is cut in: as fine as its own numbers, within reason.
class Grid {
 public:
  Grid(std::span<const Polygon> parts, const Size& bounds, const Storage& storage) : storage_(storage) {
    std::uint8_t own = 0;
    for (const Polygon& part : parts) {
      for (const auto& [x, y] : part.vertices) own = std::max({own, x.decimals, y.decimals});
    }
    const bool pixels = storage.unit == Unit::pixel;
    decimals_ = std::clamp<std::uint8_t>(own, pixels ? 2 : 6, pixels ? 6 : 9);
    least_decimals_ = own > 0 ? 1 : 0;
    scale_ = std::pow(10.0, decimals_);
    far_ = {std::floor(bounds.width * scale_ + 1e-3), std::floor(bounds.height * scale_ + 1e-3)};
  }

  Corner far() const { return far_; }
  bool is_on_edge(Corner c) const { return c.x == 0 || c.y == 0 || c.x == far_.x || c.y == far_.y; }

  /// Whether a double still holds each whole number that far out.
  bool holds(const Rect& r) const { return std::max({-r.xmin, -r.ymin, r.xmax, r.ymax}) * scale_ < 1e15; }

  Ring ring_of(const Polygon& polygon) const {
    Ring ring;
    ring.reserve(polygon.vertices.size());
    for (const auto& [x, y] : polygon.vertices)
      ring.push_back({std::round(x.number * scale_), std::round(y.number * scale_)});
    return ring;
  }

  Vertex vertex_at(Corner corner) const { return {value_of(corner.x / scale_), value_of(corner.y / scale_)}; }

  /// For an area that was measured on the grid.
  Value area_value(double area) const {
    area /= scale_ * scale_;
    const double rounded = stored_value(area, area < 1 ? 6 : 2, storage_).number;
    return stored_value(rounded, decimals_needed(rounded, 6), storage_);
  }

 private:
  Value value_of(double number) const {
    return stored_value(number, std::max(decimals_needed(number, decimals_), least_decimals_), storage_);
  }

  const Storage& storage_;
  std::uint8_t decimals_ = 0;
  std::uint8_t least_decimals_ = 0;  ///< A writer of "640.0" gets no "640".
  double scale_ = 1;
  Corner far_;
};

/// Makes polygons of what is left of one, with as much of its spelling and order as can stay.
class Tracer {
 public:
  Tracer(const Polygon& original, const Ring& ring, const Grid& grid) : original_(original), grid_(grid) {
    for (std::size_t i = 0; i < ring.size(); ++i) places_.try_emplace(ring[i], i);
  }

  std::vector<Polygon> trace(std::vector<region::Piece> pieces, bool as_one) const {
    const bool clockwise = signed_area(original_.vertices) >= 0;
    for (region::Piece& piece : pieces) {
      orient(piece.shell, clockwise);
      for (Ring& hole : piece.holes) orient(hole, !clockwise);
    }
    std::ranges::sort(pieces, {}, [&](const region::Piece& piece) { return rank(piece.shell.front()); });
    std::vector<Ring> rings;
    for (const region::Piece& piece : pieces) {
      if (as_one && !rings.empty()) {
        bridge(rings.back(), piece.shell);
      } else {
        rings.push_back(piece.shell);
      }
      for (const Ring& hole : piece.holes) bridge(rings.back(), hole);
    }
    std::vector<Polygon> polygons(rings.size());
    std::ranges::transform(rings, polygons.begin(), [&](const Ring& ring) { return polygon_of(ring); });
    return polygons;
  }

 private:
  /// Old vertices in their order, and then new ones.
  std::pair<std::size_t, Corner> rank(Corner corner) const {
    const auto known = places_.find(corner);
    return {known != places_.end() ? known->second : original_.vertices.size(), corner};
  }

  Polygon polygon_of(const Ring& ring) const {
    Polygon polygon;
    polygon.vertices.reserve(ring.size());
    for (const Corner corner : ring) {
      const auto known = places_.find(corner);
      polygon.vertices.push_back(known != places_.end() ? original_.vertices[known->second]
                                                        : grid_.vertex_at(corner));
    }
    return polygon;
  }

  void orient(Ring& ring, bool clockwise) const {
    if ((signed_area(polygon_of(ring).vertices) >= 0) != clockwise) std::ranges::reverse(ring);
    std::ranges::rotate(ring, std::ranges::min_element(ring, {}, [&](Corner c) { return rank(c); }));
  }

  /// Leads `ring` out to `other`, around it and back. A line along the image's edge is the least in the way.
  void bridge(Ring& ring, const Ring& other) const {
    const auto on_edge = [&](Corner corner) { return grid_.is_on_edge(corner); };
    const bool along_edge = std::ranges::any_of(ring, on_edge) && std::ranges::any_of(other, on_edge);
    const auto nearest = [&](const Ring& among, Corner to) {
      return std::ranges::min_element(among, {}, [&](Corner corner) {
        return std::pair(along_edge && !on_edge(corner), std::hypot(corner.x - to.x, corner.y - to.y));
      });
    };
    const auto entry = nearest(other, *nearest(ring, other.front()));
    const auto exit = nearest(ring, *entry);
    Ring detour(entry, other.end());
    detour.insert(detour.end(), other.begin(), entry + 1);
    detour.push_back(*exit);
    ring.insert(exit + 1, detour.begin(), detour.end());
    ring.erase(std::unique(ring.begin(), ring.end()), ring.end());
  }

  const Polygon& original_;
  const Grid& grid_;
  std::map<Corner, std::size_t> places_;
};

bool passes_edge(const Rect& r, const Size& bounds, double tolerance) {
  return std::max({-r.xmin, -r.ymin, r.xmax - bounds.width, r.ymax - bounds.height}) > tolerance;
}

/// A traced contour goes out and back along what is one pixel wide. That has no area, so a cut loses it.
bool loses_a_limb(std::span<const Polygon> before, const Rect& after, const Size& bounds) {
  const double x_slack = 0.005 * bounds.width;
  const double y_slack = 0.005 * bounds.height;
  return std::ranges::any_of(before, [&](const Polygon& part) {
    return std::ranges::any_of(part.vertices, [&](const Vertex& vertex) {
      const double x = vertex.x.number;
      const double y = vertex.y.number;
      const bool seen =
          x > x_slack && x < bounds.width - x_slack && y > y_slack && y < bounds.height - y_slack;
      return seen && (x < after.xmin - x_slack || x > after.xmax + x_slack || y < after.ymin - y_slack ||
                      y > after.ymax + y_slack);
    });
  });
}

std::size_t ring_count(const std::vector<region::Piece>& pieces) {
  std::size_t count = 0;
  for (const region::Piece& piece : pieces) count += 1 + piece.holes.size();
  return count;
}

}  // namespace

Cut cut_to_image(const Outline& outline, const Size& bounds, const Storage& storage) {
  const bool as_one = std::holds_alternative<Polygon>(outline);
  const std::vector<Polygon> parts = parts_of(outline);
  const Grid grid(parts, bounds, storage);
  Cut cut;
  std::vector<Polygon> left;
  for (const Polygon& part : parts) {
    const Rect extent = extent_of(part.vertices);
    if (!std::ranges::all_of(part.vertices, &Vertex::finite) || !grid.holds(extent))
      return {.refusal = "the polygon has a number too large to cut by"};
    if (!passes_edge(extent, bounds, storage.tolerance)) {
      left.push_back(part);
      continue;
    }
    const Ring ring = grid.ring_of(part);
    auto pieces = region::inside_frame(ring, grid.far());
    if (!pieces || ring_count(*pieces) > kMostRings) return {.refusal = kTangled};
    std::vector<Polygon> after = Tracer(part, ring, grid).trace(std::move(*pieces), as_one);
    left.insert(left.end(), after.begin(), after.end());
    cut.edits.push_back({part, std::move(after)});
  }
  if (std::ranges::none_of(left, [](const Polygon& part) { return encloses_area(part.vertices); }))
    return {.refusal = "none of the polygon would be left (see --drop)"};

  std::vector<Ring> rings;
  cut.extent = extent_of(left.front().vertices);
  for (const Polygon& part : left) {
    cut.extent = hull(cut.extent, extent_of(part.vertices));
    rings.push_back(grid.ring_of(part));
  }
  if (loses_a_limb(parts, cut.extent, bounds))
    return {.refusal = "a part of the polygon inside the image has no width, and would be lost"};
  if (as_one) {
    cut.outline = std::move(left.front());
    return cut;
  }
  const std::optional<double> area = region::area_of(rings);
  if (!area) return {.refusal = kTangled};
  cut.area = grid.area_value(*area);
  cut.outline = Polygons{std::move(left)};
  return cut;
}

}  // namespace dsvalidate
