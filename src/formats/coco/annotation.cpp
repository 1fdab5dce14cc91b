#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "formats/coco/contents.h"

namespace dsvalidate::coco {
namespace {

constexpr std::string_view kOwner = "annotation";

/// Fills in the last object of a sample.
class AnnotationReader {
 public:
  AnnotationReader(const Contents& contents, std::uint32_t row, Fields& fields, Sample& sample)
      : contents_(contents), row_(row), fields_(fields), sample_(sample), object_(sample.objects.back()) {}

  void read() {
    if (is_id(fields_.text(Field::id))) object_.id = text_of(fields_.text(Field::id));
    if (expects(Field::id)) check_id();
    const Category* category = read_category();
    read_box();
    read_mask();
    read_keypoints(category != nullptr && !category->schema.names.empty() ? &category->schema : nullptr);
    if (expects(Field::area)) check_area();
    if (expects(Field::iscrowd)) read_crowd();
  }

 private:
  /// A gap that every annotation has is reported once for the file, and results have none of these fields.
  bool expects(Field field) const {
    return !contents_.document.results && !contents_.join.census().all_lack(field);
  }

  void report(Problem problem) {
    problem.object = static_cast<std::uint32_t>(sample_.objects.size() - 1);
    sample_.problems.push_back(std::move(problem));
  }

  void report(RuleId rule, Field field, std::string message, std::string_view variant = {}) {
    Problem problem{.rule = rule, .message = std::move(message), .variant = variant};
    if (!fields_.text(field).empty()) problem.offset = fields_.offset(field);
    report(std::move(problem));
  }

  void check_id() {
    if (auto problem = id_problem(contents_.document, contents_.join, Section::annotations, row_, fields_)) {
      report(std::move(*problem));
    } else if (whole_id(fields_.text(Field::id)) == 0) {
      report("annotation-id-zero", Field::id,
             "the annotation's id is 0, so pycocotools scores a detection of it as a miss: number "
             "annotations from 1");
    }
  }

  const Category* read_category() {
    const std::string_view id = fields_.text(Field::category_id);
    const std::uint32_t row = contents_.join.category_of(row_);
    if (row != kNoRow) {
      const Category& category = contents_.categories[row];
      object_.class_id = category.declared.id;
      if (category.has_name) object_.label = category.declared.name;
      return &category;
    }
    object_.class_id = whole_id(id);
    if (auto problem = unusable_id(kOwner, fields_, Field::category_id)) {
      if (!contents_.join.census().all_lack(Field::category_id)) report(std::move(*problem));
    } else if (contents_.document.list(Section::categories).complete() && !contents_.categories.empty()) {
      report("reference-dangling", Field::category_id,
             fmt::format("category_id {} is the id of no category", shown(id)));
    }
    return nullptr;
  }

  void read_box() {
    if (fields_.has(Field::bbox) && !fields_.is_list(Field::bbox)) {
      return report(mistyped_member(kOwner, fields_, Field::bbox, "a list of x, y, width and height"));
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
    } else if (expects(Field::bbox)) {
      report(missing_member(kOwner, Field::bbox));
    }
  }

  void read_mask() {
    Segmentation segmentation = fields_.segmentation();
    object_.mask = segmentation.mask;
    if (segmentation.fault.empty()) return;
    report("mask-invalid", Field::segmentation, std::move(segmentation.fault));
    sample_.problems.back().evidence = std::to_string(*segmentation.digest);
  }

