#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "model/sample.h"
#include "model/value.h"

/// Edits say what changes in one sample; its format's rewriter knows how. Indices are those of the sample as
/// read. Only those that the dataset's `editable` allows are planned. An object that is dropped has no other
/// edit, and a sample that is dropped has none at all.
namespace dsvalidate {

/// Replaces any number that has bytes in the file. `after` is computed, or moved from another place: it then
/// has that span, and keeps its spelling. See spell().
struct SetValue {
  Value before;
  Value after;
};

/// Gives a labelled point new coordinates, when a whole dataset changes its unit.
struct SetPoint {
  std::uint32_t object = 0;
  std::uint32_t point = 0;
  Value x;
  Value y;
};

/// Gives a polygon other vertices. One that stays keeps its spans, and so its spelling. `after` has one
/// polygon, unless `before` is a part of Polygons: that may go, or become several.
struct SetPolygon {
  Polygon before;
  std::vector<Polygon> after;
};

/// Sets the declared image size, adding the fields where they are missing.
struct SetSize {
  Value width;
  Value height;
};

/// Sets the numeric class. Where the sample has no ids yet, every object that stays gets this edit.
struct SetClassId {
  std::uint32_t object = 0;
  std::int64_t id = 0;
};

/// Sets the class of an object that has it as text.
struct SetClassName {
  std::uint32_t object = 0;
  std::string name;
};

/// Marks a point as not labelled, in the format's own way, and keeps any declared total right.
struct ClearPoint {
  std::uint32_t object = 0;
  std::uint32_t point = 0;
};

struct DropObject {
  std::uint32_t object = 0;
};

/// Removes the image's entry with its objects, or the damaged bytes. An image file is the engine's to remove.
struct DropSample {};

/// Makes the two copies of the labels that this notice is about agree. ReadContext::sync_from names the
/// winner.
struct SyncCopies {};

using Edit = std::variant<SetValue, SetPoint, SetPolygon, SetSize, SetClassId, SetClassName, ClearPoint,
                          DropObject, DropSample, SyncCopies, Mend>;

}  // namespace dsvalidate
