#pragma once

#include "dsvalidate/fix.h"
#include "parts/cluster.h"

namespace dsvalidate::parts {

/// fix(), with a task for each record file. One round tries the repairs and gives the plan; a second rewrites
/// the files that need it. Nothing appears before the whole output has been checked.
FixResult fix_on(Cluster& cluster, FixOptions options, const ChangeSink& changed, const FindingSink& remains);

}  // namespace dsvalidate::parts
