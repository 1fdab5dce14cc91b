#pragma once

#include <string_view>
#include <vector>

#include "model/dataset.h"
#include "model/edit.h"
#include "model/sample.h"

namespace dsvalidate {

/// An outline without what lay outside its image.
struct Cut {
  std::string_view refusal;  ///< Why it cannot be cut, for the user. The rest is then empty.
  Outline outline;
  Rect extent;
  Value area;                     ///< For Polygons, whose format declares one.
  std::vector<SetPolygon> edits;  ///< One for each part that passed an edge.
};

/// Cuts a Polygon or Polygons to an image of `bounds`, so that it covers the same pixels as before.
///
/// Vertices that stay keep their bytes, their direction and, where it stays, their start. A hole, and each
/// further part of a Polygon that falls apart, is joined to the rest by a line there and back, as
/// Ultralytics' converter joins them.
Cut cut_to_image(const Outline& outline, const Size& bounds, const Storage& storage);

}  // namespace dsvalidate
