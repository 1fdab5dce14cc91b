#pragma once

#include <string>
#include <vector>

#include "report/reporter.h"

/// What the reports for CI services share.
namespace dsvalidate {

/// Printable, and cut: a name in a dataset can be of any length, and the services limit a report's size.
std::string clipped(std::string_view text);

/// Drains a capped set of examples into the order in which to spend a service's few places: by severity,
/// causes before symptoms, and one of each rule before a second of any.
std::vector<Finding> worst_first(Examples& examples);

/// A finding in full, as printable lines: its place, the message, the effect and the fix.
std::string finding_lines(const Finding& finding, const Summary& summary, const ReportOptions& options);

/// What was checked and what was passed over, as printable sentences.
std::vector<std::string> scope_lines(const Summary& summary);

std::uint64_t total_findings(const Summary& summary);

/// Whether a finding of this severity fails the run.
bool fails_run(Severity severity, const ReportOptions& options);

}  // namespace dsvalidate
