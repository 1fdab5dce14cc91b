#pragma once

#include <memory>

#include "formats/format.h"

namespace dsvalidate::tfrecord {

/// Both arguments outlive the reader.
std::unique_ptr<Reader> open_reader(FileSystem& fs, const Dataset& dataset);

/// The notice with which the reading of an incomplete set starts.
Sample missing_shards(const Dataset& dataset);

}  // namespace dsvalidate::tfrecord
