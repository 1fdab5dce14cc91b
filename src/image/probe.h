#pragma once

#include <string_view>

#include "io/file_system.h"
#include "model/image_info.h"

namespace dsvalidate {

/// What an image's header and its last bytes say, without decoding it. Any bytes are safe to pass.
ImageInfo probe_image(std::string_view bytes);

/// The same for a file, of which it mostly reads two small pieces.
ImageInfo probe_image(const ReadableFile& file);

/// "JPEG", "WebP", or "unknown".
std::string_view name_of(ImageFormat format);

}  // namespace dsvalidate
