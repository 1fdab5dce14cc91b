#include "shards/cache.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <filesystem>
#include <unordered_map>

#include "base/embedded.h"
#include "base/path.h"
#include "dsvalidate/version.h"
#include "fs/file_tools.h"
#include "images.pb.h"

namespace dsvalidate::shards {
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
  std::error_code unknown;
  return fmt::format("{} {} {}", version(), rules, std::filesystem::file_size("/proc/self/exe", unknown));
}

struct ImageKey {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  bool operator==(const ImageKey&) const = default;

  struct Hash {
    std::size_t operator()(const ImageKey& key) const { return key.low; }
  };
};

ImageKey key_of_bytes(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

/// Empty for a file that could change again unseen. Files that were written together can have all their times
/// in common, so only the inode shows that a link or a renamed folder has put one in the place of another.
std::optional<ImageKey> key_of_file(FileSystem& fs, const std::string& here, const std::string& file) {
  const std::optional<FileInfo> info = fs.info(file);
  if (!info || !is_settled(*info, file)) return std::nullopt;
  return key_of_bytes(fmt::format("{} {} {} {} {}", info->size, info->modified_ns, info->changed_ns,
                                  info->inode, path::join(here, file)));
}

}  // namespace

CacheFolder::CacheFolder(std::string folder) : folder_(std::move(folder)), build_(this_build()) {
  if (path::is_url(folder_))
    throw Error(fmt::format("--cache {} is a URL; the cache is a folder on this machine", folder_));
  Unsynced disk;
  if (make_folders(disk, path::normal(folder_)))
    write_atomically(disk, path::join(folder_, ".gitignore"), "*\n");
}

std::string CacheFolder::entry(const std::string& key, std::string_view extension) const {
  const ImageKey hash = key_of_bytes(key);
  return path::join(folder_, fmt::format("{:016x}{:016x}{}", hash.high, hash.low, extension));
}

void CacheFolder::write(const std::string& entry, const std::function<void(ChunkWriter&)>& fill) {
  Unsynced disk;
  write_chunks(disk, entry, fill);
}

std::string CacheFolder::part_entry(FileSystem& fs, const std::string& file,
                                    const std::string& settings) const {
  // The name counts besides the place, since some fingerprints are made from it.
  return entry(fmt::format("{}\n{}\n{}\n{}", build_, fs.real_path(file), path::name(file), settings),
               ".part");
}

std::optional<PartPlace> CacheFolder::find_part(FileSystem& fs, const std::string& file,
                                                const std::string& settings) const {
  const std::optional<Stamp> stamp = stamp_of(fs, file);
  if (!stamp || !stamp->modified) return std::nullopt;
  const std::string kept = part_entry(fs, file, settings);
  try {
    const StoredPart part = list_parts(kept).front();
    if (part.header.stamp == stamp && part.header.settings == settings) return part.place;
  } catch (const Error&) {
    // Ignored: an entry that is absent or damaged is made again.
  }
  return std::nullopt;
}

/// Its file is a chunk that names the build, then chunks of stored::Pictures.
class ImageCache::Table {
 public:
  Table(std::string file, const std::string& build) : file_(std::move(file)), build_(build) {
    try {
      read_rows();
    } catch (const Error&) {
      rows_.clear();  // One that is absent or damaged is made again.
    }
  }

  std::optional<ImageInfo> find(const ImageKey& key) {
    std::unique_lock lock(mutex_);
    const auto found = rows_.find(key);
    if (found == rows_.end()) return std::nullopt;
    Row& row = found->second;
    row.asked_for = true;
    lock.unlock();
    return load_picture(row.picture);
  }

  void add(const ImageKey& key, const ImageInfo& image) {
    Row row{stored_picture(image), true};
    const std::scoped_lock lock(mutex_);
    rows_.try_emplace(key, std::move(row));
    changed_ = true;
  }

