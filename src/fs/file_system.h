#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dsvalidate/error.h"

namespace dsvalidate {

/// A failed call. The message names the path and the cause.
class IoError : public Error {
 public:
  IoError(std::string_view action, const std::string& path, int code);
  int code() const { return code_; }  ///< The errno value.

 private:
  int code_;
};

/// After following symbolic links. A dangling link, a FIFO, a socket and a device are `other`.
enum class FileKind { file, folder, other };

struct FileInfo {
  FileKind kind = FileKind::other;
  std::uint64_t size = 0;
  std::int64_t modified_ns = 0;
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint32_t permissions = 0;
  /// When the file system last saw it change. Unlike `modified_ns`, no program can set it. 0 when unknown.
  std::int64_t changed_ns = 0;

  /// Without `changed_ns`, which a new link to the file moves too.
  bool operator==(const FileInfo& other) const {
    return kind == other.kind && size == other.size && modified_ns == other.modified_ns &&
           device == other.device && inode == other.inode && permissions == other.permissions;
  }
};

struct FolderEntry {
  std::string name;
  FileKind kind = FileKind::other;
  bool is_link = false;

  /// A dangling link, or one to a device or a pipe. Only of the first is FileSystem::info() empty.
  bool links_to_no_file() const { return is_link && kind == FileKind::other; }
};

/// Safe to read from several threads at once.
class ReadableFile {
 public:
  virtual ~ReadableFile() = default;
  virtual std::uint64_t size() const = 0;  ///< When it was opened.
  /// Fills `buffer` from `offset`. Returns fewer bytes only at size(): a file that has shrunk is an Error.
  virtual std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const = 0;
};

/// Buffered. Destroying it without close() may lose bytes, silently.
class WritableFile {
 public:
  virtual ~WritableFile() = default;
  virtual void append(std::string_view bytes) = 0;
  /// Appends a range of another file: inside the kernel, or as a reflink, where it can. A short source is an
  /// error.
  virtual void append_from(const ReadableFile& source, std::uint64_t offset, std::uint64_t length);
  virtual void close() = 0;
};

/// Held until destroyed, or until the process dies.
class FileLock {
 public:
  virtual ~FileLock() = default;
};

/// All file access goes through this, so that a test can fail any call and a fix can lint what it has staged.
/// Every call is safe from any thread, and throws IoError on failure.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  /// Empty when nothing is there.
  virtual std::optional<FileInfo> info(const std::string& path) = 0;
  /// Whether the path itself is a symbolic link, dangling or not.
  virtual bool is_link(const std::string& path) = 0;
  /// Sorted by name, without "." and "..".
  virtual std::vector<FolderEntry> list(const std::string& folder) = 0;
  /// Refuses anything but a regular file, without blocking.
  virtual std::unique_ptr<ReadableFile> open(const std::string& path) = 0;
  /// Absolute, with links resolved. The path must exist.
  virtual std::string real_path(const std::string& path) = 0;

  /// Fails if the path exists. Without `permissions`, the umask decides.
  virtual std::unique_ptr<WritableFile> create(const std::string& path,
                                               std::optional<std::uint32_t> permissions) = 0;
  /// Fails if the path exists.
  virtual void make_folder(const std::string& path) = 0;
  /// Gives a new file or folder the owner, group, ACLs and attributes of `model`, and those of its permission
  /// bits that are in `mask`. What this user cannot pass on leaves it less open, never more.
  virtual void share_like(const std::string& /*path*/, const std::string& /*model*/, std::uint32_t /*mask*/) {
  }
  /// The free bytes in `folder`. Empty when they are unknown, or when a copy of `file` takes none there.
  virtual std::optional<std::uint64_t> room_to_copy(const std::string& /*file*/,
                                                    const std::string& /*folder*/) {
    return std::nullopt;
  }
  virtual void hard_link(const std::string& existing, const std::string& path) = 0;
  virtual void symbolic_link(const std::string& target, const std::string& path) = 0;
  /// Replaces a file at `to`, atomically.
  virtual void rename(const std::string& from, const std::string& to) = 0;
  /// A file, a link or an empty folder.
  virtual void remove(const std::string& path) = 0;
  /// Makes a file's bytes, or a folder's list of names, durable.
  virtual void sync(const std::string& path) = 0;
  /// Makes all that lies under a folder durable, in one call: a sync for each file is 15 times slower.
  virtual void sync_tree(const std::string& folder) = 0;
  /// Locks an existing file or folder against other processes. Null when one of them holds it.
  virtual std::unique_ptr<FileLock> try_lock(const std::string& path) = 0;

  /// That of the datasets' text files which state none, like a mount's character set. Empty for UTF-8.
  virtual std::string_view encoding() const { return {}; }
};

/// The machine's own.
FileSystem& local_file_system();

/// Passes every call on. Derive from it to change a few.
class FileSystemWrapper : public FileSystem {
 public:
  explicit FileSystemWrapper(FileSystem& base) : base_(base) {}

  std::optional<FileInfo> info(const std::string& path) override { return base_.info(path); }
  bool is_link(const std::string& path) override { return base_.is_link(path); }
  std::vector<FolderEntry> list(const std::string& folder) override { return base_.list(folder); }
  std::unique_ptr<ReadableFile> open(const std::string& path) override { return base_.open(path); }
  std::string real_path(const std::string& path) override { return base_.real_path(path); }
  std::unique_ptr<WritableFile> create(const std::string& path,
                                       std::optional<std::uint32_t> permissions) override {
    return base_.create(path, permissions);
  }
  void make_folder(const std::string& path) override { base_.make_folder(path); }
  void share_like(const std::string& path, const std::string& model, std::uint32_t mask) override {
    base_.share_like(path, model, mask);
  }
  std::optional<std::uint64_t> room_to_copy(const std::string& file, const std::string& folder) override {
    return base_.room_to_copy(file, folder);
  }
  void hard_link(const std::string& existing, const std::string& path) override {
    base_.hard_link(existing, path);
  }
  void symbolic_link(const std::string& target, const std::string& path) override {
    base_.symbolic_link(target, path);
  }
  void rename(const std::string& from, const std::string& to) override { base_.rename(from, to); }
  void remove(const std::string& path) override { base_.remove(path); }
  void sync(const std::string& path) override { base_.sync(path); }
  void sync_tree(const std::string& folder) override { base_.sync_tree(folder); }
  std::unique_ptr<FileLock> try_lock(const std::string& path) override { return base_.try_lock(path); }
  std::string_view encoding() const override { return base_.encoding(); }

 private:
  FileSystem& base_;
};

bool is_file(FileSystem& fs, const std::string& path);
bool is_folder(FileSystem& fs, const std::string& path);

/// The whole file. One larger than `limit` is an Error.
std::string read_file(FileSystem& fs, const std::string& path, std::uint64_t limit);

/// Up to `count` bytes from `offset`.
std::string read_range(const ReadableFile& file, std::uint64_t offset, std::uint64_t count);

/// The paths that a pattern names, sorted. Wildcards stay within one part and pass over hidden names.
std::vector<std::string> expand_glob(FileSystem& fs, const std::string& pattern);

}  // namespace dsvalidate
