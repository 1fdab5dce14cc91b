#pragma once

#include <string>

#include "cli/dataset_flags.h"
#include "shards/lint_source.h"

namespace dsvalidate::cli {

struct Rendering;

/// What `lint` and `merge` share: the report's format and place, and the writing of a baseline.
class LintReport {
 public:
  explicit LintReport(DatasetFlags& flags) : flags_(flags) {}

  Arguments arguments();
  /// Whether any of those was given.
  bool is_asked_for() const { return !write_baseline_.empty() || !format_.empty() || !output_.empty(); }
  const std::string& output() const { return output_; }
  /// DatasetFlags::options(), with what is set here.
  Options options();

  /// Lints and reports. Returns the exit status.
  int run(shards::LintSource& source, const ReportOptions& report);

 private:
  Rendering start(ReportOptions report, const shards::LintSource& source) const;
  Summary check(shards::LintSource& source, const Rendering& rendering, Reporter* also);
  Summary report_to_stdout(shards::LintSource& source, const ReportOptions& report);
  Summary report_to_file(shards::LintSource& source, const ReportOptions& report);

  DatasetFlags& flags_;
  std::string write_baseline_;
  bool baseline_all_ = false;
  std::string format_;
  std::string output_;
};

}  // namespace dsvalidate::cli
