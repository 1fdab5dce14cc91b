#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dsvalidate/finding.h"
#include "dsvalidate/fix.h"
#include "dsvalidate/lint.h"
#include "fs/spool.h"

namespace dsvalidate {

/// Takes a report's bytes, piece by piece.
using Writer = std::function<void(std::string_view)>;

struct ReportOptions {
  /// Shown for each rule; 0 is all. Empty takes the format's own default.
  std::optional<std::uint64_t> max_findings;
  bool colour = false;
  /// For suggested commands: the paths as the user gave them, and the flags that a fix needs to see the same.
  std::vector<std::string> paths;
  std::vector<std::string> shared_flags;
  bool on_cluster = false;
  /// The least severity that fails the run. Empty when none does.
  std::optional<Severity> fail_on = Severity::error;
  /// A file's path as a CI service wants it: from the root of the repository.
  std::function<std::string(const std::string&)> locate = [](const std::string& file) { return file; };
};

inline std::uint64_t total_findings(const Summary& summary) {
  return summary.errors + summary.warnings + summary.notes;
}

/// One output format of `lint`.
class Reporter {
 public:
  virtual ~Reporter() = default;
  virtual void add(const Finding& finding) = 0;
  /// Writes the whole report. Nothing is written before, so a run that fails leaves no half of one.
  virtual void finish(const Summary& summary, const Writer& write) = 0;
};

std::unique_ptr<Reporter> text_reporter(const ReportOptions& options);
std::unique_ptr<Reporter> json_reporter(const ReportOptions& options);
std::unique_ptr<Reporter> sarif_reporter(const ReportOptions& options);
std::unique_ptr<Reporter> junit_reporter(const ReportOptions& options);
/// Workflow commands for GitHub Actions. `job_summary` is given a page of Markdown, in one piece.
std::unique_ptr<Reporter> github_reporter(const ReportOptions& options, Writer job_summary);

/// One output format of `fix`.
class FixReporter {
 public:
  virtual ~FixReporter() = default;
  virtual void add(const Change& change) = 0;
  /// A finding that remains in the output.
  virtual void add(const Finding& finding) = 0;
  virtual void finish(const FixResult& result, const Writer& write) = 0;
};

/// With `diff`, it shows every change's old and new values.
std::unique_ptr<FixReporter> fix_text_reporter(const ReportOptions& options, const FixOptions& request,
                                               bool diff);
std::unique_ptr<FixReporter> fix_json_reporter(const ReportOptions& options, const FixOptions& request);

/// The findings that a report will show: of each rule the most severe, and among those the first. Memory
/// stays flat with or without a cap.
class Examples {
 public:
  /// 0 keeps all.
  explicit Examples(std::uint64_t per_rule) : per_rule_(per_rule) {}

  void add(const Finding& finding);
  /// Gives them up, in the order they came.
  void drain(const std::function<void(const Finding&)>& take);
  /// Gives up a capped set in the order in which to spend a CI service's few places: by severity, causes
  /// before symptoms, and one of each rule before a second of any.
  std::vector<Finding> worst_first();

 private:
  using Rank = std::pair<int, std::uint64_t>;  // Less is better: severity negated, then arrival.

  std::uint64_t per_rule_;
  std::uint64_t arrived_ = 0;
  std::map<std::string, std::map<Rank, Finding>> kept_;
  Spool all_;
  std::string packed_;
};

}  // namespace dsvalidate
