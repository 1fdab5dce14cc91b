#include "formats/yolo/joined_rows.h"

#include <algorithm>
#include <cmath>

#include "formats/yolo/rows.h"

namespace dsvalidate::yolo {
namespace {

/// Whether a sound box starts at every `step`th value.
bool boxes_at_every(std::span<const Value> values, std::size_t step) {
  if (values.size() < step + kBoxValues || (values.size() - kBoxValues) % step != 0) return false;
  for (std::size_t first = 0; first < values.size(); first += step) {
    for (const std::size_t i : {first, first + 1}) {
      const double size = values[i + 2].number;
      if (!(size > 0 && std::abs(values[i].number - 0.5) + size / 2 <= 0.51)) return false;
    }
  }
  return true;
}

/// "0.3 1 0.5": a bare integer stands between each two boxes, and nowhere else.
bool classes_stand_apart(std::span<const Value> values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool is_class = is_whole(values[i]) && values[i].decimals == 0;
    if (is_class != (i % (kBoxValues + 1) == kBoxValues)) return false;
  }
  return true;
}

/// "0.3000001 0.500000": all have the same decimals, but for the heights that a class has lengthened.
bool classes_lengthen_heights(std::span<const Value> values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool before_class = i % kBoxValues == kBoxValues - 1 && i + 1 < values.size();
    if (before_class ? values[i].decimals <= values[0].decimals : values[i].decimals != values[0].decimals)
      return false;
  }
  return values[0].decimals >= 4;
}

}  // namespace

Joined joined_boxes(std::span<const Value> values) {
  if (boxes_at_every(values, kBoxValues + 1) && classes_stand_apart(values)) return Joined::plainly;
  if (!boxes_at_every(values, kBoxValues)) return Joined::no;
  return classes_lengthen_heights(values) ? Joined::plainly : Joined::maybe;
}

}  // namespace dsvalidate::yolo
