#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "base/text.h"
#include "formats/coco/contents.h"
#include "formats/coco/vertices.h"

namespace dsvalidate::coco {
namespace {

constexpr std::string_view kOwner = "annotation";

/// For a member that every annotation lacks.
const Habit* common_gap(Field field) {
  static constexpr auto kGaps = std::to_array<std::pair<Field, Habit>>({
      {Field::id, {kOwner, R"(none of the {} has "id": number them from 1)"}},
      {Field::category_id, {kOwner, R"(none of the {} has "category_id": give each the id of its category)"}},
      {Field::bbox,
       {kOwner, R"(none of the {} has "bbox": a trainer that needs boxes stops, or skips them all)"}},
      {Field::area,
       {kOwner, R"(none of the {} has "area": COCO's evaluation needs the area of each mask or box)"}},
      {Field::iscrowd,
       {kOwner, R"(none of the {} has "iscrowd": COCO's evaluation needs it, as 0 for a single object)"}},
  });
  return &std::ranges::find(kGaps, field, &std::pair<Field, Habit>::first)->second;
}

/// For mask-missing up to MaskForm::empty, and for mask-invalid from there on.
std::string_view variant_of(MaskForm form) {
  constexpr auto kVariants = std::to_array<std::string_view>(
      {"absent", "null", "empty", "placeholder", "", "", "flat", "two-points", "too-short", "odd",
       "short-first", "short-later", "odd-part", "runs", "other"});
  static_assert(kVariants.size() == static_cast<std::size_t>(MaskForm::other) + 1);
  return kVariants[static_cast<std::size_t>(form)];
}

/// Fills in the last object of a sample.
class AnnotationReader {
 public:
  AnnotationReader(const Contents& contents, std::uint32_t row, Fields& fields, Sample& sample)
      : contents_(contents), row_(row), fields_(fields), sample_(sample), object_(sample.objects.back()) {}

  void read() {
    const std::size_t first = sample_.problems.size();
    // Results have no id, area or iscrowd, and no loader trains on them.
    const bool is_label = !contents_.document.results;
    fields_.text(Field::rest).copy(reinterpret_cast<char*>(&object_.rest), sizeof object_.rest);
    if (is_id(fields_.text(Field::id))) object_.id = text_of(fields_.text(Field::id));
    if (is_label) check_id();
    const Category* category = read_category();
    const KeypointSchema* schema =
        category != nullptr && !category->schema.names.empty() ? &category->schema : nullptr;
    read_mask();
    read_box();
    read_keypoints(schema);
    if (is_label) {
      check_area();
      read_crowd();
      check_has_mask();
      check_has_keypoints(schema);
    }
    if (fields_.saw_quoted_numbers()) {
      contents_.mender.report_quotes(fields_, sample_.problems);
    }
    for (std::size_t i = first; i < sample_.problems.size(); ++i)
      sample_.problems[i].object = static_cast<std::uint32_t>(sample_.objects.size() - 1);
  }

 private:
  const Census& census() const { return contents_.join.census(); }

  Problem& report(Problem problem) { return sample_.problems.emplace_back(std::move(problem)); }

  Problem& report(RuleId rule, Field field, std::string message, std::string_view variant = {}) {
    Problem problem{.rule = rule, .message = std::move(message), .variant = variant};
    if (!fields_.text(field).empty()) problem.offset = fields_.offset(field);
    return report(std::move(problem));
  }

  Problem& report_gap(Field field, Problem problem) {
    if (census().all_lack(field)) problem.habit = common_gap(field);
    return report(std::move(problem));
  }

  void offer(Problem& problem, Field field, const std::string& value) const {
    if (auto mend = contents_.mender.set(fields_, field, value)) {
      problem.repair = Repair::fix_fields;
      problem.mends.push_back(std::move(*mend));
    }
  }

