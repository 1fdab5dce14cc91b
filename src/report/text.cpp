#include "report/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/cause_rules.h"
#include "model/text.h"
#include "report/escape.h"

namespace dsvalidate {
namespace {

constexpr std::uint64_t kExamplesPerRule = 5;

std::string heading(const Finding& finding, const Style& style) {
  return style.of(finding.severity, fmt::format("{}[{}]", name_of(finding.severity), finding.rule));
}

class TextReporter final : public Reporter {
 public:
  explicit TextReporter(const ReportOptions& options) : options_(options), findings_(options) {}

  void add(const Finding& finding) override { findings_.add(finding); }

  void finish(const Summary& summary, const Writer& write) override {
    const Style style(options_.colour);
    findings_.write(summary, write);
    std::string text;
    for (const DatasetSummary& dataset : summary.datasets)
      text += fmt::format("Checked {}\n", printable(dataset_text(dataset)));
    text += remarks_text(summary.remarks);
    if (summary.by_rule.empty()) {
      text +=
          style.good(summary.baseline && summary.baseline->hidden > 0 ? "No new findings." : "No findings.");
    } else {
      text += style.bold(fmt::format("Found {}:", totals_text(summary))) + "\n" + rule_totals_text(summary);
    }
    if (summary.errors == 0) {
      text += summary.by_rule.empty() ? " " : "";
      text += "A loss can still turn NaN for reasons outside the data.\n";
    }
    if (const std::string command = fix_command(summary, options_); !command.empty()) {
      text += fmt::format("To repair what can be repaired, in a copy:\n  {}\n", style.bold(command));
    }
    write(text);
  }

 private:
  ReportOptions options_;
  TextFindings findings_;
};

}  // namespace

TextFindings::TextFindings(const ReportOptions& options)
    : options_(options), style_(options.colour), examples_(options.max_findings.value_or(kExamplesPerRule)) {}

void TextFindings::add(const Finding& finding) {
  if (is_cause_rule(finding.rule)) {
    causes_.push_back(finding);
  } else {
    examples_.add(finding);
  }
}

std::string TextFindings::entry(const Finding& finding, const Summary& summary) {
  std::string text = fmt::format("{}\n  {}: {}\n", style_.bold(printable(place_text(finding))),
                                 heading(finding, style_), printable(finding.message));
  std::string advice = fmt::format("  {} {}\n", style_.dim("effect:"), printable(finding.consequence));
  if (const std::string command = fix_command(finding, summary, options_); !command.empty()) {
    advice += fmt::format("  {} {}\n", style_.dim("fix:"), command);
  } else if (finding.severity == Severity::error) {
    advice += fmt::format("  {} dsvalidate explain {}\n", style_.dim("see:"), finding.rule);
  }
  // Advice is said once for a run of findings that share it.
  if (advice != std::exchange(last_advice_, advice)) text += advice;
  return text;
}

/// Nobody asked for this model, so its warnings take one entry.
std::string TextFindings::folded_entry(const std::vector<Finding>& findings, const Summary& summary) const {
  const Finding& first = findings.front();
  std::string text =
      fmt::format("{}: {} no anchor of {} well; name your own model with --model or --pipeline\n",
                  heading(first, style_), counted(summary.by_rule.at(first.rule), "box fits", "boxes fit"),
                  printable(summary.datasets.at(first.dataset).model));
  for (const Finding& finding : findings) {
    text += fmt::format("    {}: {}\n", printable(place_text(finding)), printable(finding.message));
  }
  return text + fmt::format("  {} {}\n", style_.dim("effect:"), printable(first.consequence));
}

std::string TextFindings::group(const std::vector<Finding>& findings, const Summary& summary) {
  const std::string& rule = findings.front().rule;
  const bool folded =
      rule == "box-no-anchor" && std::ranges::all_of(summary.datasets, [](const DatasetSummary& dataset) {
        return dataset.model.empty() || dataset.model_assumed;
      });
  if (folded) return folded_entry(findings, summary) + "\n";
  std::string text;
  last_advice_.clear();
  for (const Finding& finding : findings) text += entry(finding, summary);
  if (const std::uint64_t more = summary.by_rule.at(rule) - findings.size(); more > 0) {
    text += style_.dim(fmt::format("... and {} of {} (--max-findings 0 shows all)",
                                   counted(more, "more", "more"), rule)) +
            "\n";
  }
  return text + "\n";
}

void TextFindings::write(const Summary& summary, const Writer& write) {
  for (const Finding& cause : causes_) {
    last_advice_.clear();
    write(entry(cause, summary) + "\n");
  }
  if (options_.max_findings == 0U) {
    examples_.drain([&](const Finding& finding) { write(entry(finding, summary)); });
    if (!summary.by_rule.empty()) write("\n");
    return;
  }
  std::map<std::string, std::vector<Finding>> by_rule;
  examples_.drain([&](const Finding& finding) { by_rule[finding.rule].push_back(finding); });
  std::vector<std::vector<Finding>*> groups;
  for (auto& [rule, findings] : by_rule) {
    std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
    groups.push_back(&findings);
  }
  std::ranges::stable_sort(groups, {}, [](const auto* findings) {
    return std::pair(-static_cast<int>(findings->front().severity), findings->front().effect);
  });
  for (const auto* findings : groups) write(group(*findings, summary));
}

std::string rule_totals_text(const Summary& summary) {
  std::string text;
  for (const auto& [rule, count] : summary.by_rule) text += fmt::format("{:>9}  {}\n", count, rule);
  return text;
}

std::string remarks_text(const std::vector<std::string>& remarks) {
  std::string text;
  for (const std::string& remark : remarks) text += printable(remark) + "\n";
  return text;
}

std::unique_ptr<Reporter> text_reporter(const ReportOptions& options) {
  return std::make_unique<TextReporter>(options);
}

}  // namespace dsvalidate
