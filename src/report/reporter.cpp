#include "report/reporter.h"

#include <tuple>
#include <utility>

#include "model/finding.h"
#include "model/rules.h"

namespace dsvalidate {

void Examples::add(const Finding& finding) {
  if (per_rule_ == 0) {
    packed_.clear();
    pack(finding, packed_);
    all_.append(packed_);
    return;
  }
  std::map<Rank, Finding>& kept = kept_[finding.rule];
  const Rank rank{-static_cast<int>(finding.severity), arrived_++};
  if (kept.size() == per_rule_) {
    if (kept.rbegin()->first < rank) return;
    kept.erase(std::prev(kept.end()));
  }
  kept.emplace(rank, finding);
}

void Examples::drain(const std::function<void(const Finding&)>& take) {
  std::map<std::uint64_t, const Finding*> in_order;
  for (const auto& [rule, kept] : kept_) {
    for (const auto& [rank, finding] : kept) in_order.emplace(rank.second, &finding);
  }
  for (const auto& [arrival, finding] : in_order) take(*finding);
  kept_.clear();
  Finding finding;
  all_.drain([&](std::string_view packed) {
    while (!packed.empty()) {
      unpack(packed, finding);
      take(finding);
    }
  });
}

std::vector<Finding> Examples::worst_first() {
  std::multimap<std::tuple<int, bool, std::uint64_t, Effect>, Finding> ranked;
  std::map<std::pair<std::string, Severity>, std::uint64_t> seen;
  drain([&](const Finding& finding) {
    ranked.emplace(std::tuple(-static_cast<int>(finding.severity), !is_cause_rule(finding.rule),
                              seen[{finding.rule, finding.severity}]++, finding.effect),
                   finding);
  });
  std::vector<Finding> findings;
  findings.reserve(ranked.size());
  for (auto& [rank, finding] : ranked) findings.push_back(std::move(finding));
  return findings;
}

}  // namespace dsvalidate
