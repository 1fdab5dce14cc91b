#pragma once

#include <map>
#include <string>
#include <vector>

#include "report/reporter.h"
#include "report/wording.h"

namespace dsvalidate {

/// Findings for a terminal: whole-dataset causes first, then a few examples of each rule, worst first.
class TextFindings {
 public:
  explicit TextFindings(const ReportOptions& options);

  void add(const Finding& finding);
  void write(const Summary& summary, const Writer& write);

 private:
  std::string entry(const Finding& finding, const Summary& summary);
  std::string folded_entry(const std::vector<Finding>& findings, const Summary& summary) const;
  std::string group(const std::vector<Finding>& findings, const Summary& summary);

  ReportOptions options_;
  Style style_;
  Examples examples_;
  std::vector<Finding> causes_;
  std::string last_advice_;
};

/// The totals by rule, one a line.
std::string rule_totals_text(const Summary& summary);

/// One line for each remark.
std::string remarks_text(const std::vector<std::string>& remarks);

}  // namespace dsvalidate
