#include "report/ci.h"

#include <fmt/core.h>

#include <map>
#include <tuple>
#include <utility>

#include "model/rules.h"
#include "report/wording.h"

namespace dsvalidate {

std::string clipped(std::string_view text) {
  constexpr std::size_t kMostBytes = 600;
  return shortened(text, kMostBytes);
}

std::vector<Finding> worst_first(Examples& examples) {
  std::multimap<std::tuple<int, bool, std::uint64_t, Effect>, Finding> ranked;
  std::map<std::pair<std::string, Severity>, std::uint64_t> seen;
  examples.drain([&](const Finding& finding) {
    ranked.emplace(std::tuple(-static_cast<int>(finding.severity), !is_cause_rule(finding.rule),
                              seen[{finding.rule, finding.severity}]++, finding.effect),
                   finding);
  });
  std::vector<Finding> findings;
  findings.reserve(ranked.size());
  for (auto& [rank, finding] : ranked) findings.push_back(std::move(finding));
  return findings;
}

std::string finding_lines(const Finding& finding, const Summary& summary, const ReportOptions& options) {
  std::string text = fmt::format("{}: {}\neffect: {}", clipped(place_text(finding)), clipped(finding.message),
                                 printable(finding.consequence));
  if (const std::string command = fix_command(finding, summary, options); !command.empty())
    text += "\nfix: " + command;
  return text;
}

std::vector<std::string> scope_lines(const Summary& summary) {
  std::vector<std::string> lines;
  lines.reserve(summary.datasets.size() + summary.remarks.size());
  for (const DatasetSummary& dataset : summary.datasets)
    lines.push_back("Checked " + clipped(dataset_text(dataset)));
  for (const std::string& remark : summary.remarks) lines.push_back(clipped(remark));
  return lines;
}

std::uint64_t total_findings(const Summary& summary) {
  return summary.errors + summary.warnings + summary.notes;
}

bool fails_run(Severity severity, const ReportOptions& options) {
  return options.fail_on && severity >= *options.fail_on;
}

}  // namespace dsvalidate
