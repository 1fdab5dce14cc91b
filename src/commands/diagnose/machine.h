#pragma once

#include <string>

#include "commands/diagnose/scan.h"

namespace dsvalidate::logs {

/// The GPU, held against the framework's build. Each Fact points into the LogFacts, and is null when nothing
/// shows it.
struct Machine {
  const Fact* new_gpu = nullptr;  ///< One that builds for CUDA 10 and earlier do not know.
  const Fact* old_gpu = nullptr;
  const Fact* old_build = nullptr;  ///< Too old for `new_gpu`; without one, for CUDA 10 or earlier.
  const Fact* new_build = nullptr;
  std::string advice;  ///< Which build this GPU needs. Where none is named, which GPU needs which.
};

Machine machine_of(const LogFacts& log);

}  // namespace dsvalidate::logs
