#pragma once

#include <map>
#include <memory>
#include <string>

#include "fs/file_system.h"

namespace dsvalidate::fuzz {

/// Files and folders in memory, for one thread. The current folder is the root. It has no symbolic links.
class MemoryFileSystem final : public FileSystem {
 public:
  /// Makes or replaces a file, with the folders above it.
  void put(const std::string& path, std::string bytes);
  /// The bytes of every file that is not hidden or in a hidden folder.
  std::map<std::string, std::string> visible_files() const;

  std::optional<FileInfo> info(const std::string& path) override;
  bool is_link(const std::string& /*path*/) override { return false; }
  std::vector<FolderEntry> list(const std::string& folder) override;
  std::unique_ptr<ReadableFile> open(const std::string& path) override;
  std::string real_path(const std::string& path) override;
  std::unique_ptr<WritableFile> create(const std::string& path,
                                       std::optional<std::uint32_t> permissions) override;
  void make_folder(const std::string& path) override;
  void hard_link(const std::string& existing, const std::string& path) override;
  void symbolic_link(const std::string& target, const std::string& path) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void sync(const std::string& /*path*/) override {}
  void sync_tree(const std::string& /*folder*/) override {}
  std::unique_ptr<FileLock> try_lock(const std::string& path) override;

 private:
  struct Node {
    std::uint64_t inode = 0;
    std::shared_ptr<std::string> bytes;  // Null for a folder.
  };
  using Nodes = std::map<std::string, Node>;  // By absolute path.

  Nodes::iterator find(const std::string& path);
  void add(const std::string& path, Node node);

  Nodes nodes_{{"/", {}}};
  std::uint64_t inodes_ = 0;
};

}  // namespace dsvalidate::fuzz
