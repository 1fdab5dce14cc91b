#include "fs/file_system.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <system_error>

#include "base/path.h"
#include "base/text.h"

namespace dsvalidate {

IoError::IoError(std::string_view action, const std::string& path, int code)
    : Error(fmt::format("cannot {} {}: {}", action, path, std::generic_category().message(code))),
      code_(code) {}

void WritableFile::append_from(const ReadableFile& source, std::uint64_t offset, std::uint64_t length) {
  constexpr std::uint64_t kPiece = 1 << 20;
  std::string buffer(std::min(length, kPiece), '\0');
  while (length > 0) {
    const std::size_t got = source.read_at(offset, std::span(buffer).first(std::min(length, kPiece)));
    if (got == 0) throw Error("an input file became shorter while it was being copied");
    append({buffer.data(), got});
    offset += got;
    length -= got;
  }
}

bool is_file(FileSystem& fs, const std::string& path) {
  const auto info = fs.info(path);
  return info && info->kind == FileKind::file;
}

bool is_folder(FileSystem& fs, const std::string& path) {
  const auto info = fs.info(path);
  return info && info->kind == FileKind::folder;
}

std::string read_file(FileSystem& fs, const std::string& path, std::uint64_t limit) {
  const auto file = fs.open(path);
  if (file->size() > limit) {
    throw Error(fmt::format("{} has {} bytes, and the limit for this kind of file is {} MiB", path,
                            file->size(), limit >> 20));
  }
  return read_range(*file, 0, file->size());
}

std::string read_range(const ReadableFile& file, std::uint64_t offset, std::uint64_t count) {
  std::string bytes(offset < file.size() ? std::min(count, file.size() - offset) : 0, '\0');
  bytes.resize(file.read_at(offset, bytes));
  return bytes;
}

std::vector<std::string> expand_glob(FileSystem& fs, const std::string& pattern) {
  const std::string_view root = path::url_root(pattern);
  std::vector<std::string> found{pattern.starts_with('/') ? "/" : "."};
  if (!root.empty()) found[0] = root;
  for (const std::string_view piece : split(std::string_view(pattern).substr(root.size()), '/')) {
    if (piece.empty()) continue;
    const std::string part(piece);
    std::vector<std::string> next;
    for (const std::string& folder : found) {
      // A folder that is really called "run[1]" means itself.
      if (std::string literal = path::join(folder, part); fs.info(literal)) {
        next.push_back(std::move(literal));
      } else if (is_glob(part) && is_folder(fs, folder)) {
        for (const FolderEntry& entry : fs.list(folder)) {
          if (::fnmatch(part.c_str(), entry.name.c_str(), FNM_PERIOD) == 0) {
            next.push_back(path::join(folder, entry.name));
          }
        }
      }
    }
    found = std::move(next);
  }
  return found;
}

}  // namespace dsvalidate
