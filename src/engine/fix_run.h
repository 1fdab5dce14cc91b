#pragma once

#include "dsvalidate/fix.h"
#include "io/file_system.h"

namespace dsvalidate {

/// fix(), on a file system of the caller's choice.
FixResult fix(FileSystem& fs, const FixOptions& options, const ChangeSink& changed = {},
              const FindingSink& remains = {});

}  // namespace dsvalidate
