#pragma once

#include <string_view>

#include "fs/file_system.h"
#include "model/sample.h"

namespace dsvalidate {

/// What an image's header and its last bytes say, without decoding it. Any bytes are safe to pass.
ImageInfo probe_image(std::string_view bytes);

/// The same for a file, of which it mostly reads two small pieces.
/// With `checksums`, all of a PNG is read to verify them.
ImageInfo probe_image(const ReadableFile& file, bool checksums = false);

/// "JPEG", "WebP", or "unknown".
std::string_view name_of(ImageFormat format);

/// probe_image(), and then a pass over all the image's data, which may add `damage`, `warning` and
/// `perceptual_hash`. An image of more than limits::kImagePixels is not decoded, and has `damage`.
ImageInfo decode_image(std::string_view bytes);

}  // namespace dsvalidate
