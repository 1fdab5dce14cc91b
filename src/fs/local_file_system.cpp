#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>
#endif

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "base/text.h"
#include "fs/cluster_link.h"
#include "fs/file_system.h"
#include "fs/remote_file_system.h"
#include "fs/zip_file_system.h"

namespace dsvalidate {
namespace {

void require(bool succeeded, std::string_view action, const std::string& path) {
  if (!succeeded) throw IoError(action, path, errno);
}

/// A name from a dataset may hold a NUL, at which the system would cut it short.
bool has_nul(const std::string& path) { return path.find('\0') != std::string::npos; }

class Descriptor {
 public:
  Descriptor(const std::string& path, int flags, std::string_view action, mode_t mode = 0) {
    if (has_nul(path)) throw IoError(action, path, ENOENT);
    number_ = ::open(path.c_str(), flags | O_CLOEXEC, mode);
    require(number_ >= 0, action, path);
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return number_; }
  bool close() { return ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_ = -1;
};

/// Passes on ACLs, the SELinux label and the user's own attributes. False when an ACL could not be.
bool copy_attributes([[maybe_unused]] const std::string& model, [[maybe_unused]] const Descriptor& file) {
  bool whole = true;
#ifdef __linux__
  // What it inherited from its folder would let in people whom the model keeps out.
  ::fremovexattr(file.get(), "system.posix_acl_access");
  ::fremovexattr(file.get(), "system.posix_acl_default");
  std::string names(std::max<ssize_t>(::listxattr(model.c_str(), nullptr, 0), 0), '\0');
  if (names.empty() || ::listxattr(model.c_str(), names.data(), names.size()) < 0) return names.empty();
  std::string value(XATTR_SIZE_MAX, '\0');
  for (const std::string_view name : split(names, '\0')) {
    const bool acl = name.starts_with("system.");
    if (!acl && !name.starts_with("user.") && name != "security.selinux") continue;
    const std::string key(name);
    const ssize_t size = ::getxattr(model.c_str(), key.c_str(), value.data(), value.size());
    if (size < 0 || ::fsetxattr(file.get(), key.c_str(), value.data(), size, 0) != 0) whole = whole && !acl;
  }
#endif
  return whole;
}

FileKind kind_of(mode_t mode) {
  if (S_ISREG(mode)) return FileKind::file;
  return S_ISDIR(mode) ? FileKind::folder : FileKind::other;
}

class LocalReadableFile final : public ReadableFile {
 public:
  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  explicit LocalReadableFile(const std::string& path)
      : path_(path), file_(path, O_RDONLY | O_NONBLOCK, "read") {
    struct stat status{};
    require(::fstat(file_.get(), &status) == 0, "read", path);
    if (!S_ISREG(status.st_mode)) throw IoError("read", path, S_ISDIR(status.st_mode) ? EISDIR : ESPIPE);
    size_ = static_cast<std::uint64_t>(status.st_size);
  }

  std::uint64_t size() const override { return size_; }

  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const override {
    std::size_t done = 0;
    while (done < buffer.size() && offset + done < size_) {
      const ssize_t got =
          ::pread(file_.get(), buffer.data() + done, buffer.size() - done, static_cast<off_t>(offset + done));
      if (got == 0) throw Error(path_ + " became shorter while it was being read");
      require(got > 0 || errno == EINTR, "read", path_);
      if (got > 0) done += static_cast<std::size_t>(got);
    }
    return done;
  }

  int descriptor() const { return file_.get(); }

 private:
  std::string path_;
  Descriptor file_;
  std::uint64_t size_ = 0;
};

class LocalWritableFile final : public WritableFile {
 public:
  LocalWritableFile(const std::string& path, std::optional<std::uint32_t> permissions)
      : path_(path), file_(path, O_WRONLY | O_CREAT | O_EXCL, "create", permissions.value_or(0666)) {}

  void append(std::string_view bytes) override {
    if (buffer_.size() + bytes.size() > kBuffer) flush();
    if (bytes.size() >= kBuffer) {
      write(bytes);
    } else {
      buffer_ += bytes;
    }
  }

