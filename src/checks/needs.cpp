#include "checks/needs.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "checks/stored.h"
#include "trainers/trainer.h"

namespace dsvalidate {

void Extras::add(const Seen& seen) {
  if (seen.sample.kind != Sample::Kind::image) return;
  const auto kind_of = [](const Object& object) {
    return std::pair(!object.mask.usable ? no_mask
                     : object.mask.png   ? png
                                         : floats,
                     std::ssize(object.keypoints));
  };
  // An image's objects are mostly alike, and are counted together.
  const std::vector<Object>& objects = seen.sample.objects;
  for (auto first = objects.begin(); first != objects.end();) {
    const auto kind = kind_of(*first);
    const auto end =
        std::find_if(first, objects.end(), [&](const Object& next) { return kind_of(next) != kind; });
    const auto count = static_cast<std::uint64_t>(end - std::exchange(first, end));
    by_mask[kind.first] += count;
    by_points[kind.second] += count;
  }
}

void Extras::merge(const Extras& later, std::uint64_t /*rows_before*/) {
  for (const auto& [kind, count] : later.by_mask) by_mask[kind] += count;
  for (const auto& [points, count] : later.by_points) by_points[points] += count;
}

void Extras::store(stored::State& out) const {
  store_counts(by_mask, *out.mutable_objects_by_mask());
  store_counts(by_points, *out.mutable_objects_by_points());
}

void Extras::load(const stored::State& in, const Origin& /*origin*/) {
  load_counts(in.objects_by_mask(), by_mask);
  load_counts(in.objects_by_points(), by_points);
}

void Extras::conclude(const Needs& needs, const Storage& storage, std::vector<LateProblem>& problems) const {
  std::uint64_t objects = 0;
  for (const auto& [kind, count] : by_mask) objects += count;
  const auto report = [&](std::string_view what, std::uint64_t count, const std::string& need,
                          const std::string& had) {
    problems.push_back(
        {.problem = {.rule = "config-needs",
                     .message = fmt::format("the config {}, but {} of {} {} {}", need, with_commas(count),
                                            counted(objects, "object"), count == 1 ? "has" : "have", had),
                     .variant = what,
                     .cases = count},
         .label = std::string(what)});
  };
  for (const auto& [kind, count] : by_mask) {
    if (kind == no_mask && needs.learns_masks) report("masks", count, "trains on masks", "none");
    if (kind == no_mask || !needs.loads_masks || !storage.records || (kind == png) == needs.png_masks)
      continue;
    report("mask_type", count, needs.png_masks ? "says mask_type: PNG_MASKS" : "lacks mask_type: PNG_MASKS",
           kind == png ? "a mask that is a PNG" : "a mask of floats");
  }
  for (const auto& [points, count] : by_points) {
    if (needs.keypoints == 0 || points == needs.keypoints) continue;
    report("keypoints", count, fmt::format("says num_keypoints: {}", needs.keypoints),
           points == 0 ? "none" : std::to_string(points));
  }
}

}  // namespace dsvalidate
