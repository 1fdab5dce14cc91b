#pragma once

#include <vector>

#include "formats/coco/join.h"
#include "model/dataset.h"
#include "model/sample.h"

namespace dsvalidate::coco {

struct Category {
  Class declared;
  bool has_name = false;
  KeypointSchema schema;          ///< Has no names when the category declares no points.
  std::vector<Problem> problems;  ///< Placed at the category.
};

/// One for each row of the categories.
std::vector<Category> read_categories(const Document& document, const Join& join);

}  // namespace dsvalidate::coco
