#pragma once

#include <memory>
#include <string>

#include "fs/file_system.h"

namespace dsvalidate {

class ZipArchive;

/// While one lives, local_file_system() takes its archive for a folder that cannot be written to: x.zip/a.txt
/// is a file. The folder around the archive still lists a file, which opens as the archive's own bytes.
using ZipMount = std::shared_ptr<const ZipArchive>;

/// Mounts the .zip that `path` names or leads into. Null when there is none.
ZipMount mount_zip(FileSystem& fs, const std::string& path);

/// The start of `path` that names a mounted archive, if the path stays inside that. Else empty.
std::string zip_holding(const std::string& path);

/// `disk` with the mounted archives in it. Only for local_file_system().
std::unique_ptr<FileSystem> with_mounted_zips(FileSystem& disk);

}  // namespace dsvalidate
