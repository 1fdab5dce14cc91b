#pragma once

#include <memory>

#include "formats/box_csv/index.h"
#include "formats/format.h"

namespace dsvalidate::box_csv {

/// Gives a notice about the file if it needs one, then its images and its damaged rows, in the order of their
/// first rows.
std::unique_ptr<Reader> open_table(Dataset& dataset, const ReadContext& context, const Cuts& cuts = {});

}  // namespace dsvalidate::box_csv
