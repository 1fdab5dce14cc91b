#pragma once

#include <span>
#include <vector>

#include "dsvalidate/lint.h"
#include "engine/workload.h"
#include "model/illustration.h"

namespace dsvalidate {

/// Draws a few findings of a lint, by reading their datasets once more; of record files, only those cited.
/// There is one result for each. It is empty where the finding is not about one sample, or its file is not on
/// this machine. A whole-dataset cause among them lets its dataset's boxes be shown after --normalize.
std::vector<Illustration> illustrate(Workload workload, Options options, std::span<const Finding> findings);

}  // namespace dsvalidate
