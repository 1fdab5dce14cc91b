#include "formats/coco/members.h"

#include <fmt/core.h>

#include "model/text.h"

namespace dsvalidate::coco {

std::string shown(std::string_view value) {
  constexpr std::size_t kLongest = 40;
  if (value.starts_with('"')) return in_quotes(text_of(value));
  const bool plain = value.size() <= kLongest && value[0] != '[' && value[0] != '{';
  return std::string(plain ? value : kind_of(value[0]));
}

Problem missing_member(std::string_view owner, Field field) {
  std::string_view variant = "other";
  if (field == Field::bbox) variant = "boxes";
  if (field == Field::category_id) variant = "labels";
  return {.rule = "field-missing",
          .message = fmt::format("the {} has no {}", owner, name_of(field)),
          .variant = variant};
}

Problem mistyped_member(std::string_view owner, const Fields& fields, Field field, std::string_view wanted) {
  return {.rule = "field-type",
          .message = fmt::format("the {}'s {} is {}, not {}", owner, name_of(field),
                                 shown(fields.text(field)), wanted),
          .offset = fields.offset(field)};
}

std::optional<Problem> unusable_id(std::string_view owner, const Fields& fields, Field field) {
  if (is_id(fields.text(field))) return std::nullopt;
  if (!fields.has(field)) return missing_member(owner, field);
  return mistyped_member(owner, fields, field, "a number or a string");
}

std::optional<Problem> id_problem(const Document& document, const Join& join, Section section,
                                  std::uint32_t row, const Fields& fields) {
  constexpr std::array<std::string_view, kSectionNames.size()> kOwners{"image", "annotation", "category"};
  const std::string_view owner = kOwners[static_cast<std::size_t>(section)];
  const std::uint32_t earlier = join.earlier_with_id(section, row);
  if (earlier == kNoRow) return unusable_id(owner, fields, Field::id);
  const Row& first = document.list(section).table.rows()[earlier];
  return Problem{
      .rule = "id-duplicate",
      .message = fmt::format("{0} id {1} is also that of the {0} at line {2}, byte {3}, and pycocotools "
                             "keeps only the last: give each its own id",
                             owner, shown(fields.text(Field::id)), first.line, first.offset)};
}

}  // namespace dsvalidate::coco
