// Annotations and a job summary for GitHub Actions. The runner obeys commands that it finds in the log, so
// dataset text appears there only as the escaped argument of one of ours.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "base/url.h"
#include "dsvalidate/rules.h"
#include "report/wording.h"

namespace dsvalidate {
namespace {

constexpr std::uint64_t kAnnotationsPerLevel = 10;  // A step shows no more, and drops the rest in silence.
constexpr std::size_t kBlockBytes = 200 << 10;      // Three blocks stay under a summary's limit of 1 MiB.

bool is_reserved_in_message(char c) { return c == '%' || c == '\r' || c == '\n'; }
bool is_reserved_in_property(char c) { return is_reserved_in_message(c) || c == ':' || c == ','; }

std::string message_value(std::string_view text) { return percent_encoded(text, is_reserved_in_message); }
std::string property_value(std::string_view text) { return percent_encoded(text, is_reserved_in_property); }

/// An indented code block. Unlike a fenced one, nothing inside it can end it.
std::string code_block(std::string_view title, std::string_view text) {
  if (text.empty()) return {};
  std::string block = fmt::format("\n{}\n\n", title);
  for (const std::string_view line : split(text, '\n')) {
    if (block.size() + line.size() > kBlockBytes) return block + "    ...\n";
    block += fmt::format("    {}\n", line);
  }
  return block;
}

std::string rule_table(const Summary& summary) {
  if (summary.by_rule.empty()) return {};
  std::string table = "\n| Findings | Rule | What it finds |\n|--:|---|---|\n";
  for (const auto& [rule, count] : summary.by_rule)
    table += fmt::format("| {} | `{}` | {} |\n", count, rule, find_rule(rule)->summary);
  return table;
}

class GithubReporter final : public Reporter {
 public:
  GithubReporter(const ReportOptions& options, Writer job_summary)
      : options_(options), job_summary_(std::move(job_summary)), examples_(per_rule(options)) {}

  void add(const Finding& finding) override { examples_.add(finding); }

  void finish(const Summary& summary, const Writer& write) override {
    std::map<Severity, std::uint64_t> used;
    std::vector<std::string> shown;
    for (const Finding& finding : examples_.worst_first()) {
      if (++used[finding.severity] > kAnnotationsPerLevel) continue;
      const std::string lines = finding_lines(finding, summary, options_);
      write(annotation(finding, lines));
      shown.push_back(fmt::format("{}[{}] {}", name_of(finding.severity), finding.rule, lines));
    }
    for (const std::string& line : scope_lines(summary)) write(log_line(line));
    write(fmt::format("Found {}; {} annotated.\n{}", totals_text(summary), shown.size(),
                      rule_totals_text(summary)));
    job_summary_(summary_page(summary, shown));
  }

 private:
  static std::uint64_t per_rule(const ReportOptions& options) {
    const std::uint64_t asked = options.max_findings.value_or(0);
    return asked == 0 ? kAnnotationsPerLevel : std::min(asked, kAnnotationsPerLevel);
  }

  /// A plain line of the log. A command starts a line with "::", or stands anywhere in it as "##[".
  static std::string log_line(std::string line) {
    for (std::size_t at = 0; (at = line.find("##[", at)) != std::string::npos; at += 3)
      line.insert(at + 2, " ");
    return fmt::format("dsvalidate: {}\n", line);
  }

  std::string annotation(const Finding& finding, std::string_view lines) const {
    // A URL is no file of the repository. The message names it.
    const std::string place =
        path::is_url(finding.file)
            ? ""
            : fmt::format("file={}{},", property_value(printable(options_.locate(finding.file))),
                          finding.line ? fmt::format(",line={}", *finding.line) : "");
    return fmt::format("::{} {}title={}::{}\n",
                       finding.severity == Severity::note ? "notice" : name_of(finding.severity), place,
                       finding.rule, message_value(lines));
  }

  std::string summary_page(const Summary& summary, const std::vector<std::string>& shown) const {
    const bool failed = options_.fail_on && summary.reaches(*options_.fail_on);
    const std::string by_hand = by_hand_text(summary);
    return fmt::format("\n## dsvalidate {}: {}\n", failed ? "failed" : "passed", totals_text(summary)) +
           rule_table(summary) + (by_hand.empty() ? "" : fmt::format("\n{}\n", by_hand)) +
           code_block("To repair what can be repaired, in a copy:", fix_command(summary, options_)) +
           code_block(fmt::format("The worst {} of {}:", shown.size(), total_findings(summary)),
                      join(shown, "\n\n")) +
           code_block("What was checked:", join(scope_lines(summary), "\n"));
  }

  ReportOptions options_;
  Writer job_summary_;
  Examples examples_;
};

}  // namespace

std::unique_ptr<Reporter> github_reporter(const ReportOptions& options, Writer job_summary) {
  return std::make_unique<GithubReporter>(options, std::move(job_summary));
}

}  // namespace dsvalidate
