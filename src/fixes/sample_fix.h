#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "checks/causes.h"
#include "checks/checks.h"
#include "checks/image_index.h"
#include "dsvalidate/fix.h"
#include "model/edit.h"

namespace dsvalidate {

/// What to do to one dataset: what was asked, and what only a pass over all of it could tell.
struct FixPlan {
  Repairs repairs;
  std::optional<Explanation> undo;  ///< The whole-dataset mistake to undo.
  bool cause_stands = false;        ///< One remains, so boxes are not repaired one by one.
  /// Findings that span samples, for the rules in Repairs::drop.
  std::unordered_map<SampleKey, std::vector<Problem>> late;
};

/// One change, as the user is told of it.
struct FixStep {
  std::string_view action;
  std::string_view rule;
  std::optional<std::uint32_t> object;
  std::optional<std::uint32_t> point;
  std::vector<ChangedField> fields;
};

struct Refusal {
  std::string_view action;
  std::string reason;
  std::optional<std::uint32_t> object;
};

struct SampleFix {
  std::vector<Edit> edits;
  std::vector<FixStep> steps;
  std::vector<Refusal> refusals;
  /// The sample as a reader will find it afterwards. One that is dropped becomes an empty notice.
  Sample fixed;
};

/// Decides every edit to one sample. It knows no file format.
SampleFix fix_sample(const Sample& sample, SampleKey key, const FixPlan& plan, const CheckContext& context);

}  // namespace dsvalidate
