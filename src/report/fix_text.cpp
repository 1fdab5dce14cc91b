#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "model/text.h"
#include "report/escape.h"
#include "report/fix_reporter.h"
#include "report/text.h"

namespace dsvalidate {
namespace {

struct ActionWords {
  std::string_view action;
  std::string_view done;
  std::string_view one;
  std::string_view many;
};

/// In the order that the repairs run.
constexpr std::array<ActionWords, 10> kActions{{
    {"sync", "brought into step", "pair of CSV and .h5", "pairs of CSV and .h5"},
    {"fix-sizes", "corrected", "image size", "image sizes"},
    {"normalize", "converted", "box, point or size", "boxes, points or sizes"},
    {"swap-coords", "reordered the corners of", "box", "boxes"},
    {"clip", "clipped", "box", "boxes"},
    {"clear-keypoint", "cleared", "point", "points"},
    {"relabel", "relabelled", "object", "objects"},
    {"drop-object", "dropped", "object", "objects"},
    {"drop-image", "dropped", "image", "images"},
    {"drop-record", "dropped", "unreadable record", "unreadable records"},
}};

std::string values_text(const Change& change, std::optional<double> ChangedField::* side) {
  std::vector<std::string> parts;
  for (const ChangedField& field : change.fields) {
    const std::optional<double>& value = field.*side;
    std::string number = "empty";
    if (value) number = std::isnan(*value) ? "NaN" : fmt::format("{}", *value);
    parts.push_back(fmt::format("{} {}", field.name, number));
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
    for (const ActionWords& words : kActions) {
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
      text += fmt::format("The originals are in {}\n", printable(backup));
    const std::string_view subject = result.outputs.empty() ? "The input has"
                                     : dry_run_             ? "The output would have"
                                                            : "The output has";
    if (result.remaining.by_rule.empty()) {
      text += style_.good(fmt::format("{} no findings.", subject)) + "\n";
    } else {
      text += fmt::format("{} {}:\n{}", subject, totals_text(result.remaining),
                          rule_totals_text(result.remaining));
    }
    for (const std::string& step : result.next_steps) {
      if (!dry_run_) text += fmt::format("Next: {}\n", printable(step));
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

std::unique_ptr<FixReporter> fix_text_reporter(const ReportOptions& options, const FixOptions& request,
                                               bool diff) {
  return std::make_unique<FixTextReporter>(options, request, diff);
}

}  // namespace dsvalidate
