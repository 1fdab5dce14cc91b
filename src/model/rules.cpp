#include "model/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "base/embedded.h"
#include "base/text.h"
#include "dsvalidate/fix.h"
#include "dsvalidate/rules.h"

namespace dsvalidate {
namespace {

/// A page opens with "key: value" lines between two "---" lines.
Rule parse_page(std::string_view id, std::string_view text) {
  constexpr std::string_view kFence = "\n---\n";
  const std::size_t end = text.find(kFence);
  const auto field = [&](std::string_view key) {
    const std::string prefix = fmt::format("\n{}: ", key);
    const std::size_t at = text.substr(0, end).find(prefix);
    if (end == std::string_view::npos || at == std::string_view::npos) {
      throw std::logic_error(fmt::format("rules/{}.md has no {} in its header", id, key));
    }
    std::string_view value = text.substr(at + prefix.size());
    value = value.substr(0, value.find('\n'));
    return value.starts_with('"') ? value.substr(1, value.size() - 2) : value;
  };
  return {.id = id,
          .severity = severity_named(field("severity")).value(),
          .effect = effect_named(field("effect")).value(),
          .needs_model = text.substr(0, end).find("\nneeds-model: true") != std::string_view::npos,
          .summary = field("summary"),
          .consequence = field("consequence"),
          .page = text.substr(text.find_first_not_of('\n', end + kFence.size()))};
}

std::vector<Rule> load_rules() {
  std::vector<Rule> all;
  for (const auto& [id, page] : embedded_in("rules/", ".md")) all.push_back(parse_page(id, page));
  return all;
}

}  // namespace

std::span<const Rule> rules() {
  static const std::vector<Rule> all = load_rules();
  return all;
}

const Rule* find_rule(std::string_view id) {
  const auto all = rules();
  const auto found = std::ranges::lower_bound(all, id, {}, &Rule::id);
  return found != all.end() && found->id == id ? &*found : nullptr;
}

std::span<const RepairFlag> repair_flags() {
  static constexpr auto kFlags = std::to_array<RepairFlag>({
      {Repair::fix_text, "--fix-text", &Repairs::fix_text, false,
       "Save files as their trainer reads them: encoding, separators, decimal commas, quoted numbers"},
      {Repair::fix_paths, "--fix-paths", &Repairs::fix_paths, false,
       "Mend a data.yaml's paths and keys, stale image names, and the places of YOLO label files"},
      {Repair::fix_fields, "--fix-fields", &Repairs::fix_fields, false,
       "Recompute what follows from the rest: area, iscrowd, annotation ids, num_keypoints"},
      {Repair::align_classes, "--align-classes", &Repairs::align_classes, false,
       "Give every split the class ids of the training split, by name"},
      {Repair::fix_sizes, "--fix-sizes", &Repairs::fix_sizes, true,
       "Take the declared size from the image, where the boxes were drawn at that size"},
      {Repair::normalize, "--normalize", &Repairs::normalize, true,
       "Undo a whole-dataset mistake that lint found"},
      {Repair::swap_coords, "--swap-coords", &Repairs::swap_coords, true, "Reorder swapped corners"},
      {Repair::clip, "--clip", &Repairs::clip, true,
       "Cut boxes and polygons to the image, where some area stays inside"},
      {Repair::clear_keypoints, "--clear-keypoints", &Repairs::clear_keypoints, true,
       "Mark broken points as not labelled"},
      {Repair::relabel, "--relabel", &Repairs::relabel, false,
       "Set class ids from their text and the label map"},
      {Repair::drop_invalid, "--drop-invalid", &Repairs::drop_invalid, true,
       "Drop non-finite, empty, wholly outside and duplicate boxes, and unreadable records"},
      {Repair::none, "--drop-empty-images", &Repairs::drop_empty_images, false,
       "Drop images that the fix left with no object"},
  });
  return kFlags;
}

std::string flags_for(Repair repair, RuleId rule) {
  if (repair == Repair::none) return {};
  if (repair == Repair::drop) return "--drop " + std::string(rule);
  return std::string(std::ranges::find(repair_flags(), repair, &RepairFlag::repair)->flag);
}

Repairs repairs_for(const Finding& finding) {
  Repairs repairs;
  const auto entry = std::ranges::find(repair_flags(), finding.fix, &RepairFlag::flag);
  if (entry != repair_flags().end()) {
    repairs.*entry->asked = true;
  } else if (finding.fix.starts_with("--drop ")) {
    repairs.drop = {finding.rule};
  }
  return repairs;
}

std::string fix_flags(const std::set<std::string>& fixes) {
  std::vector<std::string> flags(fixes.begin(), fixes.end());
  std::ranges::stable_sort(flags, {}, [](const std::string& flag) {
    return std::ranges::find(repair_flags(), flag, &RepairFlag::flag);
  });
  return join(flags, " ");
}

}  // namespace dsvalidate
