#pragma once

#include <memory>
#include <vector>

#include "formats/dlc/label_pair.h"
#include "formats/format.h"

namespace dsvalidate::dlc {

/// Makes each edit in the copy that was read, and in its twin wherever the two agreed beforehand. Only
/// SyncCopies overwrites what they disagree on. The arguments outlive the rewriter.
std::unique_ptr<Rewriter> make_rewriter(const Dataset& dataset, const ReadContext& context,
                                        const std::vector<PairFiles>& pairs, Output& output);

}  // namespace dsvalidate::dlc
