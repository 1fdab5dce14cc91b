#pragma once

#include <span>

#include "engine/survey.h"
#include "image/scene.h"

namespace dsvalidate {

/// The sample with its image, ready for image/draw.h. Each of `findings` becomes a note, and marks its object
/// or point.
Scene scene_of(const SampleView& view, std::span<const Finding> findings);

}  // namespace dsvalidate
