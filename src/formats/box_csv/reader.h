#pragma once

#include <memory>
#include <string>

#include "formats/box_csv/index.h"
#include "formats/format.h"

/// The passes that follow the index: one makes samples of the rows, and one writes their fixes.
namespace dsvalidate::box_csv {

/// Gives a notice about the file if it needs one, then its images and its damaged rows, in the order of their
/// first rows.
std::unique_ptr<Reader> open_table(Dataset& dataset, const ReadContext& context, const Cuts& cuts = {});

/// The mend that gives every row of an image another file name.
Mend renaming(const Table& table, const Sample& sample, const std::string& name);

/// All but `cuts` outlive it.
std::unique_ptr<Rewriter> table_rewriter(const Source& source, const Index& index, const Dataset& dataset,
                                         Output& output, const Cuts& cuts);

}  // namespace dsvalidate::box_csv
