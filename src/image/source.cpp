#include "image/source.h"

#include <xxhash.h>

#include "base/limits.h"
#include "image/probe.h"

namespace dsvalidate {
namespace {

std::uint64_t hash_of_all(const ReadableFile& file) {
  constexpr std::uint64_t kPiece = 1 << 20;
  std::uint64_t hash = 0;
  for (std::uint64_t offset = 0; offset < file.size(); offset += kPiece) {
    const std::string piece = read_range(file, offset, kPiece);
    hash = XXH3_64bits_withSeed(piece.data(), piece.size(), hash);
  }
  return hash;
}

}  // namespace

ImageInfo look_at(FileSystem& fs, const std::string& file, Look look) {
  if (look == Look::decode) return decode_image(read_file(fs, file, limits::kRecordBytes));
  if (look == Look::hash) return {.key = hash_of_all(*fs.open(file))};
  return probe_image(*fs.open(file), look == Look::checksums);
}

std::vector<ImageInfo> ImageSource::files(const Dataset& /*dataset*/, std::span<const std::string> paths,
                                          Look look) {
  std::vector<ImageInfo> images;
  images.reserve(paths.size());
  for (const std::string& file : paths) images.push_back(look_at(fs_, file, look));
  return images;
}

ImageInfo ImageSource::decoded(const Dataset& /*dataset*/, std::string_view bytes) {
  return decode_image(bytes);
}

}  // namespace dsvalidate
