#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fs/file_system.h"

/// Files at fsspec URLs. A URL here is a public name: see base/url.h.
namespace dsvalidate {

class RemoteStore;

/// While one lives, local_file_system() can read its bucket or host. All other URLs are absent, so a path in
/// a dataset leads nowhere that the user did not name.
///
/// - FileInfo::modified_ns is a hash of the object's version, or 0 where the store tells none.
/// - A folder that cannot be listed is an IoError with EACCES. A failure of the network is a plain Error.
/// - Python starts at the first request: $DSVALIDATE_PYTHON, else the python3 beside this program, else
///   that on the PATH. It gives fsspec the JSON object in $DSVALIDATE_STORAGE_OPTIONS.
using UrlMount = std::shared_ptr<RemoteStore>;

/// For a path that the user named. Null for one that is no URL, and for one that `fs` has a stand-in for.
UrlMount mount_url(FileSystem& fs, const std::string& path);

/// On what a run could not see in a mounted store. Empty for nothing.
std::string remark_on(const UrlMount& mount);

/// Whether listing it is refused, so that what it holds can only be asked for by name.
bool is_unlistable(FileSystem& fs, const std::string& folder);

/// Those of `paths` that are files, in their order. It asks for many at once.
std::vector<std::string> files_among(FileSystem& fs, std::vector<std::string> paths);

/// `disk` with the mounted stores in it. Only for local_file_system().
std::unique_ptr<FileSystem> with_mounted_urls(FileSystem& disk);

}  // namespace dsvalidate
