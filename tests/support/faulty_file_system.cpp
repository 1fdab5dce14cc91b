#include "support/faulty_file_system.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/path.h"

namespace dsvalidate::test {
namespace {

namespace disk = std::filesystem;

bool under(const std::string& path, const std::string& folder) {
  return (path + '/').starts_with(folder + '/');
}

bool related(const std::string& a, const std::string& b) { return under(a, b) || under(b, a); }

std::string resolved(const std::string& path) {
  return disk::canonical(path::parent(path)) / path::name(path);
}

}  // namespace

class FaultyFileSystem::File final : public WritableFile {
 public:
  File(FaultyFileSystem& owner, std::string path, std::unique_ptr<WritableFile> file)
      : owner_(owner), path_(std::move(path)), file_(std::move(file)) {}

  void append(std::string_view bytes) override {
    owner_.count("append", path_);
    file_->append(bytes);
  }
  void close() override {
    owner_.count("close", path_);
    file_->close();
  }

 private:
  FaultyFileSystem& owner_;
  std::string path_;
  std::unique_ptr<WritableFile> file_;
};

void FaultyFileSystem::fail_at(std::size_t call, int code) {
  first_fault_ = call;
  code_ = code;
  fatal_ = false;
}

void FaultyFileSystem::die_at(std::size_t call) {
  fail_at(call);
  fatal_ = true;
}

void FaultyFileSystem::refuse(const std::string& call, int code) { refused_[call] = code; }

void FaultyFileSystem::mount(const std::string& folder) { mount_ = disk::canonical(folder); }

void FaultyFileSystem::cut_power(Loss loss) {
  for (const auto& [inode, file] : unsynced_) disk::resize_file(file.link, 0);
  // A change that was synced brings with it the earlier ones that it builds on.
  std::vector<std::string> kept;
  for (; loss == Loss::data_and_names && !changes_.empty(); changes_.pop_back()) {
    const Change& change = changes_.back();
    const bool needed = std::ranges::find_first_of(change.paths, kept, related) != change.paths.end();
    if (change.synced || needed) {
      kept.insert(kept.end(), change.paths.begin(), change.paths.end());
    } else {
      change.revert();
    }
  }
  unsynced_.clear();
  changes_.clear();
}

std::optional<FileInfo> FaultyFileSystem::info(const std::string& path) {
  auto found = FileSystemWrapper::info(path);
  if (found && is_mounted(path)) ++found->device;
  return found;
}

std::vector<FolderEntry> FaultyFileSystem::list(const std::string& folder) {
  count("list", folder);
  return FileSystemWrapper::list(folder);
}

std::unique_ptr<ReadableFile> FaultyFileSystem::open(const std::string& path) {
  count("open", path);
  return FileSystemWrapper::open(path);
}

std::unique_ptr<WritableFile> FaultyFileSystem::create(const std::string& path,
                                                       std::optional<std::uint32_t> permissions) {
  count("create", path);
  auto file = std::make_unique<File>(*this, path, FileSystemWrapper::create(path, permissions));
  record_new(path);
  const std::string link = vault_path();
  disk::create_hard_link(path, link);
  const std::scoped_lock lock(mutex_);
  unsynced_[info(path)->inode] = {link, is_mounted(path)};
  return file;
}

void FaultyFileSystem::make_folder(const std::string& path) {
  count("make_folder", path);
  FileSystemWrapper::make_folder(path);
  record_new(path);
}

void FaultyFileSystem::hard_link(const std::string& existing, const std::string& path) {
  count("hard_link", path);
  if (is_mounted(existing) != is_mounted(path::parent(path))) throw IoError("create", path, EXDEV);
  FileSystemWrapper::hard_link(existing, path);
  record_new(path);
}

void FaultyFileSystem::symbolic_link(const std::string& target, const std::string& path) {
  count("symbolic_link", path);
  FileSystemWrapper::symbolic_link(target, path);
  record_new(path);
}

void FaultyFileSystem::rename(const std::string& from, const std::string& to) {
  count("rename", to);
  if (is_mounted(path::parent(from)) != is_mounted(path::parent(to)))
    throw IoError("move a file to", to, EXDEV);
  const std::string replaced = disk::is_regular_file(to) ? vault_path() : "";
  if (!replaced.empty()) disk::create_hard_link(to, replaced);
  FileSystemWrapper::rename(from, to);
  record({from, to}, [=] {
    disk::rename(to, from);
    if (!replaced.empty()) disk::rename(replaced, to);
  });
}

void FaultyFileSystem::remove(const std::string& path) {
  count("remove", path);
  if (disk::is_directory(disk::symlink_status(path)) && !disk::is_empty(path))
    throw IoError("remove", path, ENOTEMPTY);
  const std::string removed = vault_path();
  FileSystemWrapper::rename(path, removed);
  record({path}, [=] { disk::rename(removed, path); });
}

void FaultyFileSystem::sync(const std::string& path) {
  count("sync", path);
  const std::string real = real_path(path);
  const std::scoped_lock lock(mutex_);
  unsynced_.erase(info(path)->inode);
  for (Change& change : changes_) {
    // Of a rename's two folders, only the one that it leads into is sure to carry it.
    change.synced = change.synced || path::parent(change.paths.back()) == real;
  }
}

void FaultyFileSystem::sync_tree(const std::string& folder) {
  count("sync_tree", folder);
  const bool mounted = is_mounted(folder);
  const std::scoped_lock lock(mutex_);
  std::erase_if(unsynced_, [&](const auto& item) { return item.second.mounted == mounted; });
  for (Change& change : changes_) change.synced = change.synced || is_mounted(change.paths[0]) == mounted;
}

std::unique_ptr<FileLock> FaultyFileSystem::try_lock(const std::string& path) {
  count("try_lock", path);
  return FileSystemWrapper::try_lock(path);
}

void FaultyFileSystem::count(const std::string& call, const std::string& path) {
  if (before_call) before_call(call, path);
  const std::scoped_lock lock(mutex_);
  calls_.push_back(call);
  if (struck() && (fatal_ || calls_.size() == *first_fault_ + 1)) throw IoError(call, path, code_);
  if (refused_.contains(call)) throw IoError(call, path, refused_.at(call));
}

void FaultyFileSystem::record(const std::vector<std::string>& paths, std::function<void()> revert) {
  Change change{.revert = std::move(revert)};
  for (const std::string& path : paths) change.paths.push_back(resolved(path));
  const std::scoped_lock lock(mutex_);
  changes_.push_back(std::move(change));
}

void FaultyFileSystem::record_new(const std::string& path) {
  record({path}, [=] { disk::remove(path); });
}

bool FaultyFileSystem::is_mounted(const std::string& path) const {
  return !mount_.empty() && under(disk::weakly_canonical(path), mount_);
}

std::string FaultyFileSystem::vault_path() {
  const std::scoped_lock lock(mutex_);
  return vault_ / std::to_string(vault_size_++);
}

Tree tree_of(const std::string& folder) {
  Tree tree;
  for (const disk::directory_entry& entry : disk::recursive_directory_iterator(folder)) {
    std::string& content = tree[entry.path().string().substr(folder.size() + 1)];
    if (entry.is_symlink()) {
      content = "-> " + disk::read_symlink(entry).string();
    } else {
      content = entry.is_directory() ? "/" : read_bytes(entry.path());
    }
  }
  return tree;
}

}  // namespace dsvalidate::test
