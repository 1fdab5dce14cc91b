#include "io/glob.h"

#include <fnmatch.h>

#include <utility>

#include "io/path.h"
#include "io/url.h"
#include "model/text.h"

namespace dsvalidate {

bool is_glob(std::string_view text) { return text.find_first_of("*?[") != std::string_view::npos; }

bool glob_matches(const std::string& pattern, const std::string& text) {
  return ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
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
