#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "checks/checks.h"
#include "checks/point_state.h"
#include "model/text.h"

namespace dsvalidate {
namespace {

/// What DeepLabCut, whose users know no other trainer, does with a point that it cannot place.
constexpr const char* kDropped = "the point is dropped without a word when the training dataset is made";

std::string position(const Keypoint& point) {
  return fmt::format("({}, {})", value_text(point.x), value_text(point.y));
}

Problem broken_point(const Keypoint& point, PointState state, const Traits& traits) {
  if (state == PointState::bad_flag) {
    return {
        .rule = "keypoint-visibility",
        .message = fmt::format("the visibility is {}, and must be 0, 1 or 2", value_text(point.visibility))};
  }
  std::string values = fmt::format("x is {} and y is {}", value_text(point.x), value_text(point.y));
  if (state == PointState::half_labelled) {
    return {.rule = "keypoint-half-labelled", .message = values + "; label the point again"};
  }
  if (point.visibility.present()) {
    values += fmt::format(", but visibility {} marks the point as labelled", value_text(point.visibility));
  }
  const bool infinite = std::isinf(point.x.number) || std::isinf(point.y.number);
  const bool text = point.x.state == Value::State::unparsable || point.y.state == Value::State::unparsable;
  Problem problem{.rule = "keypoint-not-finite", .message = values, .variant = infinite ? "infinite" : "nan"};
  if (text) {
    problem.variant = "text";
    problem.effect = Effect::crash;
    problem.consequence = "text among the coordinates stops the trainer as it reads them";
  } else if (traits.unlabelled == Traits::Unlabelled::by_empty_pair) {
    problem.effect = Effect::silently_wrong;
    problem.consequence = kDropped;
  }
  return problem;
}

std::optional<Problem> misplaced_point(const Keypoint& point, const Frame& frame, const Traits& traits) {
  const double x = point.x.number;
  const double y = point.y.number;
  const Rect pixels = in_pixels({x, y, x, y}, traits.unit, frame.size).value_or(Rect{x * 1e4, y * 1e4});
  if (x >= 0 && y >= 0 && pixels.xmin < 1 && pixels.ymin < 1) {
    return Problem{
        .rule = "keypoint-at-origin",
        .message = fmt::format("the point lies at {}, in the image's top left corner", position(point))};
  }
  // With no size, the top and left edges are still known.
  constexpr double kUnknown = std::numeric_limits<double>::infinity();
  const std::optional<Size> known = frame.bounds ? frame.bounds : frame.size;
  const Size bounds = known.value_or(Size{kUnknown, kUnknown});
  const double excess = std::max({-x, -y, x - bounds.width, y - bounds.height});
  if (traits.edge_is_outside ? excess < 0 : excess <= traits.tolerance) return std::nullopt;
  const std::string image = known && traits.unit == Unit::pixel ? size_text(bounds) + " image" : "image";
  Problem problem{.rule = "keypoint-out-of-bounds",
                  .message = fmt::format("the point lies at {}, {} the {}", position(point),
                                         excess == 0 ? "on the very edge of" : "outside", image)};
  if (traits.unlabelled == Traits::Unlabelled::by_empty_pair) problem.consequence = kDropped;
  return problem;
}

/// The labelled points of one object.
struct Labelled {
  std::uint64_t count = 0;
  Rect extent;

  void add(double x, double y) {
    if (count++ == 0) extent = {x, y, x, y};
    extent = {std::min(extent.xmin, x), std::min(extent.ymin, y), std::max(extent.xmax, x),
              std::max(extent.ymax, y)};
  }
};

std::optional<Problem> no_scale(const Labelled& points, const Frame& frame, const Traits& traits) {
  if (points.count == 0) return std::nullopt;
  if (points.count < 3) {
    return Problem{.rule = "keypoint-no-scale",
                   .message = fmt::format("only {}: too few to tell the instance's scale",
                                          counted(points.count, "point is labelled", "points are labelled"))};
  }
  const auto pixels = in_pixels(points.extent, traits.unit, frame.size);
  const Rect extent = pixels.value_or(points.extent);
  // OpenPifPaf gives up on a scale, the root of this area, under 0.1.
  if (extent.width() * extent.height() > (pixels ? 0.01 : 0)) return std::nullopt;
  return Problem{.rule = "keypoint-no-scale",
                 .message = fmt::format("the {} labelled points span no area", points.count)};
}

/// Returns whether any point of the object is marked, well or badly.
bool check_object(const Object& object, const Frame& frame, const Traits& traits, Problems& problems) {
  Labelled labelled;
  std::uint64_t marked = 0;
  for (std::uint32_t p = 0; p < object.keypoints.size(); ++p) {
    const Keypoint& point = object.keypoints[p];
    const PointState state = state_of(point, traits);
    if (state == PointState::unlabelled) continue;
    ++marked;
    if (state == PointState::labelled) labelled.add(point.x.number, point.y.number);
    auto problem = state == PointState::labelled ? misplaced_point(point, frame, traits)
                                                 : broken_point(point, state, traits);
    if (!problem) continue;
    problem->point = p;
    problems.push_back(std::move(*problem));
  }
  if (object.keypoint_total.present() && object.keypoint_total.number != static_cast<double>(marked)) {
    problems.push_back(
        {.rule = "keypoint-total",
         .message = fmt::format("num_keypoints is {}, but {}", value_text(object.keypoint_total),
                                counted(marked, "point is labelled", "points are labelled"))});
  }
  if (!traits.lists_all_points && object.keypoints.size() >= 3) {
    if (auto problem = no_scale(labelled, frame, traits)) problems.push_back(std::move(*problem));
  }
  return marked > 0;
}

}  // namespace

void check_keypoints(const Sample& sample, const Frame& frame, const CheckContext& context,
                     Problems& problems) {
  bool any_marked = false;
  for (std::uint32_t i = 0; i < sample.objects.size(); ++i) {
    if (sample.objects[i].keypoints.empty()) continue;
    const std::size_t first = problems.size();
    any_marked |= check_object(sample.objects[i], frame, context.traits, problems);
    for (std::size_t p = first; p < problems.size(); ++p) problems[p].object = i;
  }
  if (context.traits.lists_all_points && sample.kind == Sample::Kind::image && !any_marked) {
    problems.push_back({.rule = "frame-unlabelled", .message = "no body part is labelled in this frame"});
  }
}

}  // namespace dsvalidate