  void check_id() {
    if (auto problem = id_problem(contents_.document, contents_.join, Section::annotations, row_, fields_)) {
      report_gap(Field::id, std::move(*problem));
    } else if (whole_id(fields_.text(Field::id)) == 0) {
      report("annotation-id-zero", Field::id,
             "the annotation's id is 0, so pycocotools scores a detection of it as a miss: number "
             "annotations from 1");
    } else {
      return;
    }
    // An entry that could not be read may hold any id.
    if (contents_.document.list(Section::annotations).complete())
      offer(sample_.problems.back(), Field::id, std::to_string(contents_.join.new_annotation_id(row_)));
  }

  const Category* read_category() {
    const std::string_view id = fields_.text(Field::category_id);
    object_.class_source = id.starts_with('"') ? Span{fields_.offset(Field::category_id) + 1, id.size() - 2}
                                               : Span{fields_.offset(Field::category_id), id.size()};
    const std::uint32_t row = contents_.join.category_of(row_);
    if (row != kNoRow) {
      const Category& category = contents_.categories[row];
      object_.class_id = category.declared.id;
      if (category.has_name) object_.label = category.declared.name;
      check_category_id(contents_, row, fields_, sample_.problems);
      return &category;
    }
    object_.class_id = whole_id(id);
    if (auto problem = unusable_id(kOwner, fields_, Field::category_id)) {
      if (!contents_.document.results || !census().all_lack(Field::category_id))
        report_gap(Field::category_id, std::move(*problem));
    } else if (contents_.document.list(Section::categories).complete() && !contents_.categories.empty()) {
      const std::int64_t number = object_.class_id.value_or(contents_.last_class_id);
      report("reference-dangling", Field::category_id,
             fmt::format("category_id {} is the id of no category", shown(id)),
             number < 0                         ? "category.negative"
             : number < contents_.last_class_id ? "category.within"
                                                : "category");
    }
    return nullptr;
  }

  void read_box() {
    if (fields_.has(Field::bbox) && !fields_.is_list(Field::bbox)) {
      report(mistyped_member(kOwner, fields_, Field::bbox, "a list of x, y, width and height"));
      return;
    }
    Box box;
    std::size_t count = 0;
    if (fields_.is_list(Field::bbox)) {
      fields_.each_number(Field::bbox, [&](const Value& value) { box[count++ % box.size()] = value; });
    }
    if (fields_.has(Field::rotation) || count == box.size() + 1) object_.doubt = "the box is rotated";
    if (count == box.size()) {
      object_.box = box;
    } else if (count > 0) {
      report("list-length-mismatch", Field::bbox,
             fmt::format("bbox has {}, not the 4 of x, y, width and height", counted(count, "value")),
             "coordinates");
    } else if (!contents_.document.results) {
      report_no_box();
    }
  }

  void report_no_box() {
    Problem& problem = report_gap(Field::bbox, missing_member(kOwner, Field::bbox));
    if (!fields_.text(Field::bbox).empty()) problem.variant = "boxes.empty";
    const std::optional<Rect>& r = object_.mask.extent;
    if (!r || !(object_.mask.area > 0) || !std::isfinite(object_.mask.area)) return;
    object_.outline_box =
        std::make_shared<const Box>(Box{Value::computed(r->xmin), Value::computed(r->ymin),
                                        Value::computed(r->width()), Value::computed(r->height())});
    offer(problem, Field::bbox,
          fmt::format("[{:.10g}, {:.10g}, {:.10g}, {:.10g}]", r->xmin, r->ymin, r->width(), r->height()));
  }

  void read_mask() {
    Segmentation segmentation = fields_.segmentation();
    object_.mask = segmentation.mask;
    if (segmentation.fault.empty()) {
      object_.mask.blank = Segmentations(contents_.source).covers_nothing(object_);
      if (object_.mask.blank) object_.mask.usable = false;
      return;
    }
    Problem& problem = report("mask-invalid", Field::segmentation, std::move(segmentation.fault),
                              variant_of(segmentation.form));
    problem.evidence = std::to_string(*segmentation.digest);
    if (segmentation.form == MaskForm::flat)
      object_.mask.area = contents_.mender.nest_polygon(fields_, problem);
  }

