#include "parts/cache.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <utility>

#include "dsvalidate/version.h"
#include "io/file_tools.h"
#include "io/path.h"
#include "io/streamed_file.h"
#include "io/url.h"
#include "model/embedded.h"

namespace dsvalidate::parts {
namespace {

/// An entry that a power cut has damaged fails its checksums and is made again, so none is worth an fsync.
class Unsynced final : public FileSystemWrapper {
 public:
  Unsynced() : FileSystemWrapper(local_file_system()) {}
  void sync(const std::string& /*path*/) override {}
};

/// Builds from two commits can have one version. They seldom have the same rules and size too.
std::string this_build() {
  std::uint64_t rules = 0;
  for (const EmbeddedFile& file : embedded_files())
    rules = XXH3_64bits_withSeed(file.content.data(), file.content.size(), rules);
  return fmt::format("{} {} {}", version(), rules,
                     local_file_system().info("/proc/self/exe").value_or(FileInfo{}).size);
}

}  // namespace

PartCache::PartCache(std::string folder) : folder_(std::move(folder)), build_(this_build()) {
  if (path::is_url(folder_))
    throw Error(fmt::format("--cache {} is a URL; the cache is a folder on this machine", folder_));
  Unsynced disk;
  if (make_folders(disk, path::normal(folder_)))
    write_atomically(disk, path::join(folder_, ".gitignore"), "*\n");
}

std::string PartCache::entry_for(FileSystem& fs, const std::string& file, const std::string& settings) const {
  // The name counts besides the place, since some fingerprints are made from it.
  const std::string key =
      fmt::format("{}\n{}\n{}\n{}", build_, fs.real_path(file), path::name(file), settings);
  const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  return path::join(folder_, fmt::format("{:016x}{:016x}.part", hash.high64, hash.low64));
}

std::optional<PartPlace> PartCache::find(FileSystem& fs, const std::string& file,
                                         const std::string& settings) const {
  const std::optional<Stamp> stamp = stamp_of(fs, file);
  if (!stamp || !stamp->modified) return std::nullopt;
  const std::string entry = entry_for(fs, file, settings);
  try {
    const StoredPart part = list_parts(local_file_system(), entry).front();
    if (part.header.stamp == stamp && part.header.settings == settings) return part.place;
  } catch (const Error&) {
    // Ignored: an entry that is absent or damaged is made again.
  }
  return std::nullopt;
}

PartPlace PartCache::put(FileSystem& fs, const std::string& file, const std::string& settings,
                         const std::function<void(FrameWriter&)>& fill) const {
  Unsynced disk;
  const std::string entry = entry_for(fs, file, settings);
  write_frames(disk, entry, fill);
  return list_parts(disk, entry).front().place;
}

}  // namespace dsvalidate::parts
