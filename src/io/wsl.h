#pragma once

#include <string>
#include <string_view>

namespace dsvalidate::path {

/// Whether a path starts at the top of a Windows drive, as C:\data and c:/data do.
bool has_drive(std::string_view written);

/// Where WSL finds a path written on Windows: backslashes are slashes, and C:\ is /mnt/c/.
std::string under_wsl(std::string_view written);

}  // namespace dsvalidate::path
