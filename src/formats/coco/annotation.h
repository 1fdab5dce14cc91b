#pragma once

#include <cstdint>

#include "formats/coco/contents.h"
#include "model/sample.h"

namespace dsvalidate::coco {

/// Adds the annotation in `row` to the sample as an object, with what is wrong with it. A caption or a list
/// of panoptic segments adds nothing. Returns whether any of its numbers stands in quotes.
bool add_annotation(const Contents& contents, std::uint32_t row, Sample& sample);

}  // namespace dsvalidate::coco
