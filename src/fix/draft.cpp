#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "checks/geometry.h"
#include "checks/repairs.h"
#include "fix/sample_fix.h"
#include "formats/text_samples.h"
#include "syntax/json.h"

namespace dsvalidate {
namespace {

constexpr std::string_view kOverflow = "the result would be too large to be a number";

/// A float32 is told as the short decimal that it stands for: 0.8, not 0.800000011920929.
std::optional<double> told(const Value& value, const Storage& storage) {
  if (!value.present()) return std::nullopt;
  // Going through a fraction costs a percentage its last bit.
  if (storage.percent) return parse_value(fmt::format("{:.15g}", value.number), 0).number;
  if (!storage.float32) return value.number;
  return parse_value(fmt::format("{}", static_cast<float>(value.number)), 0).number;
}

ChangedField field(std::string_view name, const Value& before, const Value& after, const Storage& storage) {
  return {std::string(name), told(before, storage), told(after, storage)};
}

ChangedField coordinate(std::string_view name, const Value& before, const Value& after,
                        const Storage& storage) {
  return field(name, as_written(before, storage), as_written(after, storage), storage);
}

std::vector<std::vector<double>> numbers_in(const Outline& outline, const Storage& storage) {
  std::vector<std::vector<double>> lists;
  for (const Polygon& part : parts_of(outline)) {
    std::vector<double>& list = lists.emplace_back();
    for (const auto& [x, y] : part.vertices) {
      for (const Value& value : {x, y}) list.push_back(*told(as_written(value, storage), storage));
    }
  }
  return lists;
}

/// Turns a JSON value into the number, or else the text, that it stands for.
void decode(std::optional<std::string>& text, std::optional<double>& number) {
  if (!text) return;
  if (const Value value = parse_value(*text, 0); value.present()) {
    number = value.number;
    text.reset();
  } else {
    text = json::text_of(*text);
  }
}

}  // namespace

Draft::Draft(const Sample& original, const Storage& storage, bool insist)
    : original_(original),
      storage_(storage),
      insist_(insist),
      result_{.fixed = original},
      dropped_(original.objects.size()) {
  measure_canvas();
}

void Draft::measure_canvas() {
  canvas_ = canvas_of(result_.fixed, storage_);
  canvas_.overrun = canvas_.overrun && !insist_;
}

void Draft::mend(std::size_t problem, const std::string& area) {
  const Problem& found = original_.problems[problem];
  const std::string_view flag = std::ranges::find(repair_flags(), found.repair, &RepairFlag::repair)->flag;
  FixStep step{.action = found.repair == Repair::clear_keypoints ? "clear-keypoint" : flag.substr(2),
               .rule = found.rule,
               .object = found.object,
               .point = found.point,
               .is_mend = true};
  for (const Mend& part : found.mends) {
    if (part.field.empty()) continue;
    // Each file that moves is a change of its own.
    if (part.field == kPlaceField && !step.fields.empty()) {
      result_.steps.push_back(step);
      step.fields.clear();
    }
    step.fields.push_back({.name = std::string(part.field),
                           .text_before = part.before,
                           .text_after = part.ends_in_area ? area : part.after.value_or(part.text)});
    if (!part.in_json) continue;
    ChangedField& changed = step.fields.back();
    decode(changed.text_before, changed.before);
    decode(changed.text_after, changed.after);
  }
  result_.steps.push_back(std::move(step));
  mended_[problem] = area;
}

void Draft::set_derived(std::string_view rule, std::uint32_t object, std::string_view name,
                        Value Object::* member, const Value& value) {
  Value& current = result_.fixed.objects[object].*member;
  if (current.number == value.number) return;
  result_.steps.push_back({.action = "fix-fields",
                           .rule = rule,
                           .object = object,
                           .fields = {field(name, current, value, storage_)}});
  derived_.emplace_back(object, SetValue{current, value});
  current = value;
}

void Draft::set_size(std::string_view action, std::string_view rule, const Value& width,
                     const Value& height) {
  Sample& fixed = result_.fixed;
  if (unchanged(fixed.width, width) && unchanged(fixed.height, height)) return;
  if (!storage_.editable.size) return refuse(action, "these labels have no place for an image's size");
  result_.steps.push_back({.action = action,
                           .rule = rule,
                           .fields = {field("width", fixed.width, width, storage_),
                                      field("height", fixed.height, height, storage_)}});
  fixed.width = width;
  fixed.height = height;
  fixed.sizes_differ = false;
  measure_canvas();
}

void Draft::set_box(std::string_view action, std::string_view rule, std::uint32_t object, const Box& box) {
  if (!std::ranges::all_of(box, &Value::finite)) return refuse(action, kOverflow, object);
  Box& current = *result_.fixed.objects[object].box;
  FixStep step{.action = action, .rule = rule, .object = object};
  const auto names = value_names(storage_.convention);
  for (std::size_t i = 0; i < box.size(); ++i) {
    if (!unchanged(current[i], box[i]))
      step.fields.push_back(coordinate(names[i], current[i], box[i], storage_));
  }
  if (step.fields.empty()) return;
  result_.steps.push_back(std::move(step));
  current = box;
}

void Draft::set_outline(std::string_view rule, std::uint32_t object, const Outline& before, Cut cut,
                        const std::optional<Box>& box) {
  const std::size_t steps = result_.steps.size();
  if (box) set_box("clip", rule, object, *box);
  if (result_.steps.size() == steps)
    result_.steps.push_back({.action = "clip", .rule = rule, .object = object});
  std::vector<ChangedField>& fields = result_.steps.back().fields;
  Object& fixed = result_.fixed.objects[object];
  if (fixed.area.present() && cut.area.present() && !unchanged(fixed.area, cut.area)) {
    // A writer of "9100.0" gets no "9100".
    if (fixed.area.decimals > 0) cut.area.decimals = std::max<std::uint8_t>(cut.area.decimals, 1);
    fields.push_back(field("area", fixed.area, cut.area, storage_));
    derived_.emplace_back(object, SetValue{fixed.area, cut.area});
    fixed.area = cut.area;
  }
  fields.push_back({.name = "polygons",
                    .polygons_before = numbers_in(before, storage_),
                    .polygons_after = numbers_in(cut.outline, storage_)});
  for (SetPolygon& edit : cut.edits) derived_.emplace_back(object, std::move(edit));
  fixed.set_outline(std::move(cut.outline), storage_.convention);
  if (cut.area.present()) fixed.mask.area = cut.area.number;
}

void Draft::narrow_polygon(std::string_view rule, std::uint32_t object) {
  constexpr double kStep = 1e-6;  // Over ten times what a float32 tells apart.
  Object& fixed = result_.fixed.objects[object];
  Polygon polygon = std::get<Polygon>(fixed.outline);
  const Value end = std::ranges::max(polygon.vertices, {}, [](const Vertex& one) { return one.x.number; }).x;
  const Value inner = stored_value(end.number - kStep, end.decimals, storage_);
  for (Vertex& vertex : polygon.vertices) {
    if (vertex.x.number <= inner.number) continue;
    derived_.emplace_back(object, SetValue{vertex.x, inner});
    vertex.x = inner;
  }
  result_.steps.push_back({.action = "fix-text",
                           .rule = rule,
                           .object = object,
                           .fields = {field("xmax", end, inner, storage_)}});
  fixed.set_outline(std::move(polygon), storage_.convention);
}

void Draft::set_point(std::string_view rule, std::uint32_t object, std::uint32_t point, const Value& x,
                      const Value& y) {
  if (!x.finite() || !y.finite()) return refuse("normalize", kOverflow, object);
  Keypoint& current = result_.fixed.objects[object].keypoints[point];
  if (unchanged(current.x, x) && unchanged(current.y, y)) return;
  result_.steps.push_back({"normalize",
                           rule,
                           object,
                           point,
                           {field("x", current.x, x, storage_), field("y", current.y, y, storage_)}});
  current.x = x;
  current.y = y;
}

void Draft::set_class(std::string_view action, std::string_view rule, std::uint32_t object,
                      const std::optional<std::string>& name, std::optional<std::int64_t> id) {
  Object& current = result_.fixed.objects[object];
  FixStep step{.action = action, .rule = rule, .object = object};
  if (id && id != current.class_id) {
    if (!storage_.editable.class_ids)
      return refuse(action, "this format's class ids cannot be rewritten", object);
    step.fields.push_back({"class_id", std::optional<double>(current.class_id), static_cast<double>(*id)});
    current.class_id = id;
  }
  if (name && name != current.label) {
    // Otherwise the name stands only in the list of classes.
    if (storage_.editable.class_names != Editable::Names::none)
      step.fields.push_back({.name = "class", .text_before = current.label, .text_after = name});
    current.label = name;
  }
  if (!step.fields.empty()) result_.steps.push_back(std::move(step));
}

void Draft::clear_point(std::string_view rule, std::uint32_t object, std::uint32_t point) {
  Object& owner = result_.fixed.objects[object];
  Keypoint& current = owner.keypoints[point];
  if (state_of(current, storage_) == PointState::unlabelled) return;
  if (!storage_.editable.clears_points)
    return refuse("clear-keypoint", "this format cannot mark a point as not labelled", object);
  const bool flagged = current.visibility.state != Value::State::missing || current.visibility.length > 0;
  const Value nowhere = storage_.unlabelled == Storage::Unlabelled::by_flag ? Value::computed(0) : Value{};
  const Keypoint cleared{nowhere, nowhere, flagged ? Value::computed(0) : Value{}};
  FixStep step{"clear-keypoint",
               rule,
               object,
               point,
               {field("x", current.x, nowhere, storage_), field("y", current.y, nowhere, storage_)}};
  if (flagged) step.fields.push_back(field("visibility", current.visibility, cleared.visibility, storage_));
  result_.steps.push_back(std::move(step));
  current = cleared;
  // The rewriter counts the points again.
  owner.keypoint_total = {};
}

void Draft::drop_object(std::string_view rule, std::uint32_t object) {
  if (is_dropped(object)) return;
  dropped_[object] = rule;
  ++drops_;
}

void Draft::keep_object(std::uint32_t object) {
  dropped_[object] = {};
  --drops_;
}

void Draft::drop_sample(std::string_view rule, bool with_image) {
  result_.removes_image = result_.removes_image || with_image;
  if (!std::exchange(gone_, true)) gone_rule_ = rule;
}

void Draft::sync_copies() {
  result_.steps.push_back({.action = "sync"});
  result_.edits.emplace_back(SyncCopies{});
}

void Draft::refuse(std::string_view action, std::string_view reason, std::optional<std::uint32_t> object) {
  // Several findings of one object may each ask for the same repair, and they come together.
  const std::vector<Refusal>& earlier = result_.refusals;
  if (!earlier.empty() && earlier.back().action == action && earlier.back().object == object) return;
  result_.refusals.push_back({action, std::string(reason), object});
}

void Draft::add_class_edits() {
  for (std::uint32_t i = 0; i < object_count(); ++i) {
    if (is_dropped(i)) continue;
    const Object& before = original_.objects[i];
    const Object& after = result_.fixed.objects[i];
    if (after.class_id != before.class_id) result_.edits.emplace_back(SetClassId{i, *after.class_id});
    if (storage_.editable.class_names != Editable::Names::none && after.label != before.label)
      result_.edits.emplace_back(SetClassName{i, *after.label});
  }
}

void Draft::add_edits() {
  const Sample& fixed = result_.fixed;
  std::set<std::uint32_t> boxes;
  std::set<std::pair<std::uint32_t, std::uint32_t>> points;
  for (const FixStep& step : result_.steps) {
    if (step.is_mend) continue;
    if (step.point) {
      points.emplace(*step.object, *step.point);
    } else if (step.object && fixed.objects[*step.object].box) {
      boxes.insert(*step.object);
    }
  }
  if (!unchanged(original_.width, fixed.width) || !unchanged(original_.height, fixed.height)) {
    result_.edits.emplace_back(SetSize{fixed.width, fixed.height});
  }
  for (const std::uint32_t i : boxes) {
    for (std::size_t slot = 0; slot < Box().size(); ++slot) {
      const SetValue edit{(*original_.objects[i].box)[slot], (*fixed.objects[i].box)[slot]};
      if (!unchanged(edit.before, edit.after)) result_.edits.emplace_back(edit);
    }
  }
  for (const auto& [i, p] : points) {
    const Keypoint& point = fixed.objects[i].keypoints[p];
    if (state_of(point, storage_) == PointState::unlabelled) {
      result_.edits.emplace_back(ClearPoint{i, p});
    } else {
      result_.edits.emplace_back(SetPoint{i, p, point.x, point.y});
    }
  }
  for (const auto& [object, edit] : derived_) {
    if (!is_dropped(object)) result_.edits.emplace_back(edit);
  }
  for (const auto& [number, area] : mended_) {
    const Problem& problem = original_.problems[number];
    if (problem.object && is_dropped(*problem.object)) continue;
    for (Mend part : problem.mends) {
      if (part.ends_in_area) part.text += area;
      result_.edits.emplace_back(std::move(part));
    }
  }
  std::vector<Problem> left;
  for (std::size_t i = 0; i < fixed.problems.size(); ++i) {
    if (!mended_.contains(i)) left.push_back(std::move(result_.fixed.problems[i]));
  }
  result_.fixed.problems = std::move(left);
  for (std::uint32_t i = 0; i < object_count(); ++i) {
    if (is_dropped(i)) result_.edits.emplace_back(DropObject{i});
  }
}

void Draft::add_drop_steps() {
  const auto names = value_names(storage_.convention);
  for (std::uint32_t i = 0; i < object_count(); ++i) {
    const Object& object = original_.objects[i];
    if (!is_dropped(i) && !(gone_ && object.bounds() != nullptr)) continue;
    FixStep step{.action = "drop-object", .rule = is_dropped(i) ? dropped_[i] : gone_rule_, .object = i};
    for (std::size_t v = 0; object.bounds() != nullptr && v < names.size(); ++v) {
      step.fields.push_back(coordinate(names[v], (*object.bounds())[v], {}, storage_));
    }
    result_.steps.push_back(std::move(step));
  }
  if (gone_ && original_.kind != Sample::Kind::orphans) {
    result_.steps.push_back({.action = original_.kind == Sample::Kind::damage ? "drop-record" : "drop-image",
                             .rule = gone_rule_});
    if (result_.removes_image)
      result_.steps.back().fields.push_back({.name = "image_file", .text_before = original_.image_file});
  }
}

void Draft::remove_dropped_objects() {
  Sample& fixed = result_.fixed;
  std::vector<Object> kept;
  std::vector<std::uint32_t> new_number(object_count());
  for (std::uint32_t i = 0; i < object_count(); ++i) {
    new_number[i] = static_cast<std::uint32_t>(kept.size());
    if (!is_dropped(i)) kept.push_back(std::move(fixed.objects[i]));
  }
  fixed.objects = std::move(kept);
  const auto listed = [&](const Problem& problem) {
    return problem.object && *problem.object < object_count();
  };
  std::erase_if(fixed.problems,
                [&](const Problem& problem) { return listed(problem) && is_dropped(*problem.object); });
  for (Problem& problem : fixed.problems) {
    if (listed(problem)) problem.object = new_number[*problem.object];
  }
}

SampleFix Draft::finish() {
  // What was done to something that then goes is not worth telling.
  std::erase_if(result_.steps,
                [&](const FixStep& step) { return gone_ || (step.object && is_dropped(*step.object)); });
  std::erase_if(result_.refusals, [&](const Refusal& refusal) {
    return gone_ || (refusal.object && is_dropped(*refusal.object));
  });
  if (gone_) {
    result_.edits = {DropSample{}};
    result_.fixed = {.kind = Sample::Kind::notice, .file = original_.file};
  } else {
    add_class_edits();
    add_edits();
    if (drops_ > 0) remove_dropped_objects();
  }
  add_drop_steps();
  return std::move(result_);
}

}  // namespace dsvalidate