  void append_from(const ReadableFile& source, std::uint64_t offset, std::uint64_t length) override {
#ifdef __linux__
    const auto* local = dynamic_cast<const LocalReadableFile*>(&source);
    if (local != nullptr && (length >= kBuffer || length == source.size())) {
      flush();
      auto from = static_cast<off_t>(offset);
      while (length > 0) {
        const ssize_t done = ::copy_file_range(local->descriptor(), &from, file_.get(), nullptr, length, 0);
        // The plain copy below takes over, and reports any real failure.
        if (done <= 0) break;
        length -= static_cast<std::uint64_t>(done);
        start_write_back(done);
      }
      offset = static_cast<std::uint64_t>(from);
    }
#endif
    WritableFile::append_from(source, offset, length);
  }

  void close() override {
    flush();
    require(file_.close(), "write", path_);
  }

 private:
  static constexpr std::size_t kBuffer = 64 << 10;

  void flush() {
    write(buffer_);
    buffer_.clear();
  }

  void write(std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t done = ::write(file_.get(), bytes.data(), bytes.size());
      require(done >= 0 || errno == EINTR, "write", path_);
      if (done <= 0) continue;
      bytes.remove_prefix(static_cast<std::size_t>(done));
      start_write_back(done);
    }
  }

  /// What is written will be synced. A disk that starts now works beside us, and leaves less to wait for.
  void start_write_back(off_t added) {
    constexpr off_t kStep = 8 << 20;
    written_ += added;
    const off_t whole_steps = (written_ - handed_over_) / kStep * kStep;
    if (whole_steps == 0) return;
#ifdef __linux__
    // Only a hint: the sync reports any failure.
    ::sync_file_range(file_.get(), handed_over_, whole_steps, SYNC_FILE_RANGE_WRITE);
#endif
    handed_over_ += whole_steps;
  }

