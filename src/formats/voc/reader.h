#pragma once

#include <memory>

#include "formats/format.h"

namespace dsvalidate::voc {

/// In a folder dataset, the files that end in .txt are its ImageSets lists.
std::unique_ptr<Reader> open_reader(const Dataset& dataset, FileSystem& fs);

}  // namespace dsvalidate::voc
