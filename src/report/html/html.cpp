// Chooses the findings and pictures of the HTML page, and fills it in.
#include "report/html/html.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "base/embedded.h"
#include "base/text.h"
#include "dsvalidate/version.h"
#include "model/rules.h"
#include "report/wording.h"

namespace dsvalidate::html {
namespace {

constexpr std::uint64_t kExamplesPerRule = 200;
constexpr std::size_t kMostExamples = 2000;
constexpr std::size_t kMostSubjects = 3000;
constexpr std::size_t kPicturesPerRule = 12;
constexpr std::size_t kMostPictured = 120;
constexpr std::size_t kMostPictureBytes = 3'500'000;

/// Lowers the number that each rule may have until all of them together fit.
void fit_examples(std::vector<RuleGroup>& groups) {
  std::size_t total = 0;
  for (const RuleGroup& group : groups) total += group.examples.size();
  for (; total > kMostExamples; --total) {
    std::ranges::max_element(groups, {}, [](const RuleGroup& group) {
      return group.examples.size();
    })->examples.pop_back();
  }
}

/// Counts every finding and keeps a few of each rule: the most severe, and among those each class in turn, so
/// that a rare class is not crowded out.
class Selection {
 public:
  /// 0 keeps all. With no number, what is kept also stays within a few megabytes.
  explicit Selection(std::optional<std::uint64_t> per_rule) : per_rule_(per_rule) {}

  void add(const Finding& finding) {
    auto& [group, kept] = rules_[finding.rule];
    ++group.counts.at(static_cast<std::size_t>(finding.severity));
    const std::uint64_t turn = count_subject(group, finding);
    const Rank rank{-static_cast<int>(finding.severity), turn, arrived_++};
    if (!kept.empty() && kept.size() == per_rule_.value_or(kExamplesPerRule)) {
      if (kept.rbegin()->first < rank) return;
      kept.erase(std::prev(kept.end()));
    }
    kept.emplace(rank, finding);
  }

  /// Gives them up: whole-dataset causes first, then by severity and effect.
  std::vector<RuleGroup> take() {
    std::vector<RuleGroup> groups;
    for (auto& [rule, entry] : rules_) {
      RuleGroup& group = groups.emplace_back(std::move(entry.group));
      group.rule = rule;
      for (auto& [rank, finding] : entry.kept) group.examples.push_back({.finding = std::move(finding)});
    }
    rules_.clear();
    std::ranges::stable_sort(groups, {}, [](const RuleGroup& group) {
      const Finding& worst = group.examples.front().finding;
      return std::tuple(!is_cause_rule(group.rule), -static_cast<int>(worst.severity), worst.effect);
    });
    if (!per_rule_) fit_examples(groups);
    return groups;
  }

 private:
  /// Less is better: severity negated, the finding's turn within its class, arrival.
  using Rank = std::tuple<int, std::uint64_t, std::uint64_t>;

  struct Entry {
    RuleGroup group;
    std::map<Rank, Finding> kept;
  };

  std::uint64_t count_subject(RuleGroup& group, const Finding& finding) {
    auto found = group.by_subject.find(subject_of(finding));
    if (found == group.by_subject.end()) {
      if (subjects_ == kMostSubjects) return arrived_;
      ++subjects_;
      found = group.by_subject.try_emplace(subject_of(finding)).first;
    }
    return found->second.at(static_cast<std::size_t>(finding.severity))++;
  }

  std::optional<std::uint64_t> per_rule_;
  std::uint64_t arrived_ = 0;
  std::size_t subjects_ = 0;
  std::map<std::string, Entry> rules_;
};

std::string_view asset(std::string_view name) {
  return embedded_file(fmt::format("src/report/html/assets/{}", name));
}

/// For an element's content. No dataset text goes into an attribute.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    result += c == '<' ? "&lt;" : c == '&' ? "&amp;" : std::string_view(&c, 1);
  }
  return result;
}

/// Replaces each {{name}}. A value is never searched for names itself.
void write_filled(std::string_view page, const std::map<std::string_view, std::string>& values,
                  const Writer& write) {
  for (std::size_t open = page.find("{{"); open != std::string_view::npos; open = page.find("{{")) {
    const std::size_t close = page.find("}}", open);
    write(page.substr(0, open));
    write(values.at(page.substr(open + 2, close - open - 2)));
    page.remove_prefix(close + 2);
  }
  write(page);
}

