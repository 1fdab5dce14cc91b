#pragma once

#include "cli/dataset_flags.h"

namespace dsvalidate::cli {

/// `lint --each-batch`, which the Python package's watch() talks to. Standard input has batches in the format
/// `samples`, each ended by an empty line. Each is answered at once with a line: "pass" or "fail", and after
/// a space the JSON report, if the batch fails or has a rule or a remark that no earlier one had.
void answer_batches(Options options, const DatasetFlags& flags);

}  // namespace dsvalidate::cli
