#include "fix/region.h"

#define GEOS_USE_ONLY_R_API
#include <geos_c.h>

#include <algorithm>
#include <memory>
#include <utility>

namespace dsvalidate::region {
namespace {

/// Untangling takes time as the square of each of these.
constexpr std::size_t kMostTangledCorners = 20'000;
constexpr std::size_t kMostCrossings = 1000;

struct Tangled {};

bool opposite_sides(Corner from, Corner to, Corner a, Corner b) {
  const auto side = [&](Corner c) {
    return (to.x - from.x) * (c.y - from.y) - (to.y - from.y) * (c.x - from.x);
  };
  return side(a) * side(b) < 0;
}

bool is_too_tangled(const Ring& ring) {
  if (ring.size() > kMostTangledCorners) return true;
  std::vector<std::pair<Corner, Corner>> sides;
  sides.reserve(ring.size());
  for (std::size_t i = 0; i < ring.size(); ++i)
    sides.emplace_back(std::minmax(ring[i], ring[(i + 1) % ring.size()]));
  std::ranges::sort(sides);
  std::size_t crossings = 0;
  for (auto one = sides.begin(); one != sides.end() && crossings <= kMostCrossings; ++one) {
    for (auto other = one + 1; other != sides.end() && other->first.x < one->second.x; ++other) {
      if (opposite_sides(one->first, one->second, other->first, other->second) &&
          opposite_sides(other->first, other->second, one->first, one->second))
        ++crossings;
    }
  }
  return crossings > kMostCrossings;
}

bool encloses(const Ring& ring, Corner point) {
  bool inside = false;
  Corner from = ring.back();
  for (const Corner to : ring) {
    if ((from.y > point.y) != (to.y > point.y) &&
        point.x < from.x + (point.y - from.y) * (to.x - from.x) / (to.y - from.y))
      inside = !inside;
    from = to;
  }
  return inside;
}

/// A context of GEOS, for one thread. What GEOS gives up on is thrown as Tangled.
class Plane {
 public:
  struct Destroy {
    GEOSContextHandle_t context;
    void operator()(GEOSGeometry* shape) const { GEOSGeom_destroy_r(context, shape); }
  };
  using Shape = std::unique_ptr<GEOSGeometry, Destroy>;

  Plane() = default;
  Plane(const Plane&) = delete;
  Plane& operator=(const Plane&) = delete;
  ~Plane() { GEOS_finish_r(context_); }

  /// GEOS's own repair would fill a bay whose mouth a line there and back closes, as other cutters leave it.
  /// So each face between the lines is asked whether it is inside.
  Shape enclosed_by(const Ring& ring) const {
    if (ring.size() < 3) return joined({});
    Shape whole = own(GEOSGeom_createPolygon_r(
        context_, own(GEOSGeom_createLinearRing_r(context_, closed(ring))).release(), nullptr, 0));
    if (GEOSisValid_r(context_, whole.get()) == 1) return whole;
    if (is_too_tangled(ring)) throw Tangled{};
    const Shape line = own(GEOSGeom_createLineString_r(context_, closed(ring)));
    const Shape noded = own(GEOSUnaryUnion_r(context_, line.get()));
    const GEOSGeometry* const lines = noded.get();
    const Shape faces = own(GEOSPolygonize_r(context_, &lines, 1));
    std::vector<Shape> inside;
    for (const GEOSGeometry* face : polygons_in(faces)) {
      const Shape point = own(GEOSPointOnSurface_r(context_, face));
      Corner at;
      GEOSGeomGetX_r(context_, point.get(), &at.x);
      GEOSGeomGetY_r(context_, point.get(), &at.y);
      if (encloses(ring, at)) inside.push_back(own(GEOSGeom_clone_r(context_, face)));
    }
    return joined(std::move(inside));
  }

