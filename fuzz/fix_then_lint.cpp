#include <fmt/core.h>

#include <algorithm>

#include "datasets.h"
#include "fix/plan.h"
#include "fix/run.h"
#include "targets.h"

namespace dsvalidate::fuzz {
namespace {

Repairs repairs_of(unsigned char bits) {
  const auto has = [bits](int bit) { return (bits >> bit & 1) != 0; };
  Repairs repairs = has(0) ? Repairs::safe() : Repairs{};
  repairs.drop_invalid = has(1);
  repairs.fix_sizes = repairs.normalize = has(2);
  repairs.drop_empty_images = has(3);
  repairs.relabel = has(4);
  if (has(5)) repairs.min_size = MinSize{.value = 16};
  if (has(6)) repairs.drop = {"box-swapped", "keypoint-out-of-bounds", "label-unknown", "image-missing"};
  if (has(7)) repairs.sync_from = has(4) ? "h5" : "csv";
  return repairs;
}

/// Empty when the fix was refused.
std::optional<FixResult> try_fix(MemoryFileSystem& fs, const FixOptions& options) {
  const auto before = fs.visible_files();
  try {
    FixResult result = fix(fs, options);
    require(!result.changes.empty() || fs.visible_files() == before, "a fix tells of its changes");
    return result;
  } catch (const Error& error) {
    const std::string_view message = error.what();
    require(message.find("does not read back") == std::string_view::npos, message);
    require(fs.visible_files() == before, "a fix that fails changes nothing");
    return std::nullopt;
  }
}

FixPlan plan_for(MemoryFileSystem& fs, const FixOptions& options) {
  Workload workload = discover(fs, options.lint);
  Environment environment(fs, options.lint, workload, options.repairs.sync_from);
  return plan_fixes(options.repairs, workload, environment).plans.at(0);
}

/// A fix judges the dataset that it is given. What it drops may have been its reason to decline a repair.
bool dropped_evidence(const FixResult& first, const FixPlan& before, const FixPlan& after) {
  if (std::ranges::none_of(first.changes, [](const auto& one) { return one.first.starts_with("drop-"); }))
    return false;
  for (std::size_t kind = 0; kind < Doubts::kKinds; ++kind) {
    if (!before.doubts.reasons[kind].empty() && after.doubts.reasons[kind].empty()) return true;
  }
  return !before.undo && after.undo;
}

void fix_twice(Kind kind, unsigned char repairs, std::string_view input) {
  Specimen specimen = make_specimen(kind, input);
  const FixOptions options{.lint = {.paths = {specimen.path}, .input_format = specimen.format, .jobs = 1},
                           .repairs = repairs_of(repairs),
                           .in_place = true,
                           .force = true};
  const auto first = try_fix(specimen.fs, options);
  // A label file whose image is dropped is gone.
  if (!first || first->changes.empty() || !specimen.fs.info(specimen.path)) return;
  const auto second = try_fix(specimen.fs, options);
  require(second.has_value(), "what a fix wrote can be fixed");
  if (!second->changes.empty()) {
    Specimen again = make_specimen(kind, input);
    const FixPlan before = plan_for(again.fs, options);
    fix(again.fs, options);
    if (dropped_evidence(*first, before, plan_for(again.fs, options))) return;
  }
  for (const auto& [action, count] : second->changes) {
    require(count == 0, fmt::format("a second fix changes nothing, but it did {}", action));
  }
  require(second->remaining.by_rule == first->remaining.by_rule, "a fix tells what a lint will find");
}

}  // namespace

void fuzz_fix_of(Kind kind, std::string_view input) {
  if (!input.empty()) fix_twice(kind, input[0], input.substr(1));
}

void fuzz_fix(std::string_view input) {
  if (input.size() < 2) return;
  fix_twice(static_cast<Kind>(static_cast<unsigned char>(input[0]) % kKinds), input[1], input.substr(2));
}

}  // namespace dsvalidate::fuzz
