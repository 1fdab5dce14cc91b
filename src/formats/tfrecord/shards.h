#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/dataset.h"

namespace dsvalidate::tfrecord {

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

/// The dataset of one set's shards, without its traits.
Dataset shard_set(std::vector<std::string> shards);

}  // namespace dsvalidate::tfrecord
