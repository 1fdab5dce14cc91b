#pragma once

#include <memory>
#include <string>

#include "formats/box_csv/index.h"
#include "formats/format.h"

namespace dsvalidate::box_csv {

/// The mend that gives every row of an image another file name.
Mend renaming(const Table& table, const Sample& sample, const std::string& name);

/// All but `cuts` outlive it.
std::unique_ptr<Rewriter> table_rewriter(const Source& source, const Index& index, const Dataset& dataset,
                                         Output& output, const Cuts& cuts);

}  // namespace dsvalidate::box_csv