  void read_keypoints(const KeypointSchema* schema) {
    if (!fields_.has(Field::keypoints)) return;
    if (!fields_.is_list(Field::keypoints)) {
      return report(mistyped_member(kOwner, fields_, Field::keypoints, "a list of x, y and visibility"));
    }
    // A point takes six characters at least, which bounds what a long schema can reserve.
    if (schema != nullptr)
      object_.keypoints.reserve(std::min(schema->names.size(), fields_.text(Field::keypoints).size() / 6));
    std::size_t count = 0;
    fields_.each_number(Field::keypoints, [&](const Value& value) { add_point_value(count++ % 3, value); });
    if (count % 3 != 0) {
      object_.keypoints.clear();
      return report(
          "keypoint-count", Field::keypoints,
          fmt::format("keypoints has {}, which is not three for each point", counted(count, "value")));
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
    if (!fields_.has(Field::area)) return report("area-invalid", Field::area, "the annotation has no area");
    const Value area = fields_.number(Field::area);
    if ((area.finite() && area.number > 0) || box_has_no_area()) return;
    report("area-invalid", Field::area,
           fmt::format("area is {}, not a number above 0", shown(fields_.text(Field::area))));
  }

  void read_crowd() {
    if (!fields_.has(Field::iscrowd))
      return report("iscrowd-invalid", Field::iscrowd, "the annotation has no iscrowd");
    const std::string_view text = fields_.text(Field::iscrowd);
    const double flag = fields_.number(Field::iscrowd).number;
    // To Python, true is 1 and false is 0.
    object_.crowd = flag == 1 || text == "true";
    if (object_.crowd || flag == 0 || text == "false") return;
    report("iscrowd-invalid", Field::iscrowd, fmt::format("iscrowd is {}, not 0 or 1", shown(text)));
  }

  const Contents& contents_;
  const std::uint32_t row_;
  Fields& fields_;
  Sample& sample_;
  Object& object_;
};

void report_missing_lists(const Contents& contents, std::vector<Problem>& problems) {
  const Document& document = contents.document;
  // In a malformed file a list may merely be lost.
  if (document.results || document.malformed) return;
  const auto report = [&](std::string message, std::string_view variant) {
    problems.push_back({.rule = "field-missing", .message = std::move(message), .variant = variant});
  };
  if (!document.list(Section::images).present) {
    report(document.list(Section::annotations).present
               ? R"(the file has no "images" list for its annotations to refer to)"
               : R"(this JSON is not a COCO dataset: it has neither an "images" nor an "annotations" list)",
           "other");
  }
  if (contents.categories.empty() && !document.list(Section::categories).damaged &&
      contents.join.census().objects > 0) {
    report(R"(the file lists no "categories" for its annotations to refer to)", "labels");
  }
}

void report_common_gaps(const Census& census, std::vector<Problem>& problems) {
  const auto report = [&](Field field, Problem problem, std::string_view advice) {
    if (!census.all_lack(field)) return;
    problem.message = fmt::format("none of the {} has {}: {}", counted(census.objects, "annotation"),
                                  in_quotes(name_of(field)), advice);
    problem.cases = census.objects;
    problems.push_back(std::move(problem));
  };
  const auto missing = [](Field field) { return missing_member("annotation", field); };
  report(Field::id, missing(Field::id), "number them from 1");
  report(Field::category_id, missing(Field::category_id), "give each the id of its category");
  Problem no_boxes = missing(Field::bbox);
  // Masks or points alone are enough for some trainers.
  if (census.with(Field::segmentation) + census.with(Field::keypoints) > 0)
    no_boxes.severity = Severity::warning;
  report(Field::bbox, no_boxes, "a trainer that needs boxes stops, or skips them all");
  report(Field::area, {.rule = "area-invalid"}, "COCO's evaluation needs the area of each mask or box");
  report(Field::iscrowd, {.rule = "iscrowd-invalid"}, "COCO's evaluation needs it, as 0 for a single object");
}

void report_mistyped(Field field, std::uint64_t count, std::vector<Problem>& problems) {
  if (count == 0) return;
  problems.push_back(
      {.rule = "field-type",
       .message = fmt::format("in {}, {} and the id that it refers to differ in type, as \"1\" and 1 do, so "
                              "pycocotools does not match them: write both as numbers",
                              counted(count, "annotation"), name_of(field)),
       .evidence = std::string(name_of(field)),
       .cases = count});
}

std::vector<std::string> remarks_on(const Contents& contents) {
  const Document& document = contents.document;
  std::vector<std::string> remarks;
  const auto remark = [&](bool applies, std::string_view sentence) {
    if (applies) remarks.emplace_back(sentence);
  };
  remark(document.repeats_list,
         "A top-level list occurs twice. Python keeps only the last, and only that was checked.");
  remark(document.results && contents.join.census().with(Field::image_id) > 0,
         "The JSON is a list of detection results, not a dataset. Boxes and masks were checked without their "
         "images.");
  remark(document.list(Section::images).present && !document.list(Section::annotations).present &&
             !document.malformed,
         "The JSON has no \"annotations\" list, like COCO's image_info files. Only its images were checked.");
  remark(contents.join.census().captions > 0,
         "The JSON holds captions. Only the images that they refer to were checked.");
  remark(contents.join.census().panoptic > 0,
         "The JSON holds panoptic annotations. Their segments and PNG masks were not checked.");
  return remarks;
}

}  // namespace

bool add_annotation(const Contents& contents, std::uint32_t row, Sample& sample) {
  const Row& annotation = contents.document.annotations().rows()[row];
  Fields fields(annotation);
  if (!is_object(fields)) return false;
  Object& object = sample.objects.emplace_back();
  object.line = annotation.line;
  object.source = annotation.span();
  AnnotationReader(contents, row, fields, sample).read();
  return fields.saw_quoted_numbers();
}

std::vector<Sample> notices_of(const Contents& contents) {
  const Census& census = contents.join.census();
  Sample whole{.kind = Sample::Kind::notice, .remarks = remarks_on(contents)};
  Encoding encoding = contents.source.encoding();
  // A file that is read in pieces shows its bytes only to the scanner.
  if (contents.document.foreign_bytes && encoding.fault.empty())
    encoding = {.plain = false, .fault = std::string(kNotUtf8)};
  check_encoding(encoding, {.name = "pycocotools"}, whole.problems);
  report_missing_lists(contents, whole.problems);
  if (!contents.document.results) report_common_gaps(census, whole.problems);
  report_mistyped(Field::image_id, census.mistyped_images, whole.problems);
  report_mistyped(Field::category_id, census.mistyped_categories, whole.problems);
  std::vector<Sample> notices;
  if (!whole.problems.empty() || !whole.remarks.empty()) notices.push_back(std::move(whole));
  const Table& categories = contents.document.list(Section::categories).table;
  for (std::uint32_t i = 0; i < categories.size(); ++i) {
    const Row& row = categories.rows()[i];
    const std::vector<Problem>& problems = contents.categories[i].problems;
    if (problems.empty()) continue;
    notices.push_back(
        {.kind = Sample::Kind::notice, .line = row.line, .source = row.span(), .problems = problems});
  }
  return notices;
}

}  // namespace dsvalidate::coco
