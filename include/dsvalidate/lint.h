#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dsvalidate/error.h"
#include "dsvalidate/finding.h"
#include "dsvalidate/options.h"

namespace dsvalidate {

/// What a trainer's loader yields of one split, before augmentation.
struct Load {
  std::string split;
  std::uint64_t images = 0;
  std::uint64_t objects = 0;
  std::uint64_t backgrounds = 0;    ///< Those of `images` that come with no object.
  std::uint64_t listed_images = 0;  ///< What the split holds, loaded or not.
  std::uint64_t listed_objects = 0;
};

/// What was read of one dataset, and what it was held against.
struct DatasetSummary {
  std::string path;
  std::string format;  ///< As Options::input_format names it: "coco", "voc" and so on.
  std::string split;
  std::uint64_t images = 0;
  std::uint64_t objects = 0;
  std::uint64_t keypoints = 0;       ///< Labelled points.
  std::uint64_t images_checked = 0;  ///< Those whose own bytes were looked at.
  std::string model;                 ///< Empty when it was held against none.
  bool model_assumed = false;        ///< None was named, so only this one's anchors were used.
  std::string label_map;
  std::vector<Load> loads;  ///< Empty unless the trainer is known, and reads this format itself.
};

/// What a baseline did in a run.
struct BaselineSummary {
  std::string file;
  bool written = false;
  std::uint64_t hidden = 0;   ///< Findings that it holds. They are in no other total.
  std::uint64_t stale = 0;    ///< Findings that it holds and that did not occur, of the rules that ran.
  std::uint64_t refused = 0;  ///< Findings that were reported only because they break training.
};

/// Exact totals of a run.
struct Summary {
  std::vector<DatasetSummary> datasets;
  std::uint64_t errors = 0;
  std::uint64_t warnings = 0;
  std::uint64_t notes = 0;
  std::map<std::string, std::uint64_t> by_rule;  ///< Without zeros.
  std::map<std::string, std::uint64_t> by_fix;   ///< By Finding::fix, where there is one.
  /// Sentences on what was passed over, assumed or not checked.
  std::vector<std::string> remarks;
  std::string config;  ///< Options::config.
  std::optional<BaselineSummary> baseline;
  std::map<std::string, std::uint64_t> errors_by_fix;   ///< As `by_fix`, of errors alone.
  std::map<std::string, std::uint64_t> errors_by_hand;  ///< By rule: those that no flag clears.
  std::map<std::string, std::uint64_t> warnings_by_fix;

  /// Whether any finding is at least this severe.
  bool reaches(Severity severity) const {
    return errors > 0 || (severity <= Severity::warning && warnings > 0) ||
           (severity == Severity::note && notes > 0);
  }
};

/// Takes each finding in turn, on the thread that called lint(). A dataset's whole-dataset causes come first,
/// then its findings in file order; those that span datasets come last.
using FindingSink = std::function<void(const Finding&)>;

/// Checks datasets. Memory does not grow with the number of findings. Throws Error when the job cannot be
/// done.
Summary lint(const Options& options, const FindingSink& sink);

struct Report {
  Summary summary;
  std::vector<Finding> findings;
};

/// The same, with the findings collected.
Report lint(const Options& options);

}  // namespace dsvalidate
