#include "formats/coco/notices.h"

#include <fmt/core.h>

#include <utility>

#include "formats/coco/members.h"
#include "model/text.h"

namespace dsvalidate::coco {
namespace {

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
                              counted(count, "annotation"), name_of(field))});
}

std::vector<std::string> remarks_on(const Contents& contents) {
  const Document& document = contents.document;
  const Encoding& encoding = contents.source.encoding();
  std::vector<std::string> remarks;
  const auto remark = [&](bool applies, std::string_view sentence) {
    if (applies) remarks.emplace_back(sentence);
  };
  const bool utf8 = encoding.name == "UTF-8" && !document.foreign_bytes;
  remark(!utf8, "The JSON is not UTF-8, so pycocotools cannot load it on Linux or macOS. Save it as UTF-8.");
  remark(utf8 && encoding.bom,
         "The JSON starts with a byte-order mark, which pycocotools refuses. Save it as UTF-8 without one.");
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

std::vector<Sample> notices_of(const Contents& contents) {
  const Census& census = contents.join.census();
  Sample whole{.kind = Sample::Kind::notice, .remarks = remarks_on(contents)};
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
