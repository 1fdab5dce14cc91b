#pragma once

#include <optional>
#include <string_view>

#include "checks/causes.h"
#include "checks/checks.h"
#include "checks/geometry.h"

/// New values for one box. Each value that needs no change is kept as it is, with its spelling.
namespace dsvalidate {

/// `number` as the format will store it: a float32, or rounded to its operands' decimals.
Value stored_value(double number, std::uint8_t decimals, const Storage& storage);

/// With each reversed axis put in order.
Box with_corners_ordered(const Box& box, const Storage& storage);

/// Cut to the image. Empty when no area would be left.
std::optional<Box> clipped(const Box& box, const Sample& sample, const Canvas& canvas,
                           const Storage& storage);

/// With each side moved that its polygons' extent moved, from `before` to `after`.
Box following(const Box& box, const Rect& before, const Rect& after, const Storage& storage);

/// The fewest decimals that spell `number`, or else `most`.
std::uint8_t decimals_needed(double number, std::uint8_t most);

/// The box that `reading` takes these numbers for, in the format's own convention and unit.
Box reread(const Box& box, const Reading& reading, const Storage& storage);

enum class InPixels { nothing, box, points };

/// The half of a pose that is in pixels where fractions belong, if the other half bears that out: once it is
/// divided by the image's size, the points spread over the box and stay within it.
InPixels half_in_pixels(const Object& object, const Canvas& canvas, const Storage& storage);

// When not to fix. A fix must never turn the gate green on wrong labels. Each `why_not` gives the reason,
// for the user, or nothing when the repair is safe.

inline constexpr std::string_view kLastObject =
    "it is the image's last row, and the image would go with it (see --drop-empty-images)";

std::string_view why_not_swap(const Object& object);
std::string_view why_not_clip(const Object& object, const Canvas& canvas, const Storage& storage);
std::string_view why_not_drop(const Sample& sample, const Canvas& canvas);
std::string_view why_not_drop_invalid(const Object& object, const Sample& sample, const Canvas& canvas,
                                      const Storage& storage);

/// The rule under which --drop-invalid takes a box, duplicates aside. Empty when it does not.
RuleId invalid_rule(const BoxState& state);

/// The image's real size, if every box fits it.
std::optional<Size> size_to_declare(const Sample& sample, const Canvas& canvas, const Storage& storage);

/// The problem's own repair, unless something in its sample stands against that. Doubts has the rest.
Repair safe_repair(const Problem& problem, const Sample& sample, const Canvas& canvas,
                   const Storage& storage);

/// The id that --relabel gives an object. Empty when it gives none.
std::optional<std::int64_t> id_from_text(const Object& object, const Sample& sample,
                                         const CheckContext& context);

}  // namespace dsvalidate
