#include "report/html/selection.h"

#include <algorithm>

#include "model/cause_rules.h"
#include "report/escape.h"

namespace dsvalidate::html {
namespace {

constexpr std::uint64_t kExamplesPerRule = 200;
constexpr std::size_t kMostExamples = 2000;
constexpr std::size_t kMostSubjects = 3000;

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

}  // namespace

const std::string& subject_of(const Finding& finding) {
  return finding.label.empty() ? finding.keypoint : finding.label;
}

std::string shown_text(std::string_view text, std::size_t bytes) {
  // Cut twice, since escapes make a text longer.
  return shortened(printable(text.substr(0, bytes + 4)), bytes);
}

std::uint64_t Selection::count_subject(RuleGroup& group, const Finding& finding) {
  auto found = group.by_subject.find(subject_of(finding));
  if (found == group.by_subject.end()) {
    if (subjects_ == kMostSubjects) return arrived_;
    ++subjects_;
    found = group.by_subject.try_emplace(subject_of(finding)).first;
  }
  return found->second.at(static_cast<std::size_t>(finding.severity))++;
}

void Selection::add(const Finding& finding) {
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

std::vector<RuleGroup> Selection::take() {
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

}  // namespace dsvalidate::html
