#include "engine/fix_tally.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/findings.h"
#include "model/text.h"

namespace dsvalidate {
namespace {

std::string counted_as(const Object& object) {
  if (object.label) return *object.label;
  return object.class_id ? fmt::format("id {}", *object.class_id) : "no class";
}

std::uint64_t total(const ClassCounts& counts) {
  std::uint64_t sum = 0;
  for (const auto& [name, count] : counts) sum += count;
  return sum;
}

std::vector<std::string> classes_lost(const ClassCounts& dropped, const ClassCounts& before) {
  std::vector<std::string> lost;
  for (const auto& [name, count] : dropped) {
    const auto had = before.find(name);
    if (had != before.end() && had->second == count) lost.push_back(in_quotes(name));
  }
  return lost;
}

bool over_a_tenth(const ClassCounts& dropped, const ClassCounts& before) {
  return total(dropped) * 10 > total(before);
}

void add_left_alone(std::vector<LeftAlone>& list, const LeftAlone& more) {
  const auto known = std::ranges::find_if(list, [&](const LeftAlone& entry) {
    return entry.action == more.action && entry.reason == more.reason;
  });
  if (known == list.end()) {
    list.push_back(more);
  } else {
    known->count += more.count;
  }
}

bool judge_losses(const Dataset& dataset, const FixCounts& counts, FixResult& result) {
  const auto records = counts.changes.find("drop-record");
  if (records != counts.changes.end()) {
    result.warnings.push_back(fmt::format("{} loses {}, with labels that could not be counted.", dataset.path,
                                          counted(records->second, "unreadable record")));
  } else if (counts.dropped.empty()) {
    return false;
  }
  const std::uint64_t had = total(counts.before);
  const std::uint64_t gone = total(counts.dropped);
  if (gone >= had) {
    result.no_object_remains = true;
    result.warnings.push_back(
        fmt::format("No object remains in {}: there is nothing left to train on.", dataset.path));
  } else if (over_a_tenth(counts.dropped, counts.before)) {
    result.warnings.push_back(fmt::format("{} loses {} of its {} ({:.0f}%).", dataset.path, gone,
                                          counted(had, "object"), 100.0 * gone / had));
  }
  if (const auto lost = classes_lost(counts.dropped, counts.before); !lost.empty()) {
    result.warnings.push_back(fmt::format("{} loses every object of {} {}.", dataset.path,
                                          lost.size() == 1 ? "class" : "classes", join(lost, ", ")));
  }
  const bool heavy = over_a_tenth(counts.dropped_for_size, counts.before) ||
                     !classes_lost(counts.dropped_for_size, counts.before).empty();
  if (heavy) {
    result.warnings.emplace_back(
        "Small boxes alone do not cause a NaN loss, and an object without its box is learned as background.");
  }
  return heavy;
}

}  // namespace

void count_classes(const Sample& sample, ClassCounts& counts) {
  for (const Object& object : sample.objects) ++counts[counted_as(object)];
}

void add_counts(ClassCounts& into, const ClassCounts& from) {
  for (const auto& [name, count] : from) into[name] += count;
}

void FixCounts::add(const Dataset& dataset, const Sample& sample, const SampleFix& fix,
                    const ChangeSink& sink) {
  changed = changed || !fix.edits.empty();
  std::size_t drops = 0;
  bool unlabels = false;
  for (const FixStep& step : fix.steps) {
    ++changes[std::string(step.action)];
    if (step.action == "drop-object") {
      const Object& object = sample.objects[*step.object];
      const std::string name = counted_as(object);
      ++drops;
      // The first copy still labels the object.
      unlabels = unlabels || step.rule != "box-duplicate";
      ++dropped[name];
      boxes_dropped += object.box ? 1 : 0;
      if (step.rule == "box-too-small" || step.rule == "box-no-anchor") ++dropped_for_size[name];
    }
    if (sink) {
      sink({place_in(dataset, sample, step.object, step.point), std::string(step.action),
            std::string(step.rule), step.fields});
    }
  }
  if (unlabels && fix.fixed.kind == Sample::Kind::image)
    ++(drops == sample.objects.size() ? images_left_empty : images_partly_labelled);
  for (const Refusal& refusal : fix.refusals) {
    add_left_alone(left_alone, {std::string(refusal.action), refusal.reason, 1,
                                place_in(dataset, sample, refusal.object)});
  }
}

void FixCounts::merge(const FixCounts& later) {
  changed = changed || later.changed;
  boxes_dropped += later.boxes_dropped;
  images_left_empty += later.images_left_empty;
  images_partly_labelled += later.images_partly_labelled;
  add_counts(changes, later.changes);
  add_counts(before, later.before);
  add_counts(dropped, later.dropped);
  add_counts(dropped_for_size, later.dropped_for_size);
  for (const LeftAlone& entry : later.left_alone) add_left_alone(left_alone, entry);
}

bool add_to_result(const Dataset& dataset, const FixCounts& counts, FixResult& result) {
  add_counts(result.changes, counts.changes);
  add_counts(result.dropped_by_class, counts.dropped);
  result.objects_before += total(counts.before);
  result.images_left_empty += counts.images_left_empty;
  result.images_partly_labelled += counts.images_partly_labelled;
  for (const LeftAlone& entry : counts.left_alone) add_left_alone(result.left_alone, entry);
  return judge_losses(dataset, counts, result);
}

}  // namespace dsvalidate
