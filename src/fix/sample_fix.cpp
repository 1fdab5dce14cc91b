#include "fix/sample_fix.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "checks/geometry.h"
#include "checks/repairs.h"
#include "checks/shapes.h"
#include "trainers/verdict.h"

namespace dsvalidate {
namespace {

constexpr std::string_view kNoBoxLeft = "none of the box would be left (see --drop-invalid)";

bool has_finite_box(const Object& object) {
  return object.bounds() != nullptr && is_finite(*object.bounds());
}

bool reaches_past_fractions(const Box& box) {
  return std::ranges::any_of(box, [](const Value& value) { return value.number > kPastFractions; });
}

bool points_reach_past_fractions(const Sample& sample, const Storage& storage) {
  return std::ranges::any_of(sample.objects, [&](const Object& object) {
    return std::ranges::any_of(object.keypoints, [&](const Keypoint& point) {
      const PointState state = state_of(point, storage);
      return (state == PointState::labelled || state == PointState::bad_flag) &&
             std::max(point.x.number, point.y.number) > kPastFractions;
    });
  });
}

/// Rules that fault the picture itself, and not its labels.
bool is_about_picture(std::string_view rule) {
  return rule == RuleId("split-leak") || rule == RuleId("image-duplicate") ||
         rule == RuleId("image-corrupt") || rule == RuleId("image-format");
}

template <typename Key, typename Result>
std::optional<Result> look_up(const std::map<Key, Result>& table, const std::optional<Key>& key) {
  const auto found = key ? table.find(*key) : table.end();
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

class Fixer {
 public:
  Fixer(const Sample& sample, SampleKey key, const FixPlan& plan, const CheckContext& context)
      : original_(sample),
        key_(key),
        plan_(plan),
        asked_(plan.repairs),
        context_(context),
        storage_(context.storage),
        draft_(sample, context.storage, plan.repairs.insist) {}

  SampleFix run() {
    mend();
    if (original_.kind == Sample::Kind::notice) return finish_notice();
    if (asked_.fix_text || asked_.mend_errors) part_polygons();
    for (const ClassStep& step : plan_.classes) change_classes(step);
    if (asked_.fix_sizes) fix_size();
    if (plan_.undo) undo(*plan_.undo);
    for (std::uint32_t i = 0; i < draft_.object_count(); ++i) {
      if (asked_.normalize && context_.loader.verifies) normalize_half(i);
      if (asked_.swap_coords) swap(i);
      if (asked_.clip) clip(i);
      if (asked_.clear_keypoints) clear_points(i);
    }
    if (asked_.relabel) relabel();
    // First of the drops, since it may clear the labelled points that keep an invalid box.
    if (!asked_.drop.empty()) drop_by_rule();
    if (asked_.drop_invalid) drop_invalid();
    if (asked_.min_size) drop_small(*asked_.min_size);
    keep_file_known();
    derive_fields();
    settle_empty_image();
    return draft_.finish();
  }

 private:
  const Sample& sample() const { return draft_.sample(); }
  const Canvas& canvas() const { return draft_.canvas(); }
  BoxState box_state(std::uint32_t i) const {
    return state_of(*sample().objects[i].bounds(), canvas(), storage_);
  }

  /// Every repair passes here. It asks whether the defects of `rule` are isolated, and then for a `reason` in
  /// the sample itself, and records a refusal.
  bool allowed(std::string_view action, RuleId rule, std::string_view reason,
               std::optional<std::uint32_t> object) {
    if (const std::string_view doubt = plan_.doubts.against(rule); !doubt.empty()) reason = doubt;
    if (!reason.empty()) draft_.refuse(action, reason, object);
    return reason.empty();
  }

  bool wants_mends(const Problem& problem) const {
    if (problem.mends.empty()) return false;
    // Its mend gives a class another id, which must wait until those have moved.
    const auto moves_ids = [](const ClassStep& step) { return !step.ids.empty(); };
    if (problem.rule == "label-background" && std::ranges::any_of(plan_.classes, moves_ids)) return false;
    if (asked_.*std::ranges::find(repair_flags(), problem.repair, &RepairFlag::repair)->asked) return true;
    if (!asked_.mend_errors) return false;
    const Verdict verdict = verdict_on(problem, context_.trainer, storage_.format);
    return verdict.reported && verdict.severity == Severity::error;
  }

  static bool needs_area(const Problem& problem) {
    return std::ranges::any_of(problem.mends, &Mend::ends_in_area);
  }

  void mend() {
    for (std::size_t i = 0; i < original_.problems.size(); ++i) {
      if (!needs_area(original_.problems[i]) && wants_mends(original_.problems[i])) draft_.mend(i);
    }
  }

  /// Ultralytics keeps only the first of two polygons that have one class and one extent.
  void part_polygons() {
    if (!context_.loader.verifies || context_.loader.task != Loader::Task::segment) return;
    Problems problems;
    check_verified(original_, canvas(), context_, problems);
    for (const Problem& problem : problems) {
      if (problem.rule == "box-duplicate" && problem.repair == Repair::fix_text)
        draft_.narrow_polygon(problem.rule, *problem.object);
    }
  }

  /// Its mask's, or else its box's. Empty unless that is a number above 0.
  std::optional<std::string> area_of(const Object& object) const {
    double area = object.mask.area;
    if (area <= 0 && object.box) {
      const Rect box = corners_of(*object.box, storage_.convention);
      area = std::abs(box.width() * box.height());
    }
    if (area <= 0 || !std::isfinite(area)) return std::nullopt;
    return fmt::format("{:.10g}", area);
  }

  /// Last of the repairs, since it reads what the others left.
  void derive_fields() {
    for (std::size_t i = 0; i < original_.problems.size(); ++i) {
      const Problem& problem = original_.problems[i];
      if (!needs_area(problem) || !wants_mends(problem)) continue;
      const Object& object = sample().objects[*problem.object];
      const std::optional<std::string> area = area_of(object);
      const RuleId rests_on = object.mask.area > 0 ? problem.rule : RuleId("box-out-of-bounds");
      if (allowed("fix-fields", rests_on, area ? "" : "no box or mask gives an area", problem.object))
        draft_.mend(i, *area);
    }
    if (!asked_.fix_fields || storage_.records) return;
    for (std::uint32_t i = 0; i < draft_.object_count(); ++i) {
      const Object& object = sample().objects[i];
      if (object.keypoint_total.present() && !object.keypoints.empty()) {
        draft_.set_derived("keypoint-total", i, "num_keypoints", &Object::keypoint_total,
                           Value::computed(flagged_points(object)));
      }
      const std::optional<std::string> area = object.mask.area > 0 ? std::nullopt : area_of(object);
      if (!area || !(object.area.number > 0) || area == area_of(original_.objects[i])) continue;
      Value value = parse_value(*area, 0);
      value.length = 0;
      draft_.set_derived({}, i, "area", &Object::area, value);
    }
  }

  SampleFix finish_notice() {
    if (asked_.sync_from.empty()) return draft_.finish();
    const auto is_about_copies = [](const Problem& problem) { return problem.rule == "dlc-h5-mismatch"; };
    if (std::ranges::any_of(original_.problems, is_about_copies)) draft_.sync_copies();
    SampleFix result = draft_.finish();
    std::erase_if(result.fixed.problems, is_about_copies);
    return result;
  }

  void change_classes(const ClassStep& step) {
    if (!step.files.empty() && !step.files[original_.file]) return;
    for (std::uint32_t i = 0; i < draft_.object_count(); ++i) {
      const Object& object = sample().objects[i];
      const bool own_text = object.label && storage_.editable.class_names != Editable::Names::none;
      if (!own_text && !object.class_id) continue;
      std::optional<std::int64_t> id;
      if (object.class_id)
        id = own_text ? look_up(step.ids_by_text, object.label) : look_up(step.ids, object.class_id);
      draft_.set_class(step.action, {}, i, look_up(step.names, object.label), id);
    }
  }

  void fix_size() {
    if (const auto size = size_to_declare(sample(), canvas(), storage_)) {
      const RuleId rule = canvas().size_invalid ? RuleId("image-size-invalid") : "image-size-mismatch";
      if (!allowed("fix-sizes", rule, {}, {})) return;
      const auto keep_or = [](const Value& old, double side) {
        return old.number == side ? old : Value::computed(side);
      };
      draft_.set_size("fix-sizes", rule, keep_or(sample().width, size->width),
                      keep_or(sample().height, size->height));
    } else if (canvas().size_invalid || canvas().size_mismatch) {
      const bool seen = sample().probed && sample().probed->has_size();
      draft_.refuse("fix-sizes",
                    seen ? "the labels do not fit the real image" : "the image was not found (see --images)");
    }
  }

  void undo(Explanation explanation) {
    const auto reading = reading_under(explanation, sample(), canvas(), storage_);
    if (!reading) return;
    const bool of_unit = explanation == Explanation::pixels || explanation == Explanation::fractions;
    // A few boxes may have been written in the right unit; and points may be right where boxes are not.
    const auto has_fault = [&](bool past_fractions) {
      return !of_unit || past_fractions == (explanation == Explanation::pixels);
    };
    const bool points = has_fault(points_reach_past_fractions(sample(), storage_));
    const std::string_view rule = rule_of(explanation);
    for (std::uint32_t i = 0; i < draft_.object_count(); ++i) {
      const Object& object = sample().objects[i];
      const bool mask_vouches = object.mask.extent && has_finite_box(object) &&
                                !bad_as_read(object, canvas(), storage_) &&
                                !fits(object, *reading, canvas(), storage_);
      if (has_finite_box(object) && has_fault(reaches_past_fractions(*object.bounds())) &&
          why_not_swap(object).empty() && !mask_vouches) {
        draft_.set_box("normalize", rule, i, reread(*object.bounds(), *reading, storage_));
      }
      if (points) scale_points(i, *reading, rule);
    }
    if (reading->exchange_size)
      draft_.set_size("normalize", rule, Value(sample().height), Value(sample().width));
    draft_.measure_canvas();
  }

  void normalize_half(std::uint32_t i) {
    const Object& object = sample().objects[i];
    const InPixels half = half_in_pixels(object, canvas(), storage_);
    if (half == InPixels::nothing) return;
    const Reading reading = *reading_under(Explanation::pixels, sample(), canvas(), storage_);
    if (half == InPixels::points) {
      scale_points(i, reading, "coords-not-normalized");
    } else if (allowed("normalize", "box-out-of-bounds", {}, i)) {
      draft_.set_box("normalize", "box-out-of-bounds", i, reread(*object.box, reading, storage_));
    }
  }

  void scale_points(std::uint32_t i, const Reading& reading, std::string_view rule) {
    if (reading.x_scale == 1 && reading.y_scale == 1) return;
    const std::vector<Keypoint>& points = sample().objects[i].keypoints;
    for (std::uint32_t p = 0; p < points.size(); ++p) {
      const Keypoint& point = points[p];
      const PointState state = state_of(point, storage_);
      if (state != PointState::labelled && state != PointState::bad_flag) continue;
      draft_.set_point(rule, i, p, stored_value(point.x.number * reading.x_scale, point.x.decimals, storage_),
                       stored_value(point.y.number * reading.y_scale, point.y.decimals, storage_));
    }
  }

  void swap(std::uint32_t i) {
    const Object& object = sample().objects[i];
    if (object.bounds() != nullptr && box_state(i).swapped &&
        allowed("swap-coords", "box-swapped", why_not_swap(object), i)) {
      draft_.set_box("swap-coords", "box-swapped", i, with_corners_ordered(*object.bounds(), storage_));
    }
  }

  void clip(std::uint32_t i) {
    const Object& object = sample().objects[i];
    const bool box_overshoots = object.bounds() != nullptr && box_state(i).overshoot != Overshoot::none;
    const bool cuts = polygons_overshoot(object, canvas(), storage_);
    if (!box_overshoots && !cuts) return;
    const RuleId rule = box_overshoots ? RuleId("box-out-of-bounds") : RuleId("mask-out-of-bounds");
    if (!allowed("clip", rule, why_not_clip(object, canvas(), storage_), i)) return;
    if (cuts) return cut_polygons(rule, i);
    if (!object.box) return;
    if (const auto box = clipped(*object.box, sample(), canvas(), storage_)) {
      draft_.set_box("clip", rule, i, *box);
    } else {
      draft_.refuse("clip", kNoBoxLeft, i);
    }
  }

  void cut_polygons(RuleId rule, std::uint32_t i) {
    const Object& object = sample().objects[i];
    if (object.box && box_state(i).swapped)
      return draft_.refuse("clip", "the polygon's box has swapped corners (see --swap-coords)", i);
    const Outline before = sample().outline_of(object);
    Cut cut = cut_to_image(before, *canvas().bounds, storage_);
    if (!cut.refusal.empty()) return draft_.refuse("clip", cut.refusal, i);
    std::optional<Box> box;
    if (object.box) {
      box = clipped(following(*object.box, *object.mask.extent, cut.extent, storage_), sample(), canvas(),
                    storage_);
      if (!box || !state_of(*box, canvas(), storage_).valid()) return draft_.refuse("clip", kNoBoxLeft, i);
    }
    draft_.set_outline(rule, i, before, std::move(cut), box);
  }

  void clear_points(std::uint32_t i) {
    for (std::uint32_t p = 0; p < sample().objects[i].keypoints.size(); ++p) {
      const PointState state = state_of(sample().objects[i].keypoints[p], storage_);
      if (!is_clearable(state)) continue;
      const RuleId rule = state == PointState::half_labelled ? RuleId("keypoint-half-labelled")
                          : state == PointState::not_finite  ? RuleId("keypoint-not-finite")
                                                             : RuleId("keypoint-visibility");
      if (allowed("clear-keypoint", rule, {}, i)) draft_.clear_point(rule, i, p);
    }
  }

  void relabel() {
    const std::vector<Object>& objects = sample().objects;
    const auto has_id = [](const Object& object) { return object.class_id.has_value(); };
    const auto resolves = [&](const Object& object) {
      return id_from_text(object, sample(), context_).has_value();
    };
    // A list of ids can only be added whole.
    const bool can_add = std::ranges::none_of(objects, has_id) && std::ranges::all_of(objects, resolves) &&
                         original_.problems.empty();
    for (std::uint32_t i = 0; i < objects.size(); ++i) {
      const auto id = id_from_text(objects[i], sample(), context_);
      if (id && (can_add || has_id(objects[i])))
        draft_.set_class("relabel", has_id(objects[i]) ? "label-mismatch" : "", i, {}, id);
    }
  }

  void drop_invalid() {
    if (original_.kind == Sample::Kind::damage) {
      const RuleId rule =
          original_.problems.empty() ? RuleId("record-corrupt") : original_.problems.front().rule;
      if (allowed("drop", "file-malformed", original_.drop_blocker, {})) draft_.drop_sample(rule);
      return;
    }
    const auto drop = [&](RuleId rule, std::uint32_t i) {
      if (allowed("drop", rule, why_not_drop_invalid(sample().objects[i], sample(), canvas(), storage_), i))
        draft_.drop_object(rule, i);
    };
    for (std::uint32_t i = 0; i < draft_.object_count(); ++i) {
      const RuleId rule = sample().objects[i].bounds() != nullptr ? invalid_rule(box_state(i)) : RuleId();
      if (!rule.empty()) drop(rule, i);
    }
    for (const auto& [later, first, many] : duplicate_boxes(sample(), canvas(), storage_)) {
      if (many && !asked_.insist) {
        draft_.refuse("drop", "the box stands three times or more, as if in the frames of a video", later);
      } else if (sample().objects[later].rest != sample().objects[first].rest && !asked_.insist) {
        draft_.refuse("drop", "the two objects differ in more than their ids, as in a caption", later);
      } else {
        drop("box-duplicate", later);
      }
    }
  }

  void drop_small(const MinSize& least) {
    const bool needs_size = least.in_pixels != (storage_.unit == Unit::pixel);
    for (std::uint32_t i = 0; i < draft_.object_count(); ++i) {
      if (sample().objects[i].bounds() == nullptr || draft_.is_dropped(i)) continue;
      const BoxState state = box_state(i);
      if (!state.valid()) continue;
      if (needs_size && !canvas().size) {
        draft_.refuse("drop", "the image's size is not known, so neither is the box's", i);
      } else if (smaller_than(state.corners, least.value, least.in_pixels, canvas(), storage_) &&
                 allowed("drop", "box-too-small", why_not_drop(sample(), canvas()), i)) {
        draft_.drop_object("box-too-small", i);
      }
    }
  }

  void drop_by_rule() {
    Problems problems = original_.problems;
    if (const auto late = plan_.late.find(key_); late != plan_.late.end()) {
      problems.insert(problems.end(), late->second.begin(), late->second.end());
    }
    check_sample(sample(), canvas(), context_, problems);
    if (!drop_problems(problems)) return;
    // Clearing points can leave a frame or an object with a finding that it did not have.
    problems.clear();
    check_keypoints(sample(), canvas(), context_, problems);
    drop_problems(problems);
  }

  void drop_image(std::string_view rule) {
    const bool must_move = context_.loader.unlisted_images_train && !sample().image_file.empty();
    const bool can_move = plan_.own_images.contains(sample().image_file);
    if (rule == RuleId("split-leak") && plan_.in_two_splits.contains(key_)) {
      draft_.refuse("drop",
                    "the one image is listed in both splits, and would leave both; take it out of one list");
    } else if (must_move && !can_move) {
      draft_.refuse("drop",
                    "the image file would stay and be trained on as background, since it lies outside the "
                    "dataset's folder or another sample needs it; move it away with its labels");
    } else {
      draft_.drop_sample(rule, can_move && (must_move || is_about_picture(rule)));
    }
  }

  /// Returns whether it cleared a point.
  bool drop_problems(const Problems& problems) {
    bool cleared = false;
    for (const Problem& problem : problems) {
      if (std::ranges::find(asked_.drop, std::string_view(problem.rule)) == asked_.drop.end()) continue;
      // It was found before any class was renamed.
      if (problem.rule == "label-spelling" && problem.object && *problem.object < draft_.object_count() &&
          sample().objects[*problem.object].label != original_.objects[*problem.object].label)
        continue;
      if (!problem.object || *problem.object >= draft_.object_count()) {
        if (allowed("drop", problem.rule, {}, {})) drop_image(problem.rule);
      } else if (problem.point) {
        if (!allowed("drop", problem.rule, canvas().doubt(), problem.object)) continue;
        draft_.clear_point(problem.rule, *problem.object, *problem.point);
        cleared = true;
      } else if (allowed("drop", problem.rule, why_not_drop(sample(), canvas()), problem.object)) {
        draft_.drop_object(problem.rule, *problem.object);
      }
    }
    return cleared;
  }

  /// A file with nothing but junk would be passed over as some other text, and its errors with it.
  void keep_file_known() {
    if (draft_.objects_left() == 0) return;
    std::optional<std::uint32_t> last;
    for (std::uint32_t i = 0; i < draft_.object_count(); ++i) {
      if (sample().objects[i].junk) continue;
      if (!draft_.is_dropped(i)) return;
      last = i;
    }
    if (!last) return;
    draft_.keep_object(*last);
    draft_.refuse("drop",
                  "only rows that cannot be read would be left in the file; mend those, or drop them too",
                  last);
  }

  bool no_point_is_labelled() const {
    return std::ranges::all_of(sample().objects, [&](const Object& object) {
      return std::ranges::all_of(object.keypoints, [&](const Keypoint& point) {
        return state_of(point, storage_) == PointState::unlabelled;
      });
    });
  }

  void settle_empty_image() {
    if (!draft_.is_changed() || draft_.is_gone() || draft_.object_count() == 0) return;
    if (storage_.lists_all_points ? !no_point_is_labelled() : draft_.objects_left() > 0) return;
    if (asked_.drop_empty_images) {
      drop_image("");
    } else if (storage_.image_needs_object) {
      draft_.keep_object(draft_.object_count() - 1);
      draft_.refuse("drop", kLastObject, draft_.object_count() - 1);
    }
  }

  const Sample& original_;
  SampleKey key_;
  const FixPlan& plan_;
  const Repairs& asked_;
  const CheckContext& context_;
  const Storage& storage_;
  Draft draft_;
};

}  // namespace

SampleFix fix_sample(const Sample& sample, SampleKey key, const FixPlan& plan, const CheckContext& context) {
  return Fixer(sample, key, plan, context).run();
}

}  // namespace dsvalidate
