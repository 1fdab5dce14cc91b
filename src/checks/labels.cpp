#include <fmt/core.h>

#include "checks/checks.h"
#include "io/path.h"
#include "model/text.h"
#include "trainers/trainer.h"

namespace dsvalidate {
namespace {

std::string_view file_name(const ClassTable& table) { return path::name(table.list().file); }

std::optional<Problem> check_text(const Object& object, const ClassTable& map, const Traits& traits) {
  const std::string& text = *object.label;
  const auto id = map.id_of(text);
  if (!id) {
    return Problem{.rule = "label-unknown",
                   .message = fmt::format("class {} is not in {}{}", in_quotes(text), file_name(map),
                                          did_you_mean(text, map.names())),
                   .variant = "text"};
  }
  if (*id == 0) {
    return Problem{.rule = "label-background",
                   .message = fmt::format("class {} has id 0 in {}, which means background", in_quotes(text),
                                          file_name(map))};
  }
  if (traits.class_key == Traits::ClassKey::text_then_id && object.class_id && *object.class_id != *id) {
    return Problem{.rule = "label-mismatch",
                   .message = fmt::format("the class id is {}, but {} has id {} in {}", *object.class_id,
                                          in_quotes(text), *id, file_name(map))};
  }
  return std::nullopt;
}

std::optional<Problem> check_id(std::int64_t id, const ClassTable* table, const CheckContext& context) {
  const bool from_one = context.traits.zero_is_background;
  if (id < 0) {
    return Problem{
        .rule = "label-unknown", .message = fmt::format("the class id is {}", id), .variant = "negative"};
  }
  if (id == 0 && from_one) {
    return Problem{.rule = "label-background",
                   .message = "the class id is 0, which means background: ids start at 1"};
  }
  if (table != nullptr && !table->has_id(id)) {
    return Problem{.rule = "label-unknown",
                   .message = fmt::format("class id {} is not in {}, whose last id is {}", id,
                                          file_name(*table), table->largest_id()),
                   .variant = "id"};
  }
  if (table == nullptr && from_one && context.trainer != nullptr &&
      id > context.trainer->num_classes.value_or(id)) {
    return Problem{.rule = "label-unknown",
                   .message = fmt::format("the class id is {}, and num_classes is {}", id,
                                          *context.trainer->num_classes),
                   .variant = "id"};
  }
  return std::nullopt;
}

std::optional<Problem> check_label(const Object& object, const CheckContext& context) {
  const Traits::ClassKey key = context.traits.class_key;
  if (key == Traits::ClassKey::id && object.class_id) {
    if (auto problem = check_id(*object.class_id, context.own_classes, context)) return problem;
  }
  // Given a label map, a trainer goes by the text and ignores the id.
  if (context.label_map != nullptr && object.label)
    return check_text(object, *context.label_map, context.traits);
  if (key == Traits::ClassKey::text_then_id && object.class_id) {
    return check_id(*object.class_id, context.label_map, context);
  }
  return std::nullopt;
}

}  // namespace

void check_labels(const Sample& sample, const CheckContext& context, Problems& problems) {
  if (context.traits.class_key == Traits::ClassKey::none || sample.ids_from_zero) return;
  for (std::uint32_t i = 0; i < sample.objects.size(); ++i) {
    if (auto problem = check_label(sample.objects[i], context)) {
      problem->object = i;
      problems.push_back(std::move(*problem));
    }
  }
}

}  // namespace dsvalidate
