#include "formats/coco/contents.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <unordered_set>
#include <utility>

#include "base/text.h"

namespace dsvalidate::coco {

Concerns::Concerns(const ReadContext& context) {
  if (!context.minds) return;
  class_zero = context.minds("label-background", "category");
  no_masks = context.minds("mask-missing", "empty.boxes");
  no_keypoints = context.minds("keypoint-missing", "boxes");
  limits = context.loader.format == "coco" || context.minds("loader-limit", "hidden-point");
}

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
  if (field == Field::file_name) variant = "other.file-name";
  if (field == Field::name) variant = "other.class-name";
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
                             owner, shown(fields.text(Field::id)), first.line, first.offset),
      .variant = owner};
}

namespace {

using Link = std::pair<std::int64_t, std::int64_t>;

/// The text of each item of a valid list.
std::vector<std::string_view> items_of(std::string_view list) {
  std::vector<std::string_view> items;
  Scanner scanner = Scanner::over(list);
  scanner.each_item([&] { items.push_back(scanner.skip()); });
  return items;
}

std::optional<Link> read_link(std::string_view text) {
  if (!text.starts_with('[')) return std::nullopt;
  const std::vector<std::string_view> ends = items_of(text);
  if (ends.size() != 2 || !whole_id(ends[0]) || !whole_id(ends[1])) return std::nullopt;
  return Link{*whole_id(ends[0]), *whole_id(ends[1])};
}

/// Keeps the links that can be followed. Returns the first thing wrong.
std::string read_skeleton(std::string_view text, KeypointSchema& schema) {
  if (!text.starts_with('[')) return fmt::format("is {}, not a list of pairs", shown(text));
  std::string fault;
  std::vector<Link> links;
  for (const std::string_view item : items_of(text)) {
    const std::optional<Link> link = read_link(item);
    if (link) links.push_back(*link);
    if (!link) fault = "has a link that is not a pair of whole numbers";
  }
  const std::int64_t points = std::ssize(schema.names);
  const auto fits = [&](const Link& link, std::int64_t base) {
    return std::min(link.first, link.second) >= base && std::max(link.first, link.second) < base + points;
  };
  const auto all_fit = [&](std::int64_t base) {
    return std::ranges::all_of(links, [&](const Link& link) { return fits(link, base); });
  };
  const std::int64_t base = !all_fit(1) && all_fit(0) ? 0 : 1;
  if (base == 0) fault = "counts points from 0, and COCO counts from 1: add 1 to each index";
  for (const Link& link : links) {
    if (fits(link, base)) {
      schema.skeleton.emplace_back(link.first - base, link.second - base);
    } else if (fault.empty()) {
      fault = fmt::format("links points {} and {}, but the category names {}, counted from 1", link.first,
                          link.second, counted(schema.names.size(), "point"));
    }
  }
  return fault;
}

void read_schema(const Fields& fields, Category& category) {
  if (fields.is_list(Field::keypoints)) {
    for (const std::string_view name : items_of(fields.text(Field::keypoints))) {
      category.schema.names.push_back(text_of(name));
    }
  } else if (fields.has(Field::keypoints)) {
    category.problems.push_back(mistyped_member("category", fields, Field::keypoints, "a list of names"));
  }
  if (!fields.has(Field::skeleton)) return;
  const std::string fault = read_skeleton(fields.text(Field::skeleton), category.schema);
  if (fault.empty()) return;
  category.problems.push_back(
      {.rule = "skeleton-invalid",
       .message = fmt::format("the skeleton of {} {}", in_quotes(category.declared.name), fault),
       .offset = fields.offset(Field::skeleton)});
}

Category read_category(const Fields& fields) {
  Category category{.declared = {.id = whole_id(fields.text(Field::id))},
                    .has_name = is_id(fields.text(Field::name)),
                    .quoted_id = fields.text(Field::id).starts_with('"')};
  if (category.has_name) {
    category.declared.name = text_of(fields.text(Field::name));
  } else {
    category.problems.push_back(fields.has(Field::name)
                                    ? mistyped_member("category", fields, Field::name, "a string")
                                    : missing_member("category", Field::name));
  }
  read_schema(fields, category);
  return category;
}

bool is_background(std::string_view name) {
  std::string word = to_lower(name);
  std::erase(word, '_');
  return word == "background" || word == "bg";
}

}  // namespace

std::vector<Category> read_categories(const Document& document, const Join& join) {
  const Table& table = document.list(Section::categories).table;
  std::vector<Category> categories;
  std::vector<std::string> parents;
  std::unordered_set<std::string> parent_names;
  for (std::uint32_t row = 0; row < table.size(); ++row) {
    const Fields fields(table.rows()[row]);
    Category& category = categories.emplace_back(read_category(fields));
    if (auto problem = id_problem(document, join, Section::categories, row, fields)) {
      category.problems.push_back(std::move(*problem));
    }
    parent_names.insert(parents.emplace_back(text_of(fields.text(Field::supercategory))));
  }
  for (std::uint32_t row = 0; row < table.size(); ++row) {
    Class& declared = categories[row].declared;
    const bool is_parent = parents[row] != declared.name && parent_names.contains(declared.name);
    declared.may_be_unused = is_parent || is_background(declared.name);
  }
  return categories;
}

}  // namespace dsvalidate::coco
