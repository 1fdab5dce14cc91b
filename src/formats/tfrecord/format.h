#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/format.h"
#include "model/dataset.h"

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

namespace dsvalidate::tfrecord {

inline constexpr Storage kStorage{
    .format = "tfrecord",
    .unit = Unit::fraction,
    .tolerance = 1e-6,
    .float32 = true,
    .records = true,
    .embeds_images = true,
    .unlabelled = Storage::Unlabelled::by_flag_or_nan,
    .editable = {
        .size = true, .class_ids = true, .clears_points = true, .class_names = Editable::Names::any}};

/// The parts of a file name such as train-00003-of-00010.tfrecord.
struct ShardName {
  std::string_view prefix;  ///< "train-"
  std::string_view digits;  ///< "00003"
  std::string_view ending;  ///< "-of-00010.tfrecord"
  std::string_view suffix;  ///< ".tfrecord"
  std::uint32_t index = 0;
  std::uint32_t count = 0;

  /// "train"
  std::string_view stem() const { return prefix.substr(0, prefix.find_last_not_of("-_.") + 1); }
};

/// Looks at the path's last part only.
std::optional<ShardName> parse_shard_name(std::string_view path);

/// Gathers the shards of each set, and puts every other file in a group of its own. Groups keep the order of
/// their first files.
std::vector<std::vector<std::string>> group_shards(std::vector<std::string> paths);

/// The dataset of one set's shards.
Dataset shard_set(std::vector<std::string> shards);

/// The notice with which the reading of an incomplete set starts.
Sample missing_shards(const Dataset& dataset);

/// Whether a file with these first bytes starts with a record, compressed or not.
bool starts_with_record(std::string_view head);

/// Whether it is named as record files are, whatever its shard number and compression.
bool has_record_name(std::string_view path);

/// As Format::search.
std::vector<Dataset> find_records(FileSystem& fs, Folder& folder);

}  // namespace dsvalidate::tfrecord
