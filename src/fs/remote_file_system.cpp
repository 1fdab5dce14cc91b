#include "fs/remote_file_system.h"

#include <cerrno>
#include <map>
#include <mutex>

#include "base/parallel.h"
#include "base/path.h"
#include "fs/remote_store.h"

namespace dsvalidate {
namespace {

/// The mounted store that has a URL, or null. With `mount`, a new one rather than null.
UrlMount store_of(const std::string& url, bool mount = false) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<RemoteStore>> stores;
  const std::string top(path::url_top(url));
  const std::scoped_lock lock(mutex);
  const auto found = stores.find(top);
  UrlMount store = found == stores.end() ? nullptr : found->second.lock();
  if (!store && mount) stores[top] = store = std::make_shared<RemoteStore>(top);
  return store;
}

class RemoteFileSystem final : public FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;

  std::optional<FileInfo> info(const std::string& path) override {
    if (!path::is_url(path)) return FileSystemWrapper::info(path);
    const UrlMount store = store_of(path);
    return store ? store->info(path::normal(path)) : std::nullopt;
  }

  bool is_link(const std::string& path) override {
    return !path::is_url(path) && FileSystemWrapper::is_link(path);
  }

  std::vector<FolderEntry> list(const std::string& folder) override {
    if (!path::is_url(folder)) return FileSystemWrapper::list(folder);
    return mounted("list", folder)->list(path::normal(folder));
  }

  std::unique_ptr<ReadableFile> open(const std::string& path) override {
    if (!path::is_url(path)) return FileSystemWrapper::open(path);
    return mounted("read", path)->open(path::normal(path));
  }

  std::string real_path(const std::string& path) override {
    return path::is_url(path) ? path::normal(path) : FileSystemWrapper::real_path(path);
  }

  // An object may be the source of a local copy.

  void share_like(const std::string& path, const std::string& model, std::uint32_t mask) override {
    if (!path::is_url(model)) FileSystemWrapper::share_like(path, model, mask);
  }

  std::optional<std::uint64_t> room_to_copy(const std::string& file, const std::string& folder) override {
    return path::is_url(file) ? std::nullopt : FileSystemWrapper::room_to_copy(file, folder);
  }

  void hard_link(const std::string& existing, const std::string& path) override {
    if (path::is_url(existing)) throw IoError("create", path, EXDEV);
    FileSystemWrapper::hard_link(existing, path);
  }

  std::unique_ptr<WritableFile> create(const std::string& path,
                                       std::optional<std::uint32_t> permissions) override {
    if (path::is_url(path)) throw IoError("create", path, EROFS);
    return FileSystemWrapper::create(path, permissions);
  }

  void make_folder(const std::string& path) override {
    if (path::is_url(path)) throw IoError("create", path, EROFS);
    FileSystemWrapper::make_folder(path);
  }

 private:
  static UrlMount mounted(std::string_view action, const std::string& url) {
    UrlMount store = store_of(url);
    if (!store) throw IoError(action, url, ENOENT);
    return store;
  }
};

}  // namespace

UrlMount mount_url(FileSystem& fs, const std::string& path) {
  if (!path::is_url(path) || (!store_of(path) && fs.info(path))) return nullptr;
  UrlMount store = store_of(path, true);
  store->add_named(path::normal(path));
  return store;
}

std::string remark_on(const UrlMount& mount) { return mount->remark(); }

bool is_unlistable(FileSystem& fs, const std::string& folder) {
  try {
    fs.list(folder);
    return false;
  } catch (const IoError& error) {
    return error.code() == EACCES;
  }
}

std::vector<std::string> files_among(FileSystem& fs, std::vector<std::string> paths) {
  constexpr unsigned kAtOnce = 32;
  std::vector<std::string> files;
  auto next = paths.begin();
  run_ordered(kAtOnce, [&]() -> std::optional<Task> {
    if (next == paths.end()) return std::nullopt;
    return Task{.work = [&, path = next++]() -> Task::Commit {
      if (!is_file(fs, *path)) return nullptr;
      return [&files, path] { files.push_back(std::move(*path)); };
    }};
  });
  return files;
}

std::unique_ptr<FileSystem> with_mounted_urls(FileSystem& disk) {
  return std::make_unique<RemoteFileSystem>(disk);
}

}  // namespace dsvalidate
