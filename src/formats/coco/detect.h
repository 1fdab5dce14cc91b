#pragma once

#include "io/file_system.h"

namespace dsvalidate::coco {

enum class Content {
  unrelated,
  dataset,
  results,  ///< A bare list of detections.
  broken,   ///< Empty, or no JSON within its first bytes: only its name or its neighbours can tell.
};

/// Tells from the first 4 KiB, and reads on only while all that it has seen could be COCO.
Content content_of(const ReadableFile& file);

}  // namespace dsvalidate::coco
