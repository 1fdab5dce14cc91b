#include "image/decode.h"

#include "image/headers.h"
#include "image/perceptual_hash.h"
#include "image/probe.h"

namespace dsvalidate {

ImageInfo decode_image(std::string_view bytes) {
  ImageInfo info = probe_image(bytes);
  if (!info.damage.empty()) return info;
  if (info.format == ImageFormat::gif) {
    image::ByteSource source(bytes);
    info.damage = image::gif_damage(source);
    return info;
  }
  image::PerceptualHasher hasher;
  image::decode_rows(bytes, {.least_side = image::PerceptualHasher::kLeastSide}, hasher, info);
  if (info.damage.empty()) info.perceptual_hash = hasher.hash(info.orientation);
  return info;
}

}  // namespace dsvalidate
