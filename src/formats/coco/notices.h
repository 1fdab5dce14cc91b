#pragma once

#include <vector>

#include "formats/coco/contents.h"
#include "model/sample.h"

namespace dsvalidate::coco {

/// What there is to say of the file as a whole and of its categories, as samples of Kind::notice.
std::vector<Sample> notices_of(const Contents& contents);

}  // namespace dsvalidate::coco
