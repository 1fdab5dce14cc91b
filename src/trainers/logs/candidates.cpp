#include "trainers/logs/candidates.h"

#include <algorithm>

namespace dsvalidate::logs {
namespace {

Confidence confidence_of(Weight weight) {
  if (weight >= Weight::indicated) return Confidence::likely;
  return weight >= Weight::hinted || weight == Weight::aside ? Confidence::possible : Confidence::untested;
}

}  // namespace

Candidate& Candidates::add(const Explanation& explanation, Weight weight,
                           std::initializer_list<const Quote*> quotes) {
  Candidate& candidate = all_.emplace_back();
  candidate.id = explanation.id;
  candidate.kind = explanation.kind;
  candidate.summary = explanation.summary;
  candidate.advice = explanation.advice;
  candidate.weight = weight;
  for (const Quote* quote : quotes) {
    const auto same = [&](const Quote& other) {
      return other.file == quote->file && other.text == quote->text;
    };
    if (quote != nullptr && std::ranges::none_of(candidate.quotes, same)) candidate.quotes.push_back(*quote);
  }
  return candidate;
}

bool Candidates::any_reaches(Weight weight) const {
  return std::ranges::any_of(all_, [&](const Candidate& candidate) { return candidate.weight >= weight; });
}

std::vector<Cause> Candidates::ranked() && {
  std::multimap<Weight, Candidate*, std::greater<>> by_weight;
  for (Candidate& candidate : all_) by_weight.emplace(candidate.weight, &candidate);
  std::vector<Cause> causes;
  for (const auto& [weight, candidate] : by_weight) {
    candidate->confidence = confidence_of(weight);
    causes.push_back(std::move(*candidate));
  }
  return causes;
}

}  // namespace dsvalidate::logs
