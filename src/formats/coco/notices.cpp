// What there is to say of a COCO file as a whole.
#include <utility>

#include "formats/coco/contents.h"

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
    report(R"(the file lists no "categories" for its annotations to refer to)", "labels.list");
  }
}

std::vector<std::string> remarks_on(const Contents& contents) {
  const Document& document = contents.document;
  std::vector<std::string> remarks;
  const auto remark = [&](bool applies, std::string_view sentence) {
    if (applies) remarks.emplace_back(sentence);
  };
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
  Sample whole{.kind = Sample::Kind::notice, .remarks = remarks_on(contents)};
  Encoding encoding = contents.source.encoding();
  // A file that is read in pieces shows its bytes only to the scanner.
  if (contents.document.foreign_bytes && encoding.fault.empty())
    encoding = {.plain = false, .fault = std::string(kNotUtf8)};
  check_encoding(encoding, {.name = "pycocotools"}, whole.problems);
  report_missing_lists(contents, whole.problems);
  if (contents.document.repeats_list) {
    whole.problems.push_back({.rule = "field-repeated",
                              .message = "a top-level list occurs twice, and only the last was checked: join "
                                         "the two, or remove one"});
  }
  if (contents.concerns.limits) check_file_limits(contents, whole.problems);
  std::vector<Sample> notices;
  if (!whole.problems.empty() || !whole.remarks.empty()) notices.push_back(std::move(whole));
  const Table& categories = contents.document.list(Section::categories).table;
  for (std::uint32_t i = 0; i < categories.size(); ++i) {
    const Row& row = categories.rows()[i];
    std::vector<Problem> problems = contents.categories[i].problems;
    check_listed_id(contents, i, problems);
    if (problems.empty()) continue;
    notices.push_back({.kind = Sample::Kind::notice,
                       .line = row.line,
                       .source = row.span(),
                       .problems = std::move(problems)});
  }
  return notices;
}

}  // namespace dsvalidate::coco
