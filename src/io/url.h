#pragma once

#include <string_view>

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

}  // namespace dsvalidate::path
