#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "dsvalidate/finding.h"

namespace dsvalidate {

/// A defect as a reader or a check sees it, placed within its sample. The engine makes it a Finding: it adds
/// the place, and the severity and effect that the rule's page, the trainer and the user give it.
/// The views are string literals.
struct Problem {
  std::string_view rule;
  /// What is wrong, with the values, and the remedy where no flag has one. Lower case, no full stop, and
  /// not the place.
  std::string message;
  /// Which kind of this rule's defect it is, where trainers tell kinds apart (see rules/models/).
  std::string_view variant;
  std::optional<std::uint32_t> object;
  std::optional<std::uint32_t> point;
  std::uint64_t line = 0;  ///< 0 takes the object's or the sample's.
  std::optional<std::uint64_t> offset;
  /// Set where this case differs from the rule's page.
  std::optional<Severity> severity;
  std::optional<Effect> effect;
  std::string_view consequence;
  std::optional<double> best_iou;
};

}  // namespace dsvalidate
