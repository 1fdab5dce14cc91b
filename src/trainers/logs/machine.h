#pragma once

#include "trainers/logs/scan.h"

namespace dsvalidate::logs {

/// Whether the GPU is of a generation (compute capability 8.0 or later) that builds for CUDA 10 and earlier
/// do not know. Each member points into the LogFacts, and is null when nothing shows it.
struct Machine {
  const Fact* new_gpu = nullptr;
  const Fact* old_gpu = nullptr;
  const Fact* old_build = nullptr;
  const Fact* new_build = nullptr;
};

Machine machine_of(const LogFacts& log);

}  // namespace dsvalidate::logs
