#pragma once

#include <optional>

#include "checks/geometry.h"

/// What is true of one outline, from its summary alone. Checks and fixes share it.
namespace dsvalidate {

/// Whether the outline is polygons, and neither a rotated box nor pixels.
bool has_polygons(const Object& object);

/// Whether those pass the image's edge by more than rounding.
bool polygons_overshoot(const Object& object, const Canvas& canvas, const Storage& storage);

/// How far an object with a finite box reaches: the box in order, with its polygons. An exporter may have cut
/// the one to the image, and not the others.
Rect reach_of(const Object& object, const Storage& storage);

/// Each corner moved to the nearest place in an image of `size`.
Rect within_image(const Rect& rect, const Size& size);

/// Whether a stated box is far from the extent of its mask, in the part that the image shows too.
bool misses_its_mask(const Object& object, const BoxState& state, const Canvas& canvas);

}  // namespace dsvalidate
