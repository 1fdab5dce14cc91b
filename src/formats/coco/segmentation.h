#pragma once

#include <string>

#include "formats/coco/json.h"
#include "model/sample.h"

namespace dsvalidate::coco {

/// All that is kept of an annotation's polygons or run lengths.
struct Segmentation {
  Mask mask;
  std::string fault;  ///< The first thing wrong with it, as a message. Empty for none.
  bool quoted_numbers = false;
};

/// Consumes the value of a "segmentation" member, whatever it is.
Segmentation read_segmentation(Scanner& scanner);

}  // namespace dsvalidate::coco
