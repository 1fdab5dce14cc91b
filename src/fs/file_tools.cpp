#include "fs/file_tools.h"

#include <fmt/core.h>

#include <cerrno>
#include <random>

#include "base/path.h"

namespace dsvalidate {
namespace {

constexpr std::size_t kTokenLength = 16;

/// File systems refuse links with many codes. These few mean a fault that another way would not get round.
bool is_plain_failure(const IoError& error) {
  const int code = error.code();
  return code == ENOENT || code == EEXIST || code == ENOSPC || code == EDQUOT || code == EROFS;
}

void remove_folder(FileSystem& fs, const std::string& folder) {
  for (const FolderEntry& entry : fs.list(folder)) {
    const std::string inner = path::join(folder, entry.name);
    if (entry.kind == FileKind::folder && !entry.is_link) {
      remove_folder(fs, inner);
    } else {
      fs.remove(inner);
    }
  }
  fs.remove(folder);
}

}  // namespace

bool is_taken(FileSystem& fs, const std::string& path) { return fs.info(path) || fs.is_link(path); }

std::unique_ptr<WritableFile> create_like(FileSystem& fs, const std::string& path, const std::string& model) {
  const auto info = fs.info(model);
  if (!info || info->kind != FileKind::file) return fs.create(path, std::nullopt);
  // The new file may have another owner, so it gets no set-id bit.
  auto file = fs.create(path, info->permissions & 0777U);
  file->own_like(*info);
  return file;
}

void write_new_file(FileSystem& fs, const std::string& path, std::string_view bytes) {
  const auto file = fs.create(path, std::nullopt);
  file->append(bytes);
  file->close();
}

void copy_file(FileSystem& fs, const std::string& source, const std::string& path) {
  const auto from = fs.open(source);
  const auto to = create_like(fs, path, source);
  to->append_from(*from, 0, from->size());
  to->close();
}

bool try_hard_link(FileSystem& fs, const std::string& existing, const std::string& path) {
  try {
    fs.hard_link(existing, path);
    return true;
  } catch (const IoError& error) {
    if (is_plain_failure(error)) throw;
    return false;
  }
}

bool try_symbolic_link(FileSystem& fs, const std::string& target, const std::string& path) {
  try {
    fs.symbolic_link(target, path);
    return true;
  } catch (const IoError& error) {
    if (is_plain_failure(error)) throw;
    return false;
  }
}

bool make_folders(FileSystem& fs, const std::string& folder) {
  if (is_folder(fs, folder)) return false;
  if (fs.info(folder)) throw IoError("make the folder", folder, ENOTDIR);
  if (const std::string above = path::parent(folder); above != folder) make_folders(fs, above);
  try {
    fs.make_folder(folder);
  } catch (const IoError& error) {
    if (error.code() != EEXIST || !is_folder(fs, folder)) throw;
    return false;
  }
  return true;
}

void remove_tree(FileSystem& fs, const std::string& path) {
  if (!fs.is_link(path) && is_folder(fs, path)) {
    remove_folder(fs, path);
  } else {
    fs.remove(path);
  }
}

std::string unique_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

bool is_token(std::string_view name) {
  return name.size() == kTokenLength && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

void PendingSyncs::add_file(const std::string& path) {
  files_.insert(path);
  add_name(path);
}

void PendingSyncs::add_name(const std::string& path) { folders_.insert(path::parent(path)); }

void PendingSyncs::flush(FileSystem& fs) {
  // Syncing a whole file system also waits for other programs' writes, so a few paths go one by one.
  constexpr std::size_t kFew = 16;
  if (files_.size() + folders_.size() <= kFew) {
    for (const std::string& file : files_) fs.sync(file);
    for (const std::string& folder : folders_) fs.sync(folder);
  } else {
    std::set<std::uint64_t> devices;
    for (const std::string& folder : folders_) {
      const auto info = fs.info(folder);
      if (info && devices.insert(info->device).second) fs.sync_tree(folder);
    }
  }
  files_.clear();
  folders_.clear();
}

namespace {

void discard(FileSystem& fs, const std::string& staged) {
  try {
    fs.remove(staged);
  } catch (const IoError&) {
    // Ignored: the failure that led here is the one to report.
  }
}

}  // namespace

void check_writable(FileSystem& fs, const std::string& path) {
  if (fs.info(path) && !is_file(fs, path))
    throw Error(fmt::format("cannot write {}: it is not a file", path));
  if (!is_folder(fs, path::parent(path)))
    throw Error(fmt::format("cannot write {}: there is no folder {}", path, path::parent(path)));
}

void write_streamed(FileSystem& fs, const std::string& path, const std::function<void(WritableFile&)>& fill) {
  check_writable(fs, path);
  const std::string target = is_file(fs, path) ? fs.real_path(path) : path;
  const std::string staged = path::join(path::parent(target), ".dsvalidate-" + unique_token());
  try {
    const auto file = create_like(fs, staged, target);
    fill(*file);
    file->close();
    fs.sync(staged);
    fs.rename(staged, target);
    fs.sync(path::parent(target));
  } catch (const IoError& error) {
    discard(fs, staged);
    throw IoError("write", path, error.code());
  } catch (...) {
    discard(fs, staged);
    throw;
  }
}

void write_atomically(FileSystem& fs, const std::string& path, std::string_view bytes) {
  write_streamed(fs, path, [&](WritableFile& file) { file.append(bytes); });
}

}  // namespace dsvalidate
