// What the build puts into the binary: its version, and the data files.
#include "base/embedded.h"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "dsvalidate/version.h"

namespace dsvalidate {

std::string_view version() { return DSVALIDATE_VERSION; }

std::string_view embedded_file(std::string_view path) {
  const auto files = embedded_files();
  const auto found = std::ranges::find(files, path, &EmbeddedFile::path);
  if (found == files.end()) throw std::logic_error(std::string(path) + " is not compiled in");
  return found->content;
}

std::vector<EmbeddedFile> embedded_in(std::string_view folder, std::string_view extension) {
  std::vector<EmbeddedFile> found;
  for (auto [name, content] : embedded_files()) {
    if (!name.starts_with(folder) || !name.ends_with(extension)) continue;
    name.remove_prefix(folder.size());
    name.remove_suffix(extension.size());
    if (name.find('/') == std::string_view::npos) found.push_back({name, content});
  }
  std::ranges::sort(found, {}, &EmbeddedFile::path);
  return found;
}

}  // namespace dsvalidate
