#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "model/illustration.h"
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
