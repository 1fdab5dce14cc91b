#pragma once

#include <set>
#include <string>
#include <string_view>

#include "dsvalidate/rules.h"
#include "rule_ids.h"  // Made by cmake/Generated.cmake from the names of the pages under rules/.

namespace dsvalidate {

/// The id of a rule that has a page, or empty for none. A literal converts to it, in a comparison too, and
/// one that names no page does not compile. Beside a plain string, say so: `name == RuleId("box-empty")`.
class RuleId : public std::string_view {
 public:
  constexpr RuleId() = default;
  RuleId(const Rule& rule) : std::string_view(rule.id) {}
  consteval RuleId(const char* id) : std::string_view(id) {
    for (const std::string_view known : kRuleIds) {
      if (compare(known) == 0) return;
    }
    no_page_under_rules_has_this_id();
  }

  friend constexpr bool operator==(RuleId a, RuleId b) { return a.compare(b) == 0; }

 private:
  /// Not constexpr, so the compiler stops at a call and quotes the name.
  static void no_page_under_rules_has_this_id() {}
};

/// Whether a rule names one mistake that runs through a whole dataset. Reports lead with these.
inline bool is_cause_rule(std::string_view rule) {
  return rule.starts_with("coords-") || rule == RuleId("size-transposed");
}

/// Values of Finding::fix as the flags of one command, in the order in which the repairs run.
std::string fix_flags(const std::set<std::string>& fixes);

}  // namespace dsvalidate