  void check_has_mask() {
    static constexpr Habit kPlaceholders{kOwner,
                                         "segmentation is [[]], a polygon without corners, in {}: write []"};
    static constexpr Habit kNoMasks{kOwner, "the model learns masks, and there is none for {}"};
    const MaskForm form = fields_.mask_form();
    if (form > MaskForm::placeholder) return;
    const bool expected = census().mostly_has(Field::segmentation);
    if (form == MaskForm::placeholder) {
      Problem& problem = report("mask-invalid", Field::segmentation, "the only polygon has no corners",
                                expected ? "placeholder" : "placeholder.boxes");
      if (expected) return;
      problem.habit = &kPlaceholders;
      contents_.mender.empty_polygons(fields_, problem);
    } else if (expected) {
      report("mask-missing", Field::segmentation,
             fmt::format("the annotation has no mask, and {} of {} have one",
                         with_commas(census().with(Field::segmentation)), with_commas(census().objects)),
             variant_of(form));
    }
    if (!expected && contents_.concerns.no_masks)
      report({.rule = "mask-missing", .variant = "empty.boxes", .habit = &kNoMasks});
  }

  void check_has_keypoints(const KeypointSchema* schema) {
    static constexpr Habit kNoPoints{kOwner, "the model learns keypoints, and there are none for {}"};
    // An empty list has the wrong count, which is reported where the category names points.
    if (fields_.has(Field::keypoints) && (schema != nullptr || fields_.text(Field::keypoints) != "[]"))
      return;
    if (census().mostly_has(Field::keypoints) && (schema != nullptr || !contents_.names_points)) {
      report("keypoint-missing", Field::keypoints,
             "the annotation has no keypoints; write 0, 0, 0 for each point that is not labelled");
    } else if (contents_.concerns.no_keypoints) {
      report({.rule = "keypoint-missing", .variant = "boxes", .habit = &kNoPoints});
    }
  }

  void read_keypoints(const KeypointSchema* schema) {
    if (!fields_.has(Field::keypoints)) return;
    if (!fields_.is_list(Field::keypoints)) {
      report(mistyped_member(kOwner, fields_, Field::keypoints, "a list of x, y and visibility"));
      return;
    }
    // A point takes six characters at least, which bounds what a long schema can reserve.
    if (schema != nullptr)
      object_.keypoints.reserve(std::min(schema->names.size(), fields_.text(Field::keypoints).size() / 6));
    std::size_t count = 0;
    bool all_numbers = true;
    fields_.each_number(Field::keypoints, [&](const Value& value) {
      all_numbers = all_numbers && value.present();
      add_point_value(count++ % 3, value);
    });
    if (count % 3 != 0) {
      object_.keypoints.clear();
      report("keypoint-count", Field::keypoints,
             fmt::format("keypoints has {}, which is not three for each point", counted(count, "value")),
             "values");
      return;
    }
    if (schema == nullptr || count / 3 == schema->names.size()) {
      object_.schema = schema;
    } else {
      report("keypoint-count", Field::keypoints,
             fmt::format("keypoints has {}, but the category's {} take {}", counted(count, "value"),
                         counted(schema->names.size(), "point"), 3 * schema->names.size()));
    }
    object_.keypoint_total = fields_.number(Field::num_keypoints);
    if (object_.keypoint_total.state == Value::State::unparsable) {
      report(mistyped_member(kOwner, fields_, Field::num_keypoints, "a number"));
    }
    // A detector puts its confidence where the flag would be.
    if (contents_.document.results) object_.keypoints.clear();
    if (!all_numbers) check_unlabelled_points();
  }

