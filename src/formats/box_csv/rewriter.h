#pragma once

#include <memory>

#include "formats/box_csv/table.h"
#include "formats/format.h"

namespace dsvalidate::box_csv {

/// All the arguments outlive the rewriter.
std::unique_ptr<Rewriter> make_rewriter(const Table& table, const Dataset& dataset, FileSystem& fs,
                                        Output& output);

}  // namespace dsvalidate::box_csv
