#pragma once

#include "dsvalidate/fix.h"
#include "fix/outcome.h"
#include "fs/file_system.h"
#include "lint/scan.h"

namespace dsvalidate {

/// Reads one dataset and writes the files that the plan changes. `output` is null in a dry run.
FixCounts fix_dataset(Job& job, Environment& environment, const FixPlan& plan, Output* output,
                      const ChangeSink& changed);

/// fix(), on a file system of the caller's choice.
FixResult fix(FileSystem& fs, const FixOptions& options, const ChangeSink& changed = {},
              const FindingSink& remains = {});

}  // namespace dsvalidate
