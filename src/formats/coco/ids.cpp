// Ids that a loader cannot match, or cannot put into a tensor. An id and the references to it are mended
// together: they share a problem, or else a variant and so a verdict.
#include <fmt/core.h>

#include <limits>
#include <utility>

#include "base/text.h"
#include "formats/coco/contents.h"

namespace dsvalidate::coco {
namespace {

constexpr Habit kMistypedImages{
    "annotation", R"(in {}, image_id and the id that it refers to differ in type, as "1" and 1 do, so )"
                  "pycocotools does not match them: write both as numbers"};
constexpr Habit kMistypedClasses{
    "annotation", R"(in {}, category_id and the id that it refers to differ in type, as "1" and 1 do, so )"
                  "pycocotools does not match them: write both as numbers"};
constexpr Habit kTextImages{"image"};
constexpr Habit kTextClasses{"annotation", "category_id is text and not a number, in {}"};
constexpr Habit kClassZero{"object",
                           "category 0 is used, by {}, and this model takes 0 for background: give "
                           "the category another id, in every split"};

bool is_quoted(const Fields& fields, Field field) { return fields.text(field).starts_with('"'); }

void unquote_id(const Fields& fields, Field field, Problem& problem) {
  if (!is_quoted(fields, field) || !whole_id(fields.text(field))) return;
  problem.repair = Repair::fix_text;
  unquote(fields.text(field), fields.offset(field), name_of(field), problem.mends);
}

Problem text_image_id(const Contents& contents, std::uint32_t row, const Fields& image) {
  const Document& document = contents.document;
  const bool mixed = contents.join.census().quoted_images < document.images().size();
  Problem problem{.rule = "field-type",
                  .message = fmt::format("the image's id is {}, not a number", shown(image.text(Field::id))),
                  .variant = mixed ? "text-id.mixed" : "text-id.image",
                  .offset = image.offset(Field::id),
                  .habit = &kTextImages};
  // Whatever else refers to the image would be left behind.
  if (document.has_other_lists || !document.list(Section::annotations).complete()) return problem;
  const std::optional<std::int64_t> number = contents.join.new_image_id(row);
  const auto change = [&](const Fields& fields, Field field) {
    if (whole_id(image.text(Field::id))) {
      unquote_id(fields, field, problem);
    } else if (number) {
      problem.repair = Repair::fix_fields;
      problem.mends.push_back(*contents.mender.set(fields, field, std::to_string(*number)));
    }
  };
  change(image, Field::id);
  for (const std::uint32_t annotation : contents.join.group(row))
    change(Fields(document.annotations().rows()[annotation]), Field::image_id);
  return problem;
}

/// The other categories keep their ids, so a split that is not mended stays right about them.
Problem class_zero(const Contents& contents, const Fields& fields, Field field) {
  Problem problem{.rule = "label-background", .variant = "category", .habit = &kClassZero};
  const Census& census = contents.join.census();
  if (census.unknown_categories + census.mistyped_categories + census.quoted_categories > 0 ||
      contents.document.has_other_lists || contents.document.malformed ||
      contents.last_class_id == std::numeric_limits<std::int64_t>::max())
    return problem;
  problem.repair = Repair::fix_fields;
  problem.mends = {*contents.mender.set(fields, field, std::to_string(contents.last_class_id + 1))};
  return problem;
}

Fields category_fields(const Contents& contents, std::uint32_t row) {
  return Fields(contents.document.list(Section::categories).table.rows()[row]);
}

}  // namespace

void check_image_id(const Contents& contents, std::uint32_t row, Sample& sample) {
  const Census& census = contents.join.census();
  if (census.quoted_images + census.mistyped_images == 0) return;
  const Fields image(contents.document.images().rows()[row]);
  const bool quoted = is_quoted(image, Field::id);
  if (quoted) sample.problems.push_back(text_image_id(contents, row, image));
  const std::vector<Mend> with_image = quoted ? sample.problems.back().mends : std::vector<Mend>();
  std::uint32_t object = 0;
  bool first = true;
  for (const std::uint32_t index : contents.join.group(row)) {
    const Fields annotation(contents.document.annotations().rows()[index]);
    if (!is_object(annotation)) continue;
    ++object;
    if (is_quoted(annotation, Field::image_id) == quoted) continue;
    Problem problem{.rule = "field-type",
                    .variant = census.mistyped_images < census.objects ? "image-type" : "image-type.all",
                    .object = object - 1,
                    .habit = &kMistypedImages};
    unquote_id(annotation, Field::image_id, problem);
    if (!with_image.empty()) {
      // The image's id is the one to change. Its other references go along with the first of these.
      unquote_id(image, Field::id, problem);
      if (std::exchange(first, false)) problem.mends = with_image;
    }
    sample.problems.push_back(std::move(problem));
  }
}

void check_category_id(const Contents& contents, std::uint32_t row, const Fields& annotation,
                       std::vector<Problem>& problems) {
  const Category& category = contents.categories[row];
  if (contents.concerns.class_zero && category.declared.id == 0)
    problems.push_back(class_zero(contents, annotation, Field::category_id));
  const bool quoted = is_quoted(annotation, Field::category_id);
  if (!quoted && !category.quoted_id) return;
  Problem problem{.rule = "field-type", .variant = "text-id.class", .habit = &kTextClasses};
  if (quoted != category.quoted_id) {
    problem.variant = quoted ? "class-type.quoted" : "class-type.listed";
    problem.habit = &kMistypedClasses;
  }
  if (contents.whole_class_ids)
    unquote_id(quoted ? annotation : category_fields(contents, row), quoted ? Field::category_id : Field::id,
               problem);
  problems.push_back(std::move(problem));
}

void check_listed_id(const Contents& contents, std::uint32_t row, std::vector<Problem>& problems) {
  const Category& category = contents.categories[row];
  const Census& census = contents.join.census();
  if (contents.concerns.class_zero && category.declared.id == 0) {
    Problem problem = class_zero(contents, category_fields(contents, row), Field::id);
    if (census.by_category[row] > 0) {
      problems.push_back(std::move(problem));
    } else if (!category.declared.may_be_unused && census.objects > 0) {
      problem.message = "category 0 has no object here; where it has, this model takes them for background";
      problem.severity = Severity::note;
      problem.habit = nullptr;
      problems.push_back(std::move(problem));
    }
  }
  if (!category.quoted_id || census.mistyped_categories + census.quoted_categories == 0) return;
  const bool mistyped = census.quoted_categories == 0;
  Problem problem{.rule = "field-type",
                  .variant = mistyped ? "class-type.listed" : "text-id.class",
                  .habit = mistyped ? &kMistypedClasses : &kTextClasses};
  if (contents.whole_class_ids) unquote_id(category_fields(contents, row), Field::id, problem);
  problems.push_back(std::move(problem));
}

}  // namespace dsvalidate::coco
