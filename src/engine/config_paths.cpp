#include "engine/config_paths.h"

#include <algorithm>

#include "formats/tfrecord/format.h"
#include "io/glob.h"
#include "io/path.h"
#include "io/wsl.h"

namespace dsvalidate {
namespace {

/// The usual workspace has its config in models/NAME/ or exported-models/NAME/.
constexpr int kFoldersUp = 3;

ResolvedPath try_pattern(FileSystem& fs, const std::string& pattern) {
  ResolvedPath found{.files = expand_glob(fs, pattern)};
  std::erase_if(found.files, [&](const std::string& file) { return !is_file(fs, file); });
  if (found.files.empty()) found.shards = tfrecord_shard_spec(fs, pattern);
  if (found.shards && found.shards->files.empty()) found.shards.reset();
  if (!found.files.empty() || found.shards) found.pattern = pattern;
  return found;
}

ResolvedPath try_near(FileSystem& fs, const std::string& config, const std::string& relative) {
  std::string folder = path::parent(config);
  for (int up = 0; up <= kFoldersUp; ++up, folder = path::parent(folder)) {
    ResolvedPath found = try_pattern(fs, path::normal(path::join(folder, relative)));
    if (!found.pattern.empty()) return found;
  }
  return {};
}

}  // namespace

bool is_placeholder(const std::string& written) {
  return written.find("PATH_TO_BE_CONFIGURED") != std::string::npos;
}

ResolvedPath resolve_config_path(FileSystem& fs, const std::string& config, const std::string& written) {
  const std::string text = path::under_wsl(written);
  if (text.empty()) return {};
  ResolvedPath found = try_pattern(fs, text);
  if (found.pattern.empty() && !text.starts_with('/')) found = try_near(fs, config, text);
  // A workspace that was moved or downloaded keeps the old start of its paths. A relative path has no such
  // start.
  const bool moved = text.starts_with('/') || is_placeholder(text) || text.find("://") != std::string::npos;
  for (std::size_t slash = text.find('/', 1); moved && found.pattern.empty() && slash != std::string::npos;
       slash = text.find('/', slash + 1)) {
    const std::string rest = text.substr(slash + 1);
    if (!rest.empty() && !rest.starts_with('/')) found = try_near(fs, config, rest);
    found.stand_in = !found.pattern.empty();
  }
  return found;
}

}  // namespace dsvalidate
