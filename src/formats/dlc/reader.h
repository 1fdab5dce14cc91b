#pragma once

#include <memory>

#include "formats/format.h"

namespace dsvalidate::dlc {

/// Gives a batch for each CSV with its .h5: notices about the files, then a sample a frame.
std::unique_ptr<Reader> open_reader(const Dataset& dataset, const ReadContext& context);

}  // namespace dsvalidate::dlc
