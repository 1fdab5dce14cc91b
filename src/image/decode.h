#pragma once

#include <string_view>

#include "model/image_info.h"

namespace dsvalidate {

/// probe_image(), and then a pass over all the image's data, which may add `damage`, `warning` and
/// `perceptual_hash`. An image of more than limits::kImagePixels is not decoded, and has `damage`.
ImageInfo decode_image(std::string_view bytes);

}  // namespace dsvalidate