  void check_unlabelled_points() {
    static constexpr Habit kNullPoints{"point"};
    for (std::uint32_t p = 0; p < object_.keypoints.size(); ++p) {
      const Keypoint& point = object_.keypoints[p];
      if (point.visibility.number != 0 || (point.x.present() && point.y.present())) continue;
      Problem& problem = report(
          "field-type", Field::keypoints,
          "the point is not labelled, and has null or text for its position: write 0, 0, 0", "null-point");
      problem.point = p;
      problem.habit = &kNullPoints;
      if (point.x.garbled || point.y.garbled) continue;
      problem.repair = Repair::fix_fields;
      for (const auto& [name, value] : {std::pair("x", point.x), std::pair("y", point.y)}) {
        if (value.present()) continue;
        const std::string_view before =
            fields_.text(Field::keypoints)
                .substr(value.offset - fields_.offset(Field::keypoints), value.length);
        problem.mends.push_back({.span = value.span(),
                                 .text = "0",
                                 .field = name,
                                 .before = std::string(before),
                                 .in_json = true});
      }
    }
  }

  void add_point_value(std::size_t slot, Value value) {
    if (slot == 0) {
      object_.keypoints.push_back({.x = value});
    } else if (slot == 1) {
      object_.keypoints.back().y = value;
    } else {
      // A null flag is a bad flag: a missing one would mean that the format has none.
      if (!value.present()) value.state = Value::State::unparsable;
      object_.keypoints.back().visibility = value;
    }
  }

  /// The area of such a box is a symptom, and the box is reported.
  bool box_has_no_area() const {
    if (!object_.box) return false;
    const double area = (*object_.box)[2].number * (*object_.box)[3].number;
    return area == 0 || !std::isfinite(area);
  }

  void check_area() {
    const Value area = fields_.number(Field::area);
    if (area.finite() && area.number > 0) {
      object_.area = area;
      return;
    }
    const std::string_view text = fields_.text(Field::area);
    if (!fields_.has(Field::area)) {
      const bool poses = census().mostly_has(Field::keypoints);
      report_gap(Field::area, {.rule = "area-invalid",
                               .message = "the annotation has no area",
                               .variant = poses ? "absent.pose" : "absent"});
    } else if (area.present() && box_has_no_area()) {
      return;
    } else {
      report("area-invalid", Field::area, fmt::format("area is {}, not a number above 0", shown(text)),
             !area.present()   ? "text"
             : !area.finite()  ? "not-finite"
             : area.number < 0 ? "empty.negative"
                               : "empty");
    }
    if (area.garbled || (!object_.box && !(object_.mask.area > 0))) return;
    Problem& problem = sample_.problems.back();
    offer(problem, Field::area, "");
    for (Mend& mend : problem.mends) mend.ends_in_area = true;
  }

  void read_crowd() {
    const std::string_view text = fields_.text(Field::iscrowd);
    if (!fields_.has(Field::iscrowd)) {
      // Every trainer takes an annotation without one for a single object.
      offer(report_gap(Field::iscrowd, {.rule = "iscrowd-invalid",
                                        .message = "the annotation has no iscrowd",
                                        .variant = text.empty() ? "absent" : "null"}),
            Field::iscrowd, "0");
      return;
    }
    const double flag = fields_.number(Field::iscrowd).number;
    // To Python, true is 1 and false is 0.
    object_.crowd = flag == 1 || text == "true";
    if (object_.crowd || flag == 0 || text == "false") return;
    report("iscrowd-invalid", Field::iscrowd, fmt::format("iscrowd is {}, not 0 or 1", shown(text)), "other");
  }

  const Contents& contents_;
  const std::uint32_t row_;
  Fields& fields_;
  Sample& sample_;
  Object& object_;
};

}  // namespace

void add_annotation(const Contents& contents, std::uint32_t row, Sample& sample) {
  const Row& annotation = contents.document.annotations().rows()[row];
  Fields fields(annotation);
  if (!is_object(fields)) return;
  Object& object = sample.objects.emplace_back();
  object.line = annotation.line;
  object.source = annotation.span();
  AnnotationReader(contents, row, fields, sample).read();
}

}  // namespace dsvalidate::coco
