#pragma once

#include <string_view>
#include <vector>

#include "formats/format.h"

namespace dsvalidate::tfrecord {

/// Whether a file with these first bytes starts with a record, compressed or not.
bool starts_with_record(std::string_view head);

/// Whether it is named as record files are, whatever its shard number and compression.
bool has_record_name(std::string_view path);

/// As Format::search, but the datasets have no traits yet.
std::vector<Dataset> find_records(FileSystem& fs, Folder& folder);

}  // namespace dsvalidate::tfrecord
