#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/coco/join.h"
#include "model/problem.h"

/// Problems that images, annotations and categories have in common. `owner` is one of those three words.
namespace dsvalidate::coco {

/// A member's text for a message: a number or a short string as it is, else what kind of value it is.
std::string shown(std::string_view value);

Problem missing_member(std::string_view owner, Field field);
Problem mistyped_member(std::string_view owner, const Fields& fields, Field field, std::string_view wanted);

/// For an id, or a reference to one, that is absent or of a kind that cannot be an id.
std::optional<Problem> unusable_id(std::string_view owner, const Fields& fields, Field field);

/// For a row whose own id is unusable, or taken.
std::optional<Problem> id_problem(const Document& document, const Join& join, Section section,
                                  std::uint32_t row, const Fields& fields);

}  // namespace dsvalidate::coco
