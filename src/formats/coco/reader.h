#pragma once

#include <memory>

#include "formats/format.h"

namespace dsvalidate::coco {

/// Reads the whole file into compact rows, and fills in `dataset.classes`. Samples then come in this order:
/// notices, damage, images, orphans.
std::unique_ptr<Reader> open_reader(Dataset& dataset, const ReadContext& context);

}  // namespace dsvalidate::coco
