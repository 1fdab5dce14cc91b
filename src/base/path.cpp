#include "base/path.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/text.h"

namespace dsvalidate::path {
namespace {

std::string_view without_trailing_slashes(std::string_view path) {
  if (!path.ends_with('/')) return path;
  const std::size_t root = std::max<std::size_t>(1, url_root(path).size());
  while (path.size() > root && path.back() == '/') path.remove_suffix(1);
  return path;
}

std::string_view stem_of_name(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  return dot == 0 || name == ".." ? name : name.substr(0, dot);
}

}  // namespace

std::string join(std::string_view folder, std::string_view name) {
  if (folder.empty() || folder == "." || name.starts_with('/')) return std::string(name);
  std::string result;
  result.reserve(folder.size() + 1 + name.size());
  result = folder;
  if (result.back() != '/') result += '/';
  result += name;
  return result;
}

std::string parent(std::string_view path) {
  path = without_trailing_slashes(path);
  if (is_url(path) && path == url_top(path)) return std::string(path);
  if (name(path) == "." || name(path) == "..") return normal(join(path, ".."));
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(without_trailing_slashes(path.substr(0, slash + 1)));
}

std::string_view name(std::string_view path) {
  path = without_trailing_slashes(path);
  // A bare name is the usual case, and find() is much the quicker way to tell.
  return path.find('/') == std::string_view::npos ? path : path.substr(path.rfind('/') + 1);
}

std::string_view stem(std::string_view path) { return stem_of_name(name(path)); }

std::string extension(std::string_view path) {
  const std::string_view whole = name(path);
  return to_lower(whole.substr(stem_of_name(whole).size()));
}

std::string normal(std::string_view path) {
  if (const std::string_view top = url_top(path); !top.empty()) {
    const std::string rest = normal("/" + std::string(path.substr(top.size())));
    return std::string(top) + (rest == "/" ? "" : rest);
  }
  const std::string result = std::filesystem::path(path).lexically_normal();
  return result.empty() ? "." : std::string(without_trailing_slashes(result));
}

std::string forward_slashes(std::string_view path) {
  std::string result(path);
  std::ranges::replace(result, '\\', '/');
  return result;
}

std::string relative(std::string_view path, std::string_view folder) {
  if (url_top(path) != url_top(folder)) return {};
  return std::filesystem::path(normal(path)).lexically_relative(normal(folder));
}

bool within(std::string_view path, std::string_view folder) {
  const std::string rest = relative(path, folder);
  return !rest.empty() && rest != ".." && !rest.starts_with("../");
}

std::vector<std::string> lineage(std::string_view path) {
  std::vector<std::string> places{normal(path)};
  while (places.back() != "." && name(places.back()) != ".." && parent(places.back()) != places.back())
    places.push_back(parent(places.back()));
  return places;
}

bool has_drive(std::string_view written) {
  return written.size() >= 2 && ascii::is_letter(written[0]) && written[1] == ':' &&
         (written.size() == 2 || written[2] == '/' || written[2] == '\\');
}

std::string under_wsl(std::string_view written) {
  if (!has_drive(written)) return forward_slashes(written);
  return "/mnt/" + to_lower(written.substr(0, 1)) + forward_slashes(written.substr(2));
}

}  // namespace dsvalidate::path

namespace dsvalidate {

bool is_glob(std::string_view text) { return text.find_first_of("*?[") != std::string_view::npos; }

bool glob_matches(const std::string& pattern, const std::string& text) {
  return ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

}  // namespace dsvalidate
