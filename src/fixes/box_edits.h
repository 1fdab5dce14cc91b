#pragma once

#include <optional>

#include "checks/causes.h"

/// New values for one box. Each value that needs no change is kept as it is, with its spelling.
namespace dsvalidate {

/// `number` as the format will store it: a float32, or rounded to its operands' decimals.
Value stored_value(double number, std::uint8_t decimals, const Traits& traits);

/// With each reversed axis put in order.
Box with_corners_ordered(const Box& box, const Traits& traits);

/// Cut to the image. Empty when no area would be left.
std::optional<Box> clipped(const Box& box, const Sample& sample, const Frame& frame, const Traits& traits);

/// The box that `reading` takes these numbers for, in the format's own convention and unit.
Box reread(const Box& box, const Reading& reading, const Traits& traits);

}  // namespace dsvalidate
