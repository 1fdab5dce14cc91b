#include "io/streamed_file.h"

#include <fmt/core.h>

#include "io/file_tools.h"
#include "io/path.h"

namespace dsvalidate {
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
