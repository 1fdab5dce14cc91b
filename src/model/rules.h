#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>

#include "dsvalidate/rules.h"
#include "rule_ids.h"  // Made by cmake/Generated.cmake from the names of the pages under rules/.

namespace dsvalidate {

struct Repairs;

/// The id of a rule that has a page, or empty for none. A literal converts to it, in a comparison too, and
/// one that names no page does not compile. Beside a plain string, say so: `name == RuleId("box-empty")`.
class RuleId : public std::string_view {
 public:
  constexpr RuleId() = default;
  RuleId(const Rule& rule) : std::string_view(rule.id) {}
  consteval RuleId(const char* id) : std::string_view(id) {
    if (!has_page(id)) no_page_under_rules_has_this_id();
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

/// What clears a problem, in the order in which repairs run.
enum class Repair {
  none,
  fix_text,
  fix_paths,
  fix_fields,
  align_classes,
  fix_sizes,
  normalize,
  swap_coords,
  clip,
  clear_keypoints,
  relabel,
  drop_invalid,
  drop
};

/// Whether the reader works a repair out, as the mends of a Problem.
inline bool is_mend(Repair repair) { return repair >= Repair::fix_text && repair <= Repair::fix_fields; }

/// A repair that one flag turns on.
struct RepairFlag {
  Repair repair;
  std::string_view flag;
  bool Repairs::* asked;
  bool in_all;
  std::string_view help;
};

/// The one table of them. The command line, the workers' tasks and the suggested commands follow from it.
std::span<const RepairFlag> repair_flags();

/// Finding::fix, for a problem of `rule`.
std::string flags_for(Repair repair, RuleId rule);
/// The repairs whose flags_for() a finding carries.
Repairs repairs_for(const Finding& finding);

/// Values of Finding::fix as the flags of one command, in the order in which the repairs run.
std::string fix_flags(const std::set<std::string>& fixes);

}  // namespace dsvalidate
