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

}  // namespace dsvalidate::path