  std::string path_;
  Descriptor file_;
  std::string buffer_;
  off_t written_ = 0;
  off_t handed_over_ = 0;
};

struct LocalLock final : FileLock {
  explicit LocalLock(const std::string& path) : file(path, O_RDONLY, "lock") {}
  Descriptor file;
};

FolderEntry describe(DIR* folder, const dirent& entry) {
  FolderEntry result{.name = entry.d_name, .is_link = entry.d_type == DT_LNK};
  struct stat status{};
  if (entry.d_type == DT_UNKNOWN &&
      ::fstatat(::dirfd(folder), entry.d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
    result.is_link = S_ISLNK(status.st_mode);
    result.kind = kind_of(status.st_mode);
  } else {
    result.kind = kind_of(DTTOIF(entry.d_type));
  }
  if (result.is_link && ::fstatat(::dirfd(folder), entry.d_name, &status, 0) == 0) {
    result.kind = kind_of(status.st_mode);
  }
  return result;
}

class LocalFileSystem final : public FileSystem {
 public:
  std::optional<FileInfo> info(const std::string& path) override {
    if (has_nul(path)) return std::nullopt;
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) {
      require(errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == ENAMETOOLONG, "read", path);
      return std::nullopt;
    }
#ifdef __APPLE__
    const timespec modified = status.st_mtimespec;
    const timespec changed = status.st_ctimespec;
#else
    const timespec modified = status.st_mtim;
    const timespec changed = status.st_ctim;
#endif
    return FileInfo{.kind = kind_of(status.st_mode),
                    .size = static_cast<std::uint64_t>(status.st_size),
                    .modified_ns = modified.tv_sec * 1'000'000'000LL + modified.tv_nsec,
                    .device = static_cast<std::uint64_t>(status.st_dev),
                    .inode = status.st_ino,
                    .permissions = status.st_mode & 07777U,
                    .changed_ns = changed.tv_sec * 1'000'000'000LL + changed.tv_nsec};
  }

  bool is_link(const std::string& path) override {
    struct stat status{};
    return ::lstat(path.c_str(), &status) == 0 && S_ISLNK(status.st_mode);
  }

  std::vector<FolderEntry> list(const std::string& folder) override {
    const auto close = [](DIR* handle) { ::closedir(handle); };
    const std::unique_ptr<DIR, decltype(close)> handle(::opendir(folder.c_str()));
    require(handle != nullptr, "list", folder);
    std::vector<FolderEntry> entries;
    while (true) {
      errno = 0;
      const dirent* entry = ::readdir(handle.get());
      if (entry == nullptr) break;
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") entries.push_back(describe(handle.get(), *entry));
    }
    require(errno == 0, "list", folder);
    std::ranges::sort(entries, {}, &FolderEntry::name);
    return entries;
  }

  std::unique_ptr<ReadableFile> open(const std::string& path) override {
    return std::make_unique<LocalReadableFile>(path);
  }

  std::string real_path(const std::string& path) override {
    const auto release = [](char* text) { std::free(text); };
    const std::unique_ptr<char, decltype(release)> resolved(::realpath(path.c_str(), nullptr));
    require(resolved != nullptr, "find", path);
    return resolved.get();
  }

  std::unique_ptr<WritableFile> create(const std::string& path,
                                       std::optional<std::uint32_t> permissions) override {
    return std::make_unique<LocalWritableFile>(path, permissions);
  }

  void make_folder(const std::string& path) override {
    require(::mkdir(path.c_str(), 0777) == 0, "create", path);
  }

  void share_like(const std::string& path, const std::string& model, std::uint32_t mask) override {
    const Descriptor file(path, O_RDONLY | O_NOFOLLOW, "create");
    struct stat status{};
    require(::stat(model.c_str(), &status) == 0, "read", model);
    // It may get another owner, so a file gets no set-id bit. A folder has yet to be filled.
    mode_t mode =
        S_ISDIR(status.st_mode) ? (status.st_mode & (mask | 03000U)) | S_IRWXU : status.st_mode & mask;
    // Only root may give a file away, and others may only choose among their groups.
    if (::fchown(file.get(), status.st_uid, status.st_gid) != 0 &&
        ::fchown(file.get(), static_cast<uid_t>(-1), status.st_gid) != 0) {
      mode &= ~static_cast<mode_t>(S_IRWXG) | (mode & S_IRWXO) << 3U;
    }
    if (!copy_attributes(model, file)) mode &= S_IRWXU;
    // FAT and some network shares have no permissions to set.
    require(::fchmod(file.get(), mode) == 0 || errno == EPERM || errno == ENOTSUP, "set the permissions of",
            path);
  }

  std::optional<std::uint64_t> room_to_copy([[maybe_unused]] const std::string& file,
                                            const std::string& folder) override {
#ifdef __linux__
    const Descriptor source(file, O_RDONLY | O_NONBLOCK, "read");
    if (const int trial = ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600); trial >= 0) {
      const bool shares_blocks = ::ioctl(trial, FICLONE, source.get()) == 0;
      ::close(trial);
      if (shares_blocks) return std::nullopt;
    }
#endif
    struct statvfs status{};
    // Many FUSE mounts claim to have no blocks at all.
    if (::statvfs(folder.c_str(), &status) != 0 || status.f_blocks == 0) return std::nullopt;
    return std::uint64_t{status.f_bavail} * status.f_frsize;
  }

  void hard_link(const std::string& existing, const std::string& path) override {
    require(::linkat(AT_FDCWD, existing.c_str(), AT_FDCWD, path.c_str(), 0) == 0, "create", path);
  }

  void symbolic_link(const std::string& target, const std::string& path) override {
    require(::symlink(target.c_str(), path.c_str()) == 0, "create", path);
  }

  void rename(const std::string& from, const std::string& to) override {
    require(std::rename(from.c_str(), to.c_str()) == 0, "move a file to", to);
  }

  void remove(const std::string& path) override { require(std::remove(path.c_str()) == 0, "remove", path); }

  void sync(const std::string& path) override {
    const Descriptor file(path, O_RDONLY, "sync");
    // EINVAL: this file system cannot sync a folder.
    require(::fsync(file.get()) == 0 || errno == EINVAL, "sync", path);
  }

  void sync_tree(const std::string& folder) override {
    const Descriptor file(folder, O_RDONLY, "sync");
#ifdef __linux__
    require(::syncfs(file.get()) == 0, "sync", folder);
#else
    ::sync();
#endif
  }

  std::unique_ptr<FileLock> try_lock(const std::string& path) override {
    auto lock = std::make_unique<LocalLock>(path);
    // Any other failure means a file system without locks, on which a fix must still work.
    if (::flock(lock->file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return nullptr;
    return lock;
  }
};

}  // namespace

FileSystem& local_file_system() {
  static LocalFileSystem disk;
  static const std::unique_ptr<FileSystem> of_client = client_disk(disk);
  static const std::unique_ptr<FileSystem> reachable = with_mounted_urls(of_client ? *of_client : disk);
  static const std::unique_ptr<FileSystem> instance = with_mounted_zips(*reachable);
  return *instance;
}

}  // namespace dsvalidate
