#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/format.h"

namespace dsvalidate {

/// TFRecord files of tf.Example. from_file() takes "-" for standard input, which can be read once.
const Format& tfrecord_format();

/// The shard set that `name@N` or `name@N.suffix` stands for. Empty if `spec` has another form, or if none of
/// its shards exists.
std::optional<Dataset> tfrecord_shard_spec(FileSystem& fs, const std::string& spec);

/// The datasets of record files that were named together. Several shards of one set become one dataset; any
/// other file, and a shard on its own, is a dataset by itself.
std::vector<Dataset> group_record_files(FileSystem& fs, std::vector<std::string> files);

}  // namespace dsvalidate
