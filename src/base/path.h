#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dsvalidate::path {

/// The "s3://" of a URL, which stands where a path has its first slash. Empty for any other path.
inline std::string_view url_root(std::string_view path) {
  const std::size_t end = path.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+");
  // One letter is a Windows drive.
  const bool is_url = end != std::string_view::npos && end > 1 && path.substr(end).starts_with("://");
  return path.substr(0, is_url ? end + 3 : 0);
}

inline bool is_url(std::string_view path) { return !url_root(path).empty(); }

/// The "s3://bucket" of a URL. No path leads out of it, as another bucket holds someone else's data.
inline std::string_view url_top(std::string_view path) {
  return path.substr(0, is_url(path) ? path.find('/', url_root(path).size()) : 0);
}

/// Whether it means the same from every folder.
inline bool is_absolute(std::string_view path) { return path.starts_with('/') || is_url(path); }

// Paths as text. Nothing here touches the disk.

/// `name` under `folder`. An absolute `name`, or a folder of "" or ".", gives `name` itself.
std::string join(std::string_view folder, std::string_view name);
/// The folder that holds `path`: "." for a bare name, ".." for ".".
std::string parent(std::string_view path);
std::string_view name(std::string_view path);
/// The name without its last extension.
std::string_view stem(std::string_view path);
/// The last extension, in lower case and with its dot; or nothing.
std::string extension(std::string_view path);
/// Without "." parts, "x/.." pairs and doubled or trailing slashes. Never empty.
std::string normal(std::string_view path);
/// With every backslash made a slash, for a path written on Windows.
std::string forward_slashes(std::string_view path);
/// `path` as seen from `folder`. Both are absolute, or both relative.
std::string relative(std::string_view path, std::string_view folder);
/// Whether `path` is `folder` or lies under it.
bool within(std::string_view path, std::string_view folder);
/// Every normal path that `path` is within(): itself, then the folders above it.
std::vector<std::string> lineage(std::string_view path);

/// Whether a path starts at the top of a Windows drive, as C:\data and c:/data do.
bool has_drive(std::string_view written);

/// Where WSL finds a path written on Windows: backslashes are slashes, and C:\ is /mnt/c/.
std::string under_wsl(std::string_view written);

}  // namespace dsvalidate::path

namespace dsvalidate {

/// Whether `text` holds `*`, `?` or `[`.
bool is_glob(std::string_view text);

/// Shell-style matching, in which `*` also crosses a slash.
bool glob_matches(const std::string& pattern, const std::string& text);

}  // namespace dsvalidate