/// Puts one example of each image first, so that a crowded image does not take all of a rule's pictures.
std::vector<ShownFinding*> varied_examples(RuleGroup& group) {
  std::vector<ShownFinding*> firsts;
  std::vector<ShownFinding*> repeats;
  std::set<std::string_view> images;
  for (ShownFinding& example : group.examples) {
    if (example.finding.severity < group.examples.front().finding.severity) {
      repeats.push_back(&example);  // Milder ones wait, whatever their image.
    } else {
      (images.insert(example.finding.image).second ? firsts : repeats).push_back(&example);
    }
  }
  firsts.insert(firsts.end(), repeats.begin(), repeats.end());
  return firsts;
}

/// The first of each rule, then the second of each, so that limits hit every rule alike.
std::vector<ShownFinding*> examples_to_draw(std::vector<RuleGroup>& groups) {
  std::vector<std::vector<ShownFinding*>> queues;
  for (RuleGroup& group : groups) {
    if (!is_cause_rule(group.rule)) queues.push_back(varied_examples(group));
  }
  std::vector<ShownFinding*> chosen;
  for (std::size_t turn = 0; turn < kPicturesPerRule; ++turn) {
    for (const std::vector<ShownFinding*>& queue : queues) {
      if (turn < queue.size() && chosen.size() < kMostPictured) chosen.push_back(queue[turn]);
    }
  }
  // A cause has no picture, but decides what its dataset looks like after the fix.
  for (RuleGroup& group : groups) {
    if (!is_cause_rule(group.rule)) break;
    for (ShownFinding& example : group.examples) chosen.push_back(&example);
  }
  return chosen;
}

void add_pictures(std::vector<RuleGroup>& groups, const HtmlSources& sources) {
  const std::vector<ShownFinding*> chosen = examples_to_draw(groups);
  std::vector<Finding> findings;
  findings.reserve(chosen.size());
  for (const ShownFinding* example : chosen) findings.push_back(example->finding);
  std::vector<Illustration> pictures = sources.illustrate(findings);
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    bytes += pictures.at(i).before.size() + pictures[i].after.size();
    if (bytes > kMostPictureBytes) break;
    chosen[i]->pictures = std::move(pictures[i]);
  }
}

struct Headline {
  std::string tone;
  std::string headline;
  std::string detail;
};

Headline headline_of(const Summary& summary, const std::vector<RuleGroup>& groups) {
  if (summary.errors == 0) {
    const std::string_view caveat = "A loss can still turn NaN for reasons outside the data.";
    const bool some_hidden = summary.baseline && summary.baseline->hidden > 0;
    if (groups.empty())
      return {"clean", some_hidden ? "No new findings" : "No findings", std::string(caveat)};
    const bool warns = summary.warnings > 0;
    return {warns ? "warning" : "clean",
            "No errors, " + (warns ? counted(summary.warnings, "warning") : counted(summary.notes, "note")),
            std::string(caveat)};
  }
  const Finding& first = groups.front().examples.front().finding;
  return {"error", counted(summary.errors, "error") + " to fix before training",
          is_cause_rule(first.rule)
              ? "One mistake runs through a whole dataset: " + shown_text(first.message, 500)
              : fmt::format("Start with {}. Its effect: {}.", first.rule, first.consequence)};
}

class HtmlReporter final : public Reporter {
 public:
  HtmlReporter(const ReportOptions& options, HtmlSources sources)
      : options_(options), sources_(std::move(sources)), selection_(options.max_findings) {}

  void add(const Finding& finding) override { selection_.add(finding); }

  void finish(const Summary& summary, const Writer& write) override {
    std::vector<RuleGroup> groups = selection_.take();
    add_pictures(groups, sources_);
    const Headline verdict = headline_of(summary, groups);
    const std::string command = fix_command(summary, options_);
    const std::string subject = summary.datasets.size() == 1 ? shown_text(summary.datasets.front().path)
                                                             : counted(summary.datasets.size(), "dataset");
    write_filled(
        asset("page.html"),
        {{"subject", escaped(subject)},
         {"tone", verdict.tone},
         {"headline", verdict.headline},
         {"detail", escaped(verdict.detail)},
         {"totals", totals_text(summary)},
         {"command", escaped(command)},
         {"repair", command.empty() ? "hidden" : ""},
         {"version", std::string(version())},
         {"data", page_data(groups, sources_.statistics(), summary)},
         {"style", std::string(asset("style.css"))},
         {"script", fmt::format("{}{}{}", asset("elements.js"), asset("findings.js"), asset("charts.js"))}},
        write);
  }

 private:
  ReportOptions options_;
  HtmlSources sources_;
  Selection selection_;
};

}  // namespace
}  // namespace dsvalidate::html

namespace dsvalidate {

std::unique_ptr<Reporter> html_reporter(const ReportOptions& options, HtmlSources sources) {
  return std::make_unique<html::HtmlReporter>(options, std::move(sources));
}

}  // namespace dsvalidate
