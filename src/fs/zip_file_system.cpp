#include "fs/zip_file_system.h"

#include <cerrno>
#include <map>
#include <mutex>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "fs/zip_archive.h"

namespace dsvalidate {
namespace {

/// Where the next part of `path` that is named like an archive ends, after `from`. npos when none does.
std::size_t end_of_zip_name(std::string_view path, std::size_t from) {
  constexpr std::string_view kExtension = ".zip";
  for (std::size_t dot = path.find('.', from); dot != std::string_view::npos; dot = path.find('.', dot + 1)) {
    const std::size_t end = dot + kExtension.size();
    if (equal_ignoring_case(path.substr(dot, kExtension.size()), kExtension) &&
        (end == path.size() || path[end] == '/')) {
      return end;
    }
  }
  return std::string_view::npos;
}

/// By file rather than by name, so that every spelling of a path finds its archive.
class Mounts {
 public:
  static Mounts& all() {
    static Mounts mounts;
    return mounts;
  }

  void add(const FileInfo& file, const ZipMount& mount) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(mounts_, [](const auto& entry) { return entry.second.expired(); });
    const Key key(file.device, file.inode);
    mounts_.emplace_hint(mounts_.lower_bound(key), key, mount);
  }

  /// The newest.
  ZipMount find(const FileInfo& file) {
    const std::scoped_lock lock(mutex_);
    for (auto [at, end] = mounts_.equal_range({file.device, file.inode}); at != end; ++at) {
      if (ZipMount mount = at->second.lock()) return mount;
    }
    return nullptr;
  }

 private:
  using Key = std::pair<std::uint64_t, std::uint64_t>;

  std::mutex mutex_;
  std::multimap<Key, std::weak_ptr<const ZipArchive>> mounts_;
};

class ZipFileSystem final : public FileSystemWrapper {
 public:
  explicit ZipFileSystem(FileSystem& disk) : FileSystemWrapper(disk), disk_(disk) {}

  struct Place {
    std::string on_disk;  ///< The archive; or the path itself, if it ends in none.
    std::string inside;   ///< The rest of the path.
    ZipMount archive;
    FileInfo archive_info;
    const ZipArchive::Node* node = nullptr;  ///< Null when the archive has nothing there.

    bool is(FileKind kind) const { return node != nullptr && node->kind == kind; }
    bool is_member() const { return archive && node != &archive->top(); }
  };

  Place locate(const std::string& path) {
    for (std::size_t end = 0; (end = end_of_zip_name(path, end)) != std::string::npos;) {
      Place place{.on_disk = path.substr(0, end), .inside = path.substr(end)};
      place.archive_info = disk_.info(place.on_disk).value_or(FileInfo{});
      if (place.archive_info.kind == FileKind::file) place.archive = Mounts::all().find(place.archive_info);
      if (!place.archive) continue;
      place.node = &place.archive->top();
      for (const std::string_view part : split(std::string_view(path).substr(end), '/')) {
        if (part == ".." && !place.is_member()) {
          const auto rest = static_cast<std::size_t>(part.data() - path.data()) + part.size();
          return locate(path::parent(place.on_disk) + path.substr(rest));
        }
        if (place.node != nullptr) place.node = place.node->step(part);
      }
      return place;
    }
    return {.on_disk = path};
  }

  std::optional<FileInfo> info(const std::string& path) override {
    // A folder's size tells how crowded it is.
    constexpr std::uint64_t kEntryBytes = 32;
    const Place place = locate(path);
    if (!place.archive) return disk_.info(place.on_disk);
    if (place.node == nullptr) return std::nullopt;
    FileInfo found = place.archive_info;
    found.kind = place.node->kind;
    found.size = place.is(FileKind::file) ? place.node->size : kEntryBytes * place.node->children.size();
    // Numbers that no real file has, and other ones for each archive.
    if (place.is_member()) found.inode = (found.inode * 0x9E3779B97F4A7C15 + place.node->number) | 1ULL << 63;
    if (place.is(FileKind::folder)) found.permissions |= (found.permissions & 0444U) >> 2U;
    return found;
  }

  bool is_link(const std::string& path) override {
    const Place place = locate(path);
    return !place.archive && disk_.is_link(place.on_disk);
  }

  std::vector<FolderEntry> list(const std::string& folder) override {
    const Place place = locate(folder);
    if (!place.archive) return disk_.list(place.on_disk);
    if (!place.is(FileKind::folder)) throw IoError("list", folder, place.node == nullptr ? ENOENT : ENOTDIR);
    std::vector<FolderEntry> entries;
    entries.reserve(place.node->children.size());
    for (const auto& [name, node] : place.node->children) entries.push_back({name, node->kind});
    return entries;
  }

  std::unique_ptr<ReadableFile> open(const std::string& path) override {
    const Place place = locate(path);
    if (!place.is_member()) return disk_.open(place.on_disk);
    if (!place.is(FileKind::file)) throw IoError("read", path, place.node == nullptr ? ENOENT : EISDIR);
    return place.archive->open(*place.node, path);
  }

  std::string real_path(const std::string& path) override {
    const Place place = locate(path);
    if (!place.archive) return disk_.real_path(place.on_disk);
    if (place.node == nullptr) throw IoError("find", path, ENOENT);
    // A link to the archive is kept, since what it leads to in a store has no ".zip" to tell it by.
    const std::string folder = disk_.real_path(path::parent(place.on_disk));
    return path::normal(path::join(folder, path::name(place.on_disk)) + place.inside);
  }

  /// What comes out of an archive is as open to others as the archive is.
  void share_like(const std::string& path, const std::string& model, std::uint32_t mask) override {
    const Place place = locate(model);
    if (!place.archive || is_file(disk_, path)) {
      disk_.share_like(path, place.on_disk, place.archive ? mask & 0666U : mask);
    } else if ((place.archive_info.permissions & mask & 0004U) == 0) {
      disk_.share_like(path, path::parent(path), 0700);
    }
  }

  std::optional<std::uint64_t> room_to_copy(const std::string& file, const std::string& folder) override {
    return disk_.room_to_copy(locate(file).on_disk, folder);
  }

 private:
  FileSystem& disk_;
};

}  // namespace

ZipMount mount_zip(FileSystem& fs, const std::string& path) {
  for (std::size_t end = 0; (end = end_of_zip_name(path, end)) != std::string::npos;) {
    const std::string file = path.substr(0, end);
    const FileInfo info = fs.info(file).value_or(FileInfo{});
    if (info.kind != FileKind::file && zip_holding(file) != file) continue;
    ZipMount mount = std::make_shared<const ZipArchive>(fs.open(file), file);
    Mounts::all().add(info, mount);
    return mount;
  }
  return nullptr;
}

std::string zip_holding(const std::string& path) {
  const auto place = static_cast<ZipFileSystem&>(local_file_system()).locate(path);
  return place.archive ? place.on_disk : "";
}

std::unique_ptr<FileSystem> with_mounted_zips(FileSystem& disk) {
  return std::make_unique<ZipFileSystem>(disk);
}

}  // namespace dsvalidate
