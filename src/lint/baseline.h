#pragma once

#include <memory>

#include "dsvalidate/lint.h"
#include "fs/file_system.h"
#include "lint/findings.h"

namespace dsvalidate {

/// The findings that a team has accepted.
class Baseline {
 public:
  virtual ~Baseline() = default;
  /// Called once for each finding of a run. Whether it is accepted, and so not reported.
  virtual bool hides(const Finding& finding) = 0;
  /// Adds its counts and remarks. A new baseline is written now.
  virtual void finish(Summary& summary) = 0;
};

/// The one that the options read or write. Null when they name none.
std::unique_ptr<Baseline> open_baseline(FileSystem& fs, const Options& options, const RuleSettings& settings);

}  // namespace dsvalidate