  Shape joined(std::vector<Shape> shapes) const {
    if (shapes.empty()) return own(GEOSGeom_createEmptyPolygon_r(context_));
    if (shapes.size() == 1) return std::move(shapes.front());
    std::vector<GEOSGeometry*> given(shapes.size());
    std::ranges::transform(shapes, given.begin(), [](Shape& shape) { return shape.release(); });
    const Shape all = own(GEOSGeom_createCollection_r(context_, GEOS_GEOMETRYCOLLECTION, given.data(),
                                                      static_cast<unsigned>(given.size())));
    return own(GEOSUnaryUnion_r(context_, all.get()));
  }

  std::vector<Piece> common(const Shape& a, const Shape& b) const {
    const Shape both = own(GEOSIntersectionPrec_r(context_, a.get(), b.get(), 1));
    std::vector<Piece> pieces;
    for (const GEOSGeometry* polygon : polygons_in(both)) {
      Piece& piece = pieces.emplace_back(Piece{corners_in(GEOSGetExteriorRing_r(context_, polygon))});
      for (int i = 0; i < GEOSGetNumInteriorRings_r(context_, polygon); ++i)
        piece.holes.push_back(corners_in(GEOSGetInteriorRingN_r(context_, polygon, i)));
    }
    return pieces;
  }

  double area(const Shape& shape) const {
    double area = 0;
    if (GEOSArea_r(context_, shape.get(), &area) == 0) throw Tangled{};
    return area;
  }

 private:
  Shape own(GEOSGeometry* shape) const {
    if (shape == nullptr) throw Tangled{};
    return {shape, Destroy{context_}};
  }

  GEOSCoordSequence* closed(const Ring& ring) const {
    const auto size = static_cast<unsigned>(ring.size());
    GEOSCoordSequence* const sequence = GEOSCoordSeq_create_r(context_, size + 1, 2);
    if (sequence == nullptr) throw Tangled{};
    for (unsigned i = 0; i <= size; ++i)
      GEOSCoordSeq_setXY_r(context_, sequence, i, ring[i % size].x, ring[i % size].y);
    return sequence;
  }

  Ring corners_in(const GEOSGeometry* line) const {
    const GEOSCoordSequence* const sequence = GEOSGeom_getCoordSeq_r(context_, line);
    Ring ring(static_cast<std::size_t>(GEOSGeomGetNumPoints_r(context_, line) - 1));
    for (unsigned i = 0; i < ring.size(); ++i)
      GEOSCoordSeq_getXY_r(context_, sequence, i, &ring[i].x, &ring[i].y);
    return ring;
  }

  /// Where a shape only touches the frame, lines and points come with them.
  std::vector<const GEOSGeometry*> polygons_in(const Shape& shape) const {
    std::vector<const GEOSGeometry*> polygons;
    for (int i = 0; i < GEOSGetNumGeometries_r(context_, shape.get()); ++i) {
      const GEOSGeometry* const member = GEOSGetGeometryN_r(context_, shape.get(), i);
      if (GEOSGeomTypeId_r(context_, member) == GEOS_POLYGON && GEOSisEmpty_r(context_, member) == 0)
        polygons.push_back(member);
    }
    return polygons;
  }

  GEOSContextHandle_t context_ = GEOS_init_r();
};

}  // namespace

std::optional<std::vector<Piece>> inside_frame(const Ring& ring, Corner far) {
  const Plane plane;
  try {
    return plane.common(plane.enclosed_by(ring), plane.enclosed_by({{0, 0}, {far.x, 0}, far, {0, far.y}}));
  } catch (const Tangled&) {
    return std::nullopt;
  }
}

std::optional<double> area_of(std::span<const Ring> rings) {
  const Plane plane;
  try {
    std::vector<Plane::Shape> shapes;
    shapes.reserve(rings.size());
    for (const Ring& ring : rings) shapes.push_back(plane.enclosed_by(ring));
    return plane.area(plane.joined(std::move(shapes)));
  } catch (const Tangled&) {
    return std::nullopt;
  }
}

}  // namespace dsvalidate::region
