#pragma once

#include <string>

#include "dsvalidate/options.h"
#include "io/file_system.h"
#include "trainers/coverage.h"

namespace dsvalidate {

struct AnchorRequest {
  bool per_box = false;
  std::string write_config;  ///< Where the user's config goes, with the proposal in it. Empty writes none.
  bool force = false;        ///< That file may exist.
};

/// Holds the datasets' boxes against their model's anchors, and searches for better ones. With no model
/// named, it takes the default's. A model without anchors, or no box to measure, is an Error.
AnchorCoverage measure_anchors(FileSystem& fs, const Options& options, const AnchorRequest& request);

}  // namespace dsvalidate
