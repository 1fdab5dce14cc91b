#pragma once

#include "engine/fix_tally.h"
#include "engine/scan.h"

namespace dsvalidate {

/// Reads one dataset and writes the files that the plan changes. `output` is null in a dry run.
FixCounts fix_dataset(Job& job, Environment& environment, const FixPlan& plan, Output* output,
                      const ChangeSink& changed);

}  // namespace dsvalidate