  void save(bool whole_run) {
    constexpr int kPicturesInChunk = 16384;
    if (whole_run && std::erase_if(rows_, [](const auto& entry) { return !entry.second.asked_for; }) > 0)
      changed_ = true;
    if (!changed_) return;
    CacheFolder::write(file_, [&](ChunkWriter& chunks) {
      chunks.add(ChunkKind::header, build_);
      for (auto row = rows_.begin(); row != rows_.end();) {
        stored::Pictures some;
        for (; row != rows_.end() && some.pictures_size() < kPicturesInChunk; ++row) {
          some.add_keys(row->first.high);
          some.add_keys(row->first.low);
          some.add_pictures(row->second.picture);
        }
        chunks.add(ChunkKind::pictures, some.SerializeAsString());
      }
    });
  }

 private:
  struct Row {
    std::string picture;
    bool asked_for = false;
  };

  void read_rows() {
    ChunkReader chunks(file_);
    if (chunks.next() != ChunkKind::header || chunks.payload() != build_) return;
    for (stored::Pictures some; chunks.next() == ChunkKind::pictures;) {
      if (!some.ParseFromString(chunks.payload()) || some.keys_size() != 2 * some.pictures_size())
        chunks.refuse("a chunk cannot be parsed");
      for (int i = 0; i < some.pictures_size(); ++i)
        rows_[{some.keys(2 * i), some.keys(2 * i + 1)}].picture = std::move(*some.mutable_pictures(i));
    }
  }

  std::string file_;
  const std::string& build_;
  std::mutex mutex_;
  std::unordered_map<ImageKey, Row, ImageKey::Hash> rows_;
  bool changed_ = false;
};

ImageCache::ImageCache(FileSystem& fs, const CacheFolder& folder, ImageSource& source)
    : ImageSource(fs), folder_(folder), source_(source), here_(fs.real_path(".")) {}

ImageCache::~ImageCache() = default;

ImageCache::Table& ImageCache::table_of(const Dataset& dataset, Look look) {
  // The path of a dataset may be a pattern, or a stream's.
  std::string place = path::normal(path::join(here_, dataset.path));
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Table>& table = tables_[{place, look}];
  if (!table) {
    table = std::make_unique<Table>(
        folder_.entry(fmt::format("{} {}", static_cast<int>(look), place), ".images"), folder_.build());
  }
  return *table;
}

std::vector<ImageInfo> ImageCache::files(const Dataset& dataset, std::span<const std::string> paths,
                                         Look look) {
  Table& table = table_of(dataset, look);
  std::vector<ImageInfo> images(paths.size());
  std::vector<std::string> unknown;
  std::vector<std::pair<std::size_t, std::optional<ImageKey>>> places;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    // Before the file is read, so that a change meanwhile leaves a key that matches nothing.
    const std::optional<ImageKey> key = key_of_file(fs(), here_, paths[i]);
    if (std::optional<ImageInfo> image = key ? table.find(*key) : std::nullopt) {
      images[i] = std::move(*image);
    } else {
      unknown.push_back(paths[i]);
      places.emplace_back(i, key);
    }
  }
  if (look != Look::hash) {
    read_ += unknown.size();
    known_ += paths.size() - unknown.size();
  }
  if (unknown.empty()) return images;
  std::vector<ImageInfo> fresh = source_.files(dataset, unknown, look);
  for (std::size_t i = 0; i < places.size(); ++i) {
    const auto& [place, key] = places[i];
    if (key) table.add(*key, fresh[i]);
    images[place] = std::move(fresh[i]);
  }
  return images;
}

ImageInfo ImageCache::decoded(const Dataset& dataset, std::string_view bytes) {
  Table& table = table_of(dataset, Look::decode);
  const ImageKey key = key_of_bytes(bytes);
  if (std::optional<ImageInfo> image = table.find(key)) {
    ++known_;
    return std::move(*image);
  }
  ++read_;
  ImageInfo image = source_.decoded(dataset, bytes);
  table.add(key, image);
  return image;
}

void ImageCache::save(bool whole_run) {
  for (const auto& [name, table] : tables_) table->save(whole_run);
}

}  // namespace dsvalidate::shards
