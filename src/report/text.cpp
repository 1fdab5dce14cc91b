// The reports of `lint` and `fix` for a terminal.
#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "model/rules.h"
#include "report/reporter.h"
#include "report/wording.h"

namespace dsvalidate {
namespace {

constexpr std::uint64_t kExamplesPerRule = 5;

std::string heading(const Finding& finding, const Style& style) {
  return style.of(finding.severity, fmt::format("{}[{}]", name_of(finding.severity), finding.rule));
}

/// Findings for a terminal: whole-dataset causes first, then a few examples of each rule, worst first.
class TextFindings {
 public:
  explicit TextFindings(const ReportOptions& options)
      : options_(options),
        style_(options.colour),
        examples_(options.max_findings.value_or(kExamplesPerRule)) {}

  void add(const Finding& finding) {
    if (is_cause_rule(finding.rule)) {
      causes_.push_back(finding);
    } else {
      examples_.add(finding);
    }
  }

  void write(const Summary& summary, const Writer& write) {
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

 private:
  std::string entry(const Finding& finding, const Summary& summary) {
    std::string text = fmt::format("{}\n  {}: {}\n", style_.bold(printable(place_text(finding))),
                                   heading(finding, style_), printable(finding.message));
    std::string advice = fmt::format("  {} {}\n", style_.dim("effect:"), printable(finding.consequence));
    if (const std::string command = fix_command(finding, summary, options_); !command.empty()) {
      advice += fmt::format("  {} {}\n", style_.dim("fix:"), command);
    } else if (is_cause_rule(finding.rule)) {
      advice += fmt::format("  {} dsvalidate show {}\n", style_.dim("look:"),
                            shell_word(summary.datasets.at(finding.dataset).path));
    } else if (finding.severity == Severity::error) {
      advice += fmt::format("  {} dsvalidate explain {}\n", style_.dim("see:"), finding.rule);
    }
    // Advice is said once for a run of findings that share it.
    if (advice != std::exchange(last_advice_, advice)) text += advice;
    return text;
  }

  /// Nobody asked for this model, so its warnings take one entry.
  std::string folded_entry(const std::vector<Finding>& findings, const Summary& summary) const {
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

  std::string group(const std::vector<Finding>& findings, const Summary& summary) {
    const std::string& rule = findings.front().rule;
    const bool folded = rule == RuleId("box-no-anchor") &&
                        std::ranges::all_of(summary.datasets, [](const DatasetSummary& dataset) {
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

  ReportOptions options_;
  Style style_;
  Examples examples_;
  std::vector<Finding> causes_;
  std::string last_advice_;
};

class TextReporter final : public Reporter {
 public:
  explicit TextReporter(const ReportOptions& options) : options_(options), findings_(options) {}

  void add(const Finding& finding) override { findings_.add(finding); }

  void finish(const Summary& summary, const Writer& write) override {
    const Style style(options_.colour);
    findings_.write(summary, write);
    std::string text;
    for (const DatasetSummary& dataset : summary.datasets) {
      text += fmt::format("Checked {}\n", printable(dataset_text(dataset)));
      for (const Load& load : dataset.loads)
        text += fmt::format("  {}\n", printable(load_text(dataset, load)));
    }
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
    if (const std::string by_hand = by_hand_text(summary); !by_hand.empty())
      text += by_hand + " `dsvalidate explain RULE` gives the way out.\n";
    if (const std::string command = fix_command(summary, options_); !command.empty()) {
      text += fmt::format("To repair what can be repaired, in a copy:\n  {}\n", style.bold(command));
    }
    write(text);
  }

 private:
  ReportOptions options_;
  TextFindings findings_;
};

struct ActionWords {
  std::string_view action;
  std::string_view done;
  std::string_view one;
  std::string_view many;
};

/// In the order that the repairs run.
constexpr std::array<ActionWords, 15> kActionWords{{
    {"fix-text", "mended the text in", "place", "places"},
    {"fix-paths", "mended", "path or key", "paths or keys"},
    {"fix-fields", "recomputed", "field", "fields"},
    {"sync", "brought into step", "pair of CSV and .h5", "pairs of CSV and .h5"},
    {"map-class", "renamed or merged classes in", "place", "places"},
    {"align-classes", "aligned class ids in", "place", "places"},
    {"fix-sizes", "corrected", "image size", "image sizes"},
    {"normalize", "converted", "box, point or size", "boxes, points or sizes"},
    {"swap-coords", "reordered the corners of", "box", "boxes"},
    {"clip", "clipped", "box or polygon", "boxes or polygons"},
    {"clear-keypoint", "cleared", "point", "points"},
    {"relabel", "relabelled", "object", "objects"},
    {"drop-object", "dropped", "object", "objects"},
    {"drop-image", "dropped", "image", "images"},
    {"drop-record", "dropped", "unreadable record", "unreadable records"},
}};

/// The vertices that only `ours` has. The others may be hundreds.
std::string vertices_text(const std::vector<std::vector<double>>& ours,
                          const std::vector<std::vector<double>>& theirs) {
  std::set<std::pair<double, double>> told;
  for (const std::vector<double>& part : theirs) {
    for (std::size_t i = 1; i < part.size(); i += 2) told.emplace(part[i - 1], part[i]);
  }
  std::string own;
  std::size_t count = 0;
  for (const std::vector<double>& part : ours) {
    count += part.size() / 2;
    for (std::size_t i = 1; i < part.size(); i += 2) {
      if (told.emplace(part[i - 1], part[i]).second) own += fmt::format(" ({}, {})", part[i - 1], part[i]);
    }
  }
  return fmt::format("{} of {}{}{}", counted(ours.size(), "polygon"), counted(count, "point"),
                     own.empty() ? "" : " with", own);
}

std::string values_text(const Change& change, std::optional<double> ChangedField::* side) {
  std::vector<std::string> parts;
  for (const ChangedField& field : change.fields) {
    if (!field.polygons_before.empty()) {
      parts.push_back(side == &ChangedField::before
                          ? vertices_text(field.polygons_before, field.polygons_after)
                          : vertices_text(field.polygons_after, field.polygons_before));
      continue;
    }
    const std::optional<double>& value = field.*side;
    std::string number = "empty";
    if (value) number = std::isnan(*value) ? "NaN" : fmt::format("{}", *value);
    const auto& text = side == &ChangedField::before ? field.text_before : field.text_after;
    parts.push_back(fmt::format("{} {}", field.name, text ? printable(in_quotes(*text)) : number));
  }
  return join(parts, ", ");
}

std::string class_counts(const std::map<std::string, std::uint64_t>& counts) {
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts) parts.push_back(fmt::format("{} {}", count, in_quotes(name)));
  return join(parts, ", ");
}

class FixTextReporter final : public FixReporter {
 public:
  FixTextReporter(const ReportOptions& options, const FixOptions& request, bool diff)
      : options_(options),
        style_(options.colour),
        dry_run_(request.dry_run),
        in_place_(request.in_place),
        diff_(diff),
        remaining_(options) {}

  void add(const Change& change) override {
    constexpr std::uint64_t kExamples = 5;
    const std::uint64_t most = options_.max_findings.value_or(diff_ ? 0 : kExamples);
    // Each cleared point has to be labelled again, so none is left out.
    if (most > 0 && ++shown_[change.action] > most && change.action != "clear-keypoint") return;
    const bool dropped = change.action.starts_with("drop-");
    const std::string why =
        change.rule.empty() ? change.action : fmt::format("{}, {}", change.action, change.rule);
    const std::string before = values_text(change, &ChangedField::before);
    const std::string after = values_text(change, &ChangedField::after);
    std::string text = style_.bold(printable(place_text(change)));
    if (diff_) {
      text += fmt::format(" [{}]\n", why);
      if (!before.empty()) text += style_.of(Severity::error, "- " + before) + "\n";
      if (!dropped && !after.empty()) text += style_.good("+ " + after) + "\n";
    } else {
      text += fmt::format("\n  {}{}{}\n", why, before.empty() ? "" : ": " + before,
                          dropped || after.empty() ? "" : " -> " + after);
    }
    changes_.append(text);
  }

  void add(const Finding& finding) override {
    if (finding.severity == Severity::error) remaining_.add(finding);
  }

  void finish(const FixResult& result, const Writer& write) override {
    changes_.drain(write);
    write(result.changes.empty() ? "Nothing to change.\n" : "\n" + changes_text(result));
    for (const LeftAlone& entry : result.left_alone) {
      write(printable(fmt::format("Left alone by {}, {}: {}. First: {}", entry.action,
                                  counted(entry.count, "time"), entry.reason, place_text(entry.first))) +
            "\n");
    }
    if (!result.left_alone.empty()) write("`dsvalidate show` draws the labels on their images.\n");
    for (const std::string& warning : result.warnings) {
      write(fmt::format("{} {}\n", style_.of(Severity::warning, "Warning:"), printable(warning)));
    }
    if (result.remaining.errors > 0) {
      write("\n");
      remaining_.write(result.remaining, write);
    }
    write(outcome_text(result));
  }

 private:
  std::string changes_text(const FixResult& result) const {
    std::string text = style_.bold(dry_run_ ? "A real run would have:" : "Changes:") + "\n";
    for (const ActionWords& words : kActionWords) {
      const auto count = result.changes.find(std::string(words.action));
      if (count == result.changes.end()) continue;
      text += fmt::format("  {} {}", words.done, counted(count->second, words.one, words.many));
      if (words.action == "drop-object") {
        text += fmt::format(" of {}: {}", result.objects_before,
                            printable(class_counts(result.dropped_by_class)));
      }
      text += "\n";
    }
    if (result.images_left_empty > 0)
      text += fmt::format("  left {} with no object\n", counted(result.images_left_empty, "image"));
    if (result.images_partly_labelled > 0) {
      text += fmt::format("  left {} partly labelled\n", counted(result.images_partly_labelled, "image"));
    }
    return text;
  }

  std::string outcome_text(const FixResult& result) const {
    std::string text = remarks_text(result.remaining.remarks);
    const std::string_view verb = dry_run_ ? "Would write" : in_place_ ? "Rewrote" : "Wrote";
    for (const std::string& output : result.outputs)
      text += fmt::format("{} {}\n", verb, style_.bold(printable(output)));
    for (const std::string& backup : result.backups)
      text += fmt::format("{} in {}\n", in_place_ ? "The originals are" : "The backup is", printable(backup));
    const std::string_view subject = result.outputs.empty() ? "The input has"
                                     : dry_run_             ? "The output would have"
                                                            : "The output has";
    if (result.remaining.by_rule.empty()) {
      text += style_.good(fmt::format("{} no findings.", subject)) + "\n";
    } else {
      text += fmt::format("{} {}:\n{}", subject, totals_text(result.remaining),
                          rule_totals_text(result.remaining));
    }
    std::string_view when = "Next";
    for (const std::string& step : result.next_steps) {
      if (!dry_run_) text += fmt::format("{}: {}\n", when, printable(step));
      if (result.remaining.errors > 0) when = "Then";
    }
    return text;
  }

  ReportOptions options_;
  Style style_;
  bool dry_run_;
  bool in_place_;
  bool diff_;
  std::map<std::string, std::uint64_t> shown_;
  Spool changes_;
  TextFindings remaining_;
};

}  // namespace

std::unique_ptr<Reporter> text_reporter(const ReportOptions& options) {
  return std::make_unique<TextReporter>(options);
}

std::unique_ptr<FixReporter> fix_text_reporter(const ReportOptions& options, const FixOptions& request,
                                               bool diff) {
  return std::make_unique<FixTextReporter>(options, request, diff);
}

}  // namespace dsvalidate
