#pragma once

#include <string>

#include "image/scene.h"

namespace dsvalidate {

/// The scene as a PNG about a thousand pixels across, with its title, its notes and magnified tiny boxes.
std::string draw_png(const Scene& scene);

/// A JPEG without text, whose longer side is `side`. It closes in on what is marked when that is tiny.
std::string draw_thumbnail(const Scene& scene, int side = 240);

}  // namespace dsvalidate
