#include "memory_file_system.h"

#include <cerrno>
#include <utility>

#include "base/path.h"

namespace dsvalidate::fuzz {
namespace {

std::string absolute(const std::string& name) { return path::normal(path::join("/", name)); }

class MemoryFile final : public ReadableFile, public WritableFile {
 public:
  explicit MemoryFile(std::shared_ptr<std::string> bytes) : bytes_(std::move(bytes)) {}

  std::uint64_t size() const override { return bytes_->size(); }
  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const override {
    return offset < size() ? bytes_->copy(buffer.data(), buffer.size(), offset) : 0;
  }
  void append(std::string_view bytes) override { *bytes_ += bytes; }
  void close() override {}

 private:
  std::shared_ptr<std::string> bytes_;
};

}  // namespace

MemoryFileSystem::Nodes::iterator MemoryFileSystem::find(const std::string& path) {
  const auto found = nodes_.find(absolute(path));
  if (found == nodes_.end()) throw IoError("find", path, ENOENT);
  return found;
}

void MemoryFileSystem::add(const std::string& path, Node node) {
  if (find(path::parent(path))->second.bytes) throw IoError("create", path, ENOTDIR);
  if (!nodes_.emplace(absolute(path), std::move(node)).second) throw IoError("create", path, EEXIST);
}

void MemoryFileSystem::put(const std::string& path, std::string bytes) {
  const std::string file = absolute(path);
  nodes_[file] = {++inodes_, std::make_shared<std::string>(std::move(bytes))};
  std::string folder = path::parent(file);
  while (nodes_.emplace(folder, Node{.inode = ++inodes_}).second) folder = path::parent(folder);
}

std::map<std::string, std::string> MemoryFileSystem::visible_files() const {
  std::map<std::string, std::string> files;
  for (const auto& [name, node] : nodes_) {
    if (node.bytes && name.find("/.") == std::string::npos) files.emplace(name, *node.bytes);
  }
  return files;
}

std::optional<FileInfo> MemoryFileSystem::info(const std::string& path) {
  const auto found = nodes_.find(absolute(path));
  if (found == nodes_.end()) return std::nullopt;
  const Node& node = found->second;
  return FileInfo{.kind = node.bytes ? FileKind::file : FileKind::folder,
                  .size = node.bytes ? node.bytes->size() : 0,
                  .inode = node.inode,
                  .permissions = 0755};
}

std::vector<FolderEntry> MemoryFileSystem::list(const std::string& folder) {
  const auto found = find(folder);
  if (found->second.bytes) throw IoError("list", folder, ENOTDIR);
  const std::string prefix = found->first == "/" ? "/" : found->first + '/';
  std::vector<FolderEntry> entries;
  for (auto at = nodes_.upper_bound(prefix); at != nodes_.end() && at->first.starts_with(prefix); ++at) {
    if (at->first.find('/', prefix.size()) != std::string::npos) continue;
    entries.push_back(
        {at->first.substr(prefix.size()), at->second.bytes ? FileKind::file : FileKind::folder});
  }
  return entries;
}

std::unique_ptr<ReadableFile> MemoryFileSystem::open(const std::string& path) {
  const Node& node = find(path)->second;
  if (!node.bytes) throw IoError("read", path, EISDIR);
  return std::make_unique<MemoryFile>(node.bytes);
}

std::string MemoryFileSystem::real_path(const std::string& path) { return find(path)->first; }

std::unique_ptr<WritableFile> MemoryFileSystem::create(const std::string& path,
                                                       std::optional<std::uint32_t> /*permissions*/) {
  const auto bytes = std::make_shared<std::string>();
  add(path, {++inodes_, bytes});
  return std::make_unique<MemoryFile>(bytes);
}

void MemoryFileSystem::make_folder(const std::string& path) { add(path, {.inode = ++inodes_}); }

void MemoryFileSystem::hard_link(const std::string& existing, const std::string& path) {
  add(path, find(existing)->second);
}

void MemoryFileSystem::symbolic_link(const std::string& /*target*/, const std::string& path) {
  throw IoError("create", path, EPERM);
}

void MemoryFileSystem::rename(const std::string& from, const std::string& to) {
  const Node node = find(from)->second;
  if (info(to)) remove(to);
  add(to, node);
  if (!node.bytes) {
    for (const FolderEntry& entry : list(from))
      rename(path::join(from, entry.name), path::join(to, entry.name));
  }
  remove(from);
}

void MemoryFileSystem::remove(const std::string& path) {
  const auto found = find(path);
  if (!found->second.bytes && !list(path).empty()) throw IoError("remove", path, ENOTEMPTY);
  nodes_.erase(found);
}

std::unique_ptr<FileLock> MemoryFileSystem::try_lock(const std::string& path) {
  find(path);
  return std::make_unique<FileLock>();
}

}  // namespace dsvalidate::fuzz
