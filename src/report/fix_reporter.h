#pragma once

#include <memory>

#include "dsvalidate/fix.h"
#include "report/reporter.h"

namespace dsvalidate {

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

}  // namespace dsvalidate
