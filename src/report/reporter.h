#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dsvalidate/lint.h"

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

}  // namespace dsvalidate
