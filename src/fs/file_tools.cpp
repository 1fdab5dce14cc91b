#include "fs/file_tools.h"

#include <fmt/core.h>

#include <cerrno>
#include <random>

#include "base/path.h"
#include "fs/zip_file_system.h"

namespace dsvalidate {
namespace {

constexpr std::size_t kTokenLength = 16;

bool is_hex(std::string_view text) {
  return text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

void discard(FileSystem& fs, const std::string& staged) {
  try {
    fs.remove(staged);
  } catch (const IoError&) {
    // Ignored: the failure that led here is the one to report.
  }
}

}  // namespace

bool is_taken(FileSystem& fs, const std::string& path) { return fs.info(path) || fs.is_link(path); }

std::unique_ptr<WritableFile> create_like(FileSystem& fs, const std::string& path, const std::string& model,
                                          std::uint32_t mask) {
  if (path::is_url(model) || (!is_file(fs, model) && zip_holding(model).empty()))
    return fs.create(path, std::nullopt);
  auto file = fs.create(path, 0600);
  fs.share_like(path, model, mask);
  return file;
}

std::uint32_t mask_for_copy(FileSystem& fs, const std::string& model, const std::string& place) {
  std::uint32_t mask = 0777;
  if (path::is_url(model)) return mask;
  for (std::string up = path::parent(fs.real_path(model)); up != "/" && !place.starts_with(up + '/');
       up = path::parent(up)) {
    const std::uint32_t permissions = fs.info(up).value_or(FileInfo{}).permissions;
    if ((permissions & 0001U) == 0) mask &= (permissions & 0010U) == 0 ? 0700U : 0770U;
  }
  return mask;
}

bool is_stored(FileSystem& fs, const std::string& file) {
  constexpr std::size_t kShortestHash = 30;  // DVC's: an MD5, less the two digits of its folder.
  const auto info = fs.info(file);
  if (!info || info->kind != FileKind::file) return false;
  const std::string name(path::name(fs.real_path(file)));
  return (info->permissions & 0222U) == 0 || (name.size() >= kShortestHash && is_hex(name));
}

void write_new_file(FileSystem& fs, const std::string& path, std::string_view bytes) {
  const auto file = fs.create(path, std::nullopt);
  file->append(bytes);
  file->close();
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
    for (const FolderEntry& entry : fs.list(path)) remove_tree(fs, path::join(path, entry.name));
  }
  fs.remove(path);
}

std::string unique_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

bool is_token(std::string_view name) { return name.size() == kTokenLength && is_hex(name); }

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

bool same_bytes(FileSystem& fs, const std::string& a, const std::string& b) {
  constexpr std::uint64_t kPiece = 1 << 20;
  const auto first = fs.open(a);
  const auto second = fs.open(b);
  if (first->size() != second->size()) return false;
  for (std::uint64_t at = 0; at < first->size(); at += kPiece) {
    if (read_range(*first, at, kPiece) != read_range(*second, at, kPiece)) return false;
  }
  return true;
}

}  // namespace dsvalidate
