#include "fixes/guards.h"

#include <algorithm>

#include "fixes/box_edits.h"

namespace dsvalidate {
namespace {

constexpr std::string_view kDerived = "the box is only the extent of a polygon";
constexpr std::string_view kPixels = "the box looks like pixels, so it is a real object in the wrong unit";

bool is_in_pixels_by_mistake(const Object& object, const Traits& traits) {
  return traits.unit == Unit::fraction && is_finite(*object.box) &&
         looks_like_pixels(ordered(corners_of(*object.box, traits.convention)));
}

bool has_labelled_point(const Object& object) {
  return std::ranges::any_of(object.keypoints, [](const Keypoint& point) {
    return point.x.finite() && point.y.finite() && point.visibility.number != 0 &&
           (point.visibility.present() || point.x.number != 0 || point.y.number != 0);
  });
}

Rect inside(const Rect& r, const Size& size) {
  return {std::clamp(r.xmin, 0.0, size.width), std::clamp(r.ymin, 0.0, size.height),
          std::clamp(r.xmax, 0.0, size.width), std::clamp(r.ymax, 0.0, size.height)};
}

bool all_boxes_fit(const Sample& sample, const Size& size, const Traits& traits) {
  const Frame frame{.declared = size, .size = size, .bounds = traits.unit == Unit::pixel ? size : Size{1, 1}};
  return std::ranges::all_of(sample.objects, [&](const Object& object) {
    if (object.mask.size && *object.mask.size != size) return false;
    if (!object.box) return true;
    Rect corners = corners_of(*object.box, traits.convention);
    if (is_in_pixels_by_mistake(object, traits)) corners = *in_fractions(corners, Unit::pixel, size);
    return !is_finite(*object.box) || state_of(corners, frame, traits).overshoot <= Overshoot::slight;
  });
}

bool drop_invalid_takes(std::uint32_t index, const Sample& sample, const Frame& frame, const Traits& traits) {
  if (!why_not_drop_invalid(sample.objects[index], sample, frame, traits).empty()) return false;
  if (!traits.image_needs_object || index + 1 < sample.objects.size()) return true;
  return !std::ranges::all_of(sample.objects, [&](const Object& object) {
    return object.box && !invalid_rule(state_of(*object.box, frame, traits)).empty();
  });
}

std::string_view fix_for_box(const Problem& problem, const Sample& sample, const Frame& frame,
                             const Traits& traits) {
  const Object& object = sample.objects[*problem.object];
  if (problem.rule == "box-swapped") return why_not_swap(object).empty() ? "--swap-coords" : "";
  const BoxState state = state_of(*object.box, frame, traits);
  if (problem.rule == "box-out-of-bounds") {
    if (why_not_clip(object, state, frame, traits).empty() && clipped(*object.box, sample, frame, traits))
      return "--clip";
    if (invalid_rule(state).empty()) return {};
  } else if (problem.rule != "box-not-finite" && problem.rule != "box-empty" &&
             problem.rule != "box-duplicate") {
    return {};
  }
  return drop_invalid_takes(*problem.object, sample, frame, traits) ? "--drop-invalid" : "";
}

}  // namespace

std::string_view why_not_swap(const Object& object) { return object.box_is_derived ? kDerived : ""; }

std::string_view why_not_clip(const Object& object, const BoxState& state, const Frame& frame,
                              const Traits& traits) {
  if (object.box_is_derived) return kDerived;
  if (!frame.doubt().empty()) return frame.doubt();
  const Rect corners = ordered(state.corners);
  if (is_in_pixels_by_mistake(object, traits)) return kPixels;
  if (object.mask.extent &&
      (disagrees_with_mask(corners, *object.mask.extent, kMaskMismatchIou) ||
       disagrees_with_mask(inside(corners, *frame.bounds), inside(*object.mask.extent, *frame.bounds),
                           kMaskAgreementIou))) {
    return "the box disagrees with its polygon, and should be computed from it again";
  }
  return {};
}

std::string_view why_not_drop(const Sample& sample, const Frame& frame) {
  return sample.drop_blocker.empty() ? frame.doubt() : sample.drop_blocker;
}

std::string_view why_not_drop_invalid(const Object& object, const Sample& sample, const Frame& frame,
                                      const Traits& traits) {
  if (is_in_pixels_by_mistake(object, traits)) return kPixels;
  if (has_labelled_point(object)) return "the object has labelled keypoints";
  if (object.mask.usable) return "the object has a usable mask";
  return why_not_drop(sample, frame);
}

std::string_view invalid_rule(const BoxState& state) {
  if (!state.finite) return "box-not-finite";
  if (state.empty) return "box-empty";
  return state.outside ? "box-out-of-bounds" : "";
}

std::optional<Size> size_to_declare(const Sample& sample, const Frame& frame, const Traits& traits) {
  if (!(frame.size_invalid || frame.size_mismatch) || !sample.probed) return std::nullopt;
  const Size stored = sample.probed->stored_size();
  if (std::min(stored.width, stored.height) < kLeastImageSide) return std::nullopt;
  for (const Size& size : {traits.embeds_images ? stored : sample.probed->shown_size(), stored}) {
    if (all_boxes_fit(sample, size, traits)) return size;
  }
  return std::nullopt;
}

std::optional<std::int64_t> id_from_text(const Object& object, const Sample& sample,
                                         const CheckContext& context) {
  if (context.traits.class_key != Traits::ClassKey::text_then_id || context.label_map == nullptr ||
      sample.ids_from_zero || !object.label) {
    return std::nullopt;
  }
  const auto id = context.label_map->id_of(*object.label);
  // A faulty map must not turn an object into background.
  return id > 0 ? id : std::nullopt;
}

std::string_view fix_for(const Problem& problem, const Sample& sample, const Frame& frame,
                         const CheckContext& context) {
  const std::string_view rule = problem.rule;
  if (sample.kind == Sample::Kind::damage) return sample.drop_blocker.empty() ? "--drop-invalid" : "";
  if (rule == "image-size-invalid" || rule == "image-size-mismatch") {
    return size_to_declare(sample, frame, context.traits) ? "--fix-sizes" : "";
  }
  if (!problem.object || *problem.object >= sample.objects.size()) return {};
  if (rule == "label-mismatch") return "--relabel";
  if (problem.point) {
    if (rule == "keypoint-out-of-bounds") return frame.doubt().empty() ? "--drop keypoint-out-of-bounds" : "";
    const bool broken =
        rule == "keypoint-not-finite" || rule == "keypoint-half-labelled" || rule == "keypoint-visibility";
    return broken ? "--clear-keypoints" : "";
  }
  const bool of_box = rule.starts_with("box-") && sample.objects[*problem.object].box;
  return of_box ? fix_for_box(problem, sample, frame, context.traits) : "";
}

bool works_despite_cause(std::string_view rule, std::string_view fix) {
  return fix == "--clear-keypoints" || fix == "--relabel" ||
         (fix == "--drop-invalid" && !rule.starts_with("box-"));
}

}  // namespace dsvalidate
