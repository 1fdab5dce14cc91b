#pragma once

#include <functional>
#include <string>

#include "io/file_system.h"

namespace dsvalidate {

/// Throws if `path` is plainly no place for a file, so that a long run can fail before it starts.
void check_writable(FileSystem& fs, const std::string& path);

/// Writes one file piece by piece. It appears whole or not at all, and replaces any that is there.
void write_streamed(FileSystem& fs, const std::string& path, const std::function<void(WritableFile&)>& fill);

/// The same for bytes that are all at hand.
void write_atomically(FileSystem& fs, const std::string& path, std::string_view bytes);

}  // namespace dsvalidate
