#pragma once

#include <compare>
#include <optional>
#include <span>
#include <vector>

/// Areas in the plane, through GEOS. All corners lie on a grid of whole numbers, so rounding cannot make a
/// result cross itself.
namespace dsvalidate::region {

struct Corner {
  double x = 0;
  double y = 0;

  auto operator<=>(const Corner&) const = default;
};

/// Its last corner leads back to its first.
using Ring = std::vector<Corner>;

/// No ring of it crosses or touches itself.
struct Piece {
  Ring shell;
  std::vector<Ring> holes;
};

/// What `ring` encloses an odd number of times, between (0, 0) and `far`. Empty for a ring that is too
/// tangled; docs/limits.md says when.
std::optional<std::vector<Piece>> inside_frame(const Ring& ring, Corner far);

/// The area that any of the rings encloses. Empty likewise.
std::optional<double> area_of(std::span<const Ring> rings);

}  // namespace dsvalidate::region
