#pragma once

#include <span>

#include "model/value.h"

/// Boxes that a script wrote on one line, having left out the line end. The trainer takes them for a polygon.
namespace dsvalidate::yolo {

enum class Joined {
  no,
  maybe,    ///< The numbers make sound boxes, as those of many polygons do.
  plainly,  ///< And their spelling shows each next class.
};

/// `values` follow the row's first class.
Joined joined_boxes(std::span<const Value> values);

}  // namespace dsvalidate::yolo
