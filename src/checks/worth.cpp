#include "checks/worth.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "checks/geometry.h"
#include "checks/stored.h"

namespace dsvalidate {
namespace {

using WorthCounts = std::array<std::uint64_t, Worth::kCounts>;

/// Fewer objects than this may be so by design.
constexpr std::uint64_t kLeastForPattern = 10;

/// Hidden points are guessed at, and limbs pass the box of what is visible, so it has a margin.
bool near_box(const Rect& box, double x, double y) {
  constexpr double kMargin = 0.25;
  const double margin = kMargin * std::max(box.width(), box.height());
  return x >= box.xmin - margin && x <= box.xmax + margin && y >= box.ymin - margin && y <= box.ymax + margin;
}

void count_placement(const Object& object, const Seen& seen, WorthCounts& counts) {
  if (object.bounds() == nullptr || !object.doubt.empty()) return;
  const BoxState box = state_of(*object.bounds(), seen.canvas, seen.storage);
  if (!box.valid()) return;
  const bool fractions = seen.storage.unit == Unit::fraction;
  const Size size = fractions ? seen.canvas.size.value_or(Size{1000, 1000}) : Size{1, 1};
  const double ratio = size.width / size.height;
  std::size_t labelled = 0;
  std::size_t near = 0;
  std::size_t in_corner = 0;
  std::size_t near_if_exchanged = 0;
  for (const Keypoint& point : object.keypoints) {
    if (state_of(point, seen.storage) != PointState::labelled) continue;
    const double x = point.x.number;
    const double y = point.y.number;
    if (fractions && std::max(x, y) > kPastFractions) return;  // Pixels, which a finding of their own names.
    ++labelled;
    near += near_box(box.corners, x, y) ? 1 : 0;
    in_corner += std::max(x * size.width, y * size.height) <= 1 ? 1 : 0;
    // Fractions may have changed places before or after they were divided.
    near_if_exchanged += near_box(box.corners, y, x) || near_box(box.corners, y / ratio, x * ratio) ? 1 : 0;
  }
  if (labelled == 0) return;
  ++counts[Worth::posed];
  if (2 * near >= labelled) return;
  ++counts[Worth::apart];
  counts[Worth::at_origin] += in_corner == labelled ? 1 : 0;
  counts[Worth::exchanged] += near_if_exchanged == labelled ? 1 : 0;
}

void check_placement(const WorthCounts& counts, std::vector<LateProblem>& problems) {
  const std::uint64_t apart = counts[Worth::apart];
  if (apart < kLeastForPattern || 5 * apart < counts[Worth::posed]) return;
  const auto explains = [&](Worth::Count cause) { return 10 * counts[cause] >= 9 * apart; };
  Problem problem{
      .rule = "keypoint-box-mismatch",
      .message = share_text(apart, counts[Worth::posed], "object") + " have their points outside their box",
      .cases = apart};
  if (explains(Worth::at_origin)) {
    problem.message += ", in the image's first pixel: they were divided by the image's size once too often";
  } else if (explains(Worth::exchanged)) {
    problem.message += ", and inside it once x and y change places";
  } else {
    problem.message += ": the points may have another scale or origin than the boxes";
    problem.severity = Severity::warning;
  }
  problems.push_back({.problem = std::move(problem)});
}

void check_crowds(const WorthCounts& counts, std::vector<LateProblem>& problems) {
  const std::uint64_t crowds = counts[Worth::crowds];
  const bool all = crowds == counts[Worth::objects];
  if (crowds < (all ? 2 : kLeastForPattern) || 2 * crowds < counts[Worth::objects]) return;
  Problem problem{.rule = "iscrowd-widespread",
                  .message = share_text(crowds, counts[Worth::objects], "object") + " are marked as crowds",
                  .cases = crowds};
  if (!all) problem.severity = Severity::warning;
  problems.push_back({.problem = std::move(problem)});
}

}  // namespace

void Worth::add(const Seen& seen) {
  if (seen.sample.kind != Sample::Kind::image) return;
  for (const Object& object : seen.sample.objects) {
    ++counts[objects];
    counts[crowds] += object.crowd ? 1 : 0;
    if (object.keypoints.empty()) continue;
    ++counts[listing_points];
    if (std::ranges::all_of(object.keypoints, [&](const Keypoint& point) {
          return state_of(point, seen.storage) == PointState::unlabelled;
        }))
      continue;
    ++counts[marking_points];
    count_placement(object, seen, counts);
  }
}

void Worth::merge(const Worth& later, std::uint64_t /*rows_before*/) { add_each(counts, later.counts); }

void Worth::store(stored::State& out) const { store_counts(counts, *out.mutable_worth()); }
void Worth::load(const stored::State& in, const Origin& /*origin*/) { load_counts(in.worth(), counts); }

void Worth::conclude(const Loader& loader, std::vector<LateProblem>& problems) const {
  check_crowds(counts, problems);
  check_placement(counts, problems);
  // Other loaders leave such objects out, or may not be used for poses at all.
  if (loader.verifies && counts[listing_points] >= kLeastForPattern && counts[marking_points] == 0) {
    problems.push_back({.problem = {.rule = "split-empty",
                                    .message = fmt::format("no keypoint of any of its {} is labelled",
                                                           counted(counts[listing_points], "object")),
                                    .variant = "points",
                                    .cases = 1}});
  }
}

}  // namespace dsvalidate
