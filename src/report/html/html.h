#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "dsvalidate/finding.h"
#include "dsvalidate/lint.h"
#include "model/finding.h"
#include "model/statistics.h"
#include "report/reporter.h"

namespace dsvalidate {

/// What the page shows besides findings. Each is called once, by Reporter::finish().
struct HtmlSources {
  std::function<Statistics()> statistics;
  /// One result for each finding.
  std::function<std::vector<Illustration>(std::span<const Finding>)> illustrate;
};

/// One self-contained page. Unless ReportOptions::max_findings is set, it stays under 10 MB.
std::unique_ptr<Reporter> html_reporter(const ReportOptions& options, HtmlSources sources);

}  // namespace dsvalidate

namespace dsvalidate::html {

/// Findings by Severity.
using SeverityCounts = std::array<std::uint64_t, 3>;

struct ShownFinding {
  Finding finding;
  Illustration pictures;
};

/// What the page says of one rule.
struct RuleGroup {
  std::string rule;
  SeverityCounts counts{};
  /// By subject_of(). Exact, but a run with thousands of subjects has only the first ones here.
  std::map<std::string, SeverityCounts> by_subject;
  std::vector<ShownFinding> examples;  ///< The worst first. Never empty.
};

/// What the class filter files a finding under: its class, or else its body part.
const std::string& subject_of(const Finding& finding);

/// Dataset text as the page shows it: printable, and cut when it is far too long to read.
std::string shown_text(std::string_view text, std::size_t bytes = 200);

/// The JSON that the page's script reads. It holds no '<', so nothing in it can end its script element.
std::string page_data(const std::vector<RuleGroup>& groups, const Statistics& statistics,
                      const Summary& summary);

}  // namespace dsvalidate::html
