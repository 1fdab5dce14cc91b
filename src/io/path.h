#pragma once

#include <string>
#include <string_view>

/// Paths as text. Nothing here touches the disk.
namespace dsvalidate::path {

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

}  // namespace dsvalidate::path
