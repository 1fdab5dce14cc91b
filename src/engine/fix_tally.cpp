#include "engine/fix_tally.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/findings.h"
#include "model/text.h"

namespace dsvalidate {
namespace {

using Counts = std::map<std::string, std::uint64_t>;

std::uint64_t total(const Counts& counts) {
  std::uint64_t sum = 0;
  for (const auto& [name, count] : counts) sum += count;
  return sum;
}

std::vector<std::string> classes_lost(const Counts& dropped, const Counts& before) {
  std::vector<std::string> lost;
  for (const auto& [name, count] : dropped) {
    const auto had = before.find(name);
    if (had != before.end() && had->second == count) lost.push_back(in_quotes(name));
  }
  return lost;
}

bool over_a_tenth(const Counts& dropped, const Counts& before) { return total(dropped) * 10 > total(before); }

}  // namespace

std::string class_name(const Object& object) {
  if (object.label) return *object.label;
  return object.class_id ? fmt::format("id {}", *object.class_id) : "no class";
}

void FixTally::add(const Sample& sample, const SampleFix& fix) {
  changed_ = changed_ || !fix.edits.empty();
  std::size_t drops = 0;
  bool unlabels = false;
  for (const FixStep& step : fix.steps) {
    ++result_.changes[std::string(step.action)];
    if (step.action == "drop-object") {
      const Object& object = sample.objects[*step.object];
      const std::string name = class_name(object);
      ++drops;
      // The first copy still labels the object.
      unlabels = unlabels || step.rule != "box-duplicate";
      ++dropped_[name];
      ++result_.dropped_by_class[name];
      boxes_dropped_ += object.box ? 1 : 0;
      if (step.rule == "box-too-small" || step.rule == "box-no-anchor") ++dropped_for_size_[name];
    }
    if (sink_) {
      sink_({place_in(dataset_, sample, step.object, step.point), std::string(step.action),
             std::string(step.rule), step.fields});
    }
  }
  if (unlabels && fix.fixed.kind == Sample::Kind::image) {
    ++(drops == sample.objects.size() ? result_.images_left_empty : result_.images_partly_labelled);
  }
  for (const Refusal& refusal : fix.refusals) {
    std::vector<LeftAlone>& list = result_.left_alone;
    auto known = std::ranges::find_if(list, [&](const LeftAlone& entry) {
      return entry.action == refusal.action && entry.reason == refusal.reason;
    });
    if (known == list.end()) {
      known = list.insert(known, {std::string(refusal.action), refusal.reason, 0,
                                  place_in(dataset_, sample, refusal.object)});
    }
    ++known->count;
  }
}

bool FixTally::judge_losses(const Counts& before) {
  const std::uint64_t had = total(before);
  result_.objects_before += had;
  if (dropped_.empty()) return false;
  if (total(dropped_) >= had) {
    result_.no_object_remains = true;
    result_.warnings.push_back(
        fmt::format("No object remains in {}: there is nothing left to train on.", dataset_.path));
  } else if (over_a_tenth(dropped_, before)) {
    result_.warnings.push_back(fmt::format("{} loses {} of its {} ({:.0f}%).", dataset_.path, total(dropped_),
                                           counted(had, "object"), 100.0 * total(dropped_) / had));
  }
  if (const auto lost = classes_lost(dropped_, before); !lost.empty()) {
    result_.warnings.push_back(fmt::format("{} loses every object of {} {}.", dataset_.path,
                                           lost.size() == 1 ? "class" : "classes", join(lost, ", ")));
  }
  const bool heavy =
      over_a_tenth(dropped_for_size_, before) || !classes_lost(dropped_for_size_, before).empty();
  if (heavy) {
    result_.warnings.emplace_back(
        "Small boxes alone do not cause a NaN loss, and an object without its box is learned as background.");
  }
  return heavy;
}

}  // namespace dsvalidate
