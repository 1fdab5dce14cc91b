#include "lint/habits.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "lint/findings.h"

namespace dsvalidate {
namespace {

std::string_view kind_of_case(const Problem& problem) {
  return problem.variant.substr(0, problem.variant.find('.'));
}

/// Of equal severities, the graver effect.
void keep_worse(Verdict& kept, const Verdict& other) {
  if (other.severity > kept.severity || (other.severity == kept.severity && other.effect < kept.effect))
    kept = other;
}

}  // namespace

Habits::Sum* Habits::sum_of(const Problem& problem) {
  const auto found = std::ranges::find_if(sums_, [&](const Sum& sum) {
    return sum.first.habit == problem.habit && sum.first.rule == problem.rule &&
           sum.first.repair == problem.repair && kind_of_case(sum.first) == kind_of_case(problem);
  });
  return found == sums_.end() ? nullptr : &*found;
}

void Habits::add(const Problem& problem, const Verdict& verdict, const Dataset& dataset,
                 const Sample& sample) {
  const std::uint64_t cases =
      sample.kind == Sample::Kind::notice ? 0 : std::max<std::uint64_t>(problem.cases, 1);
  if (Sum* sum = sum_of(problem)) {
    sum->first.cases += cases;
    keep_worse(sum->verdict, verdict);
    return;
  }
  sums_.push_back({problem, place_in(dataset, sample, problem.object, problem.point), verdict});
  sums_.back().first.cases = cases;
}

void Habits::merge(const Habits& later) {
  for (const Sum& theirs : later.sums_) {
    if (Sum* ours = sum_of(theirs.first)) {
      ours->first.cases += theirs.first.cases;
      keep_worse(ours->verdict, theirs.verdict);
    } else {
      sums_.push_back(theirs);
    }
  }
}

std::vector<Finding> Habits::conclude(const Dataset& dataset) const {
  std::vector<Finding> findings;
  for (const auto& [first, place, verdict] : sums_) {
    const Habit& habit = *first.habit;
    const auto words = [&](std::uint64_t count) {
      const std::string many = counted(count, habit.noun);
      return habit.text.empty() ? many : fmt::format(fmt::runtime(habit.text), many);
    };
    // A baseline knows it as a problem of the file, whichever case comes first and however many there are.
    const Problem whole{.rule = first.rule,
                        .message = words(2),
                        .variant = kind_of_case(first),
                        .cases = std::max<std::uint64_t>(first.cases, 1)};
    Finding& finding =
        findings.emplace_back(finding_in_sample(whole, verdict, dataset, {.kind = Sample::Kind::notice}));
    finding.fix = flags_for(first.repair, first.rule);
    finding.message = words(whole.cases);
    if (!habit.text.empty()) continue;
    static_cast<Place&>(finding) = place;
    if (first.offset) finding.offset = first.offset;
    finding.message =
        whole.cases == 1 ? first.message : fmt::format("the first of {}: {}", finding.message, first.message);
  }
  return findings;
}

}  // namespace dsvalidate
