#include <fmt/core.h>

#include "io/file_tools.h"
#include "io/path.h"
#include "io/transaction.h"

namespace dsvalidate {

void write_atomically(FileSystem& fs, const std::string& path, std::string_view bytes) {
  const auto info = fs.info(path);
  if (info && info->kind != FileKind::file)
    throw Error(fmt::format("cannot write {}: it is not a file", path));
  const std::string target = info ? fs.real_path(path) : path;
  const std::string folder = path::parent(target);
  const std::string staged = path::join(folder, ".dsvalidate-" + unique_token());
  try {
    write_new_file(fs, staged, bytes, permissions_like(fs, target));
    fs.sync(staged);
    fs.rename(staged, target);
    fs.sync(folder);
  } catch (const IoError& error) {
    try {
      fs.remove(staged);
    } catch (const IoError&) {
      // Ignored: it may never have been made, and the first failure is the one to report.
    }
    throw IoError("write", path, error.code());
  }
}

}  // namespace dsvalidate
