#pragma once

#include <memory>

#include "formats/format.h"

namespace dsvalidate::tfrecord {

/// The arguments outlive the rewriter.
std::unique_ptr<Rewriter> open_rewriter(FileSystem& fs, const Dataset& dataset, Output& output);

}  // namespace dsvalidate::tfrecord
