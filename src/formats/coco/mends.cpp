#include "formats/coco/mends.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "base/text.h"

namespace dsvalidate::coco {
namespace {

/// Adds the mends for a value, or for all that a list holds. Returns how many numbers stood in quotes.
std::uint64_t unquote_all(const json::Node& node, std::string_view field, std::vector<Mend>& mends) {
  if (node.is_string() && node.number().finite()) {
    unquote(node.raw, node.offset, field, mends);
    return 1;
  }
  std::uint64_t count = 0;
  for (const json::Node& item : node.items()) count += unquote_all(item, field, mends);
  return count;
}

}  // namespace

void unquote(std::string_view text, std::uint64_t offset, std::string_view field, std::vector<Mend>& mends) {
  const Value value = parse_value(text.substr(1, text.size() - 2), offset + 1);
  const std::string digits(text.substr(value.offset - offset, value.length));
  const std::string plain = json::spelling(value, digits);
  mends.push_back({.span = {offset, value.offset - offset},
                   .field = field,
                   .before = std::string(text),
                   .after = plain,
                   .in_json = true});
  if (plain != digits) mends.push_back({.span = value.span(), .text = plain});
  mends.push_back({.span = {value.span().end(), offset + text.size() - value.span().end()}});
}

Mender::Mender(const Source& source, const Document& document) : source_(source) {
  if (document.annotations().size() == 0) return;
  const Row& first = document.annotations().rows().front();
  const std::string text = source.read(first.offset, first.length);
  new_member_ = json::add_member({text}, "", "").text;
}

std::optional<Mend> Mender::set(const Fields& fields, Field field, const std::string& value) const {
  Mend mend{.field = name_of(field), .after = value, .in_json = true};
  if (const std::string_view old = fields.text(field); !old.empty()) {
    mend.span = {fields.offset(field), old.size()};
    mend.before = old;
    mend.text = value;
    return mend;
  }
  for (const Field neighbour : {Field::bbox, Field::category_id, Field::image_id}) {
    if (fields.text(neighbour).empty()) continue;
    mend.span = {fields.offset(neighbour) + fields.text(neighbour).size(), 0};
    mend.text = std::string(new_member_).insert(new_member_.find('"') + 1, name_of(field)) + value;
    return mend;
  }
  return std::nullopt;
}

void Mender::report_quotes(const Fields& fields, std::vector<Problem>& problems) const {
  static constexpr Habit kQuoted{"case"};
  constexpr auto kNumbers = std::to_array<std::pair<Field, std::string_view>>({
      {Field::bbox, "quoted.bbox"},
      {Field::area, "quoted.area"},
      {Field::iscrowd, "quoted.iscrowd"},
      {Field::segmentation, "quoted.segmentation"},
      {Field::keypoints, "quoted.keypoints"},
      {Field::num_keypoints, "quoted.total"},
      {Field::width, "quoted.size"},
      {Field::height, "quoted.size"},
  });
  for (const auto& [field, variant] : kNumbers) {
    const bool is_mask = field == Field::segmentation;
    if (fields.text(field).empty() || (is_mask && fields.mask_form() < MaskForm::polygons)) continue;
    const std::string text = is_mask ? segmentation_text(fields) : std::string(fields.text(field));
    Problem problem{
        .rule = "field-type",
        .message = fmt::format("{} has a number in quotes, which Python loads as text", name_of(field)),
        .variant = variant,
        .offset = fields.offset(field),
        .repair = Repair::fix_text,
        .habit = &kQuoted};
    problem.cases = unquote_all({text, fields.offset(field)}, name_of(field), problem.mends);
    if (problem.cases > 0) problems.push_back(std::move(problem));
  }
}

std::string Mender::segmentation_text(const Fields& fields) const {
  const std::uint64_t offset = fields.offset(Field::segmentation);
  const std::string rest = source_.read(offset, fields.row().end() - offset);
  return std::string(Scanner(rest.c_str()).skip());
}

double Mender::nest_polygon(const Fields& fields, Problem& problem) const {
  const std::string text = segmentation_text(fields);
  const std::string nested = "[" + text + "]";
  Scanner scanner(nested.c_str());
  const Segmentation polygon = read_segmentation(scanner);
  if (polygon.form != MaskForm::polygons) return 0;
  const std::uint64_t offset = fields.offset(Field::segmentation);
  problem.repair = Repair::fix_fields;
  problem.mends = {{.span = {offset, 1},
                    .text = "[[",
                    .field = "segmentation",
                    .before = "[x, y, ...]",
                    .after = "[[x, y, ...]]"},
                   {.span = {offset + text.size() - 1, 1}, .text = "]]"}};
  return polygon.mask.area;
}

void Mender::empty_polygons(const Fields& fields, Problem& problem) const {
  const std::string text = segmentation_text(fields);
  problem.repair = Repair::fix_fields;
  problem.mends = {{.span = {fields.offset(Field::segmentation), text.size()},
                    .text = "[]",
                    .field = "segmentation",
                    .before = "[[]]"}};
}

}  // namespace dsvalidate::coco
