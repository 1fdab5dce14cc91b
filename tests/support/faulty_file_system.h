#pragma once

#include <cerrno>
#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "fs/file_system.h"
#include "support/files.h"

namespace dsvalidate::test {

/// The local file system, with faults to order. It numbers, from 0, every call that opens, lists, locks,
/// writes, syncs or changes a name. Syncs are only recorded. All changes must lie in TempFolders.
class FaultyFileSystem : public FileSystemWrapper {
 public:
  enum class Loss {
    data,            ///< Every name survives, but files that were not synced are empty.
    data_and_names,  ///< Changes to folders that were not synced are lost too.
  };

  FaultyFileSystem() : FileSystemWrapper(local_file_system()) {}

  /// That one call fails.
  void fail_at(std::size_t call, int code = EIO);
  /// That call and all later ones fail, so the disk is left as by a process killed just before it.
  void die_at(std::size_t call);
  /// Every call of this name ("hard_link", "sync") fails.
  void refuse(const std::string& call, int code);
  /// Makes a folder another device, which no rename or hard link can enter or leave.
  void mount(const std::string& folder);
  /// Runs before each numbered call, with its name and the path that it acts on.
  std::function<void(const std::string& call, const std::string& path)> before_call;

  /// The names of the calls so far.
  const std::vector<std::string>& calls() const { return calls_; }
  /// Whether fail_at() or die_at() has taken effect.
  bool struck() const { return first_fault_ && calls_.size() > *first_fault_; }
  void cut_power(Loss loss);

  std::optional<FileInfo> info(const std::string& path) override;
  std::vector<FolderEntry> list(const std::string& folder) override;
  std::unique_ptr<ReadableFile> open(const std::string& path) override;
  std::unique_ptr<WritableFile> create(const std::string& path,
                                       std::optional<std::uint32_t> permissions) override;
  void make_folder(const std::string& path) override;
  void hard_link(const std::string& existing, const std::string& path) override;
  void symbolic_link(const std::string& target, const std::string& path) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void sync(const std::string& path) override;
  void sync_tree(const std::string& folder) override;
  std::unique_ptr<FileLock> try_lock(const std::string& path) override;

 private:
  class File;

  /// A change to the names in one folder, or in two.
  struct Change {
    std::vector<std::string> paths;
    std::function<void()> revert;
    bool synced = false;
  };
  struct UnsyncedFile {
    std::string link;  ///< In the vault, so that the file is found wherever it moves.
    bool mounted = false;
  };

  void count(const std::string& call, const std::string& path);
  void record(const std::vector<std::string>& paths, std::function<void()> revert);
  void record_new(const std::string& path);
  bool is_mounted(const std::string& path) const;
  std::string vault_path();

  std::mutex mutex_;
  std::vector<std::string> calls_;
  std::optional<std::size_t> first_fault_;
  bool fatal_ = false;
  int code_ = EIO;
  std::map<std::string, int> refused_;
  std::string mount_;
  TempFolder vault_;  // Keeps what a power cut may bring back.
  std::size_t vault_size_ = 0;
  std::vector<Change> changes_;
  std::map<std::uint64_t, UnsyncedFile> unsynced_;  // By inode.
};

/// All that lies under a folder, by relative path: a file's bytes, "-> TARGET" for a link, "/" for a folder.
using Tree = std::map<std::string, std::string>;
Tree tree_of(const std::string& folder);

}  // namespace dsvalidate::test
