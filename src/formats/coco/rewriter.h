#pragma once

#include <memory>

#include "formats/coco/contents.h"
#include "formats/format.h"

namespace dsvalidate::coco {

/// Samples come in the images' order and not in the file's, so it gathers the changes, and copies the file
/// around them in finish().
std::unique_ptr<Rewriter> make_rewriter(const Contents& contents, Output& output);

}  // namespace dsvalidate::coco
