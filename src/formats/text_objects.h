#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/sample.h"
#include "syntax/json.h"

/// What the readers of text formats share in making objects.
namespace dsvalidate {

/// Whether a value can be a class's or a frame's number, right or wrong. "2.0" is one.
inline bool is_whole_number(const Value& value) {
  constexpr double kLargest = 1e15;
  return std::abs(value.number) < kLargest && value.number == std::trunc(value.number);
}

inline Size declared_size(const Sample& sample) { return {sample.width.number, sample.height.number}; }

/// Of numbers that are x and y in turn.
std::vector<Vertex> paired_up(std::span<const Value> values);

void report_on_sample(Sample& sample, RuleId rule, std::string message, std::string_view variant = {});

/// Adds a problem about the sample's last object.
Problem& report_on_object(Sample& sample, RuleId rule, std::string message, std::string_view variant = {});

/// Gives an object its class as text. False for one that is absent or blank.
bool set_label(Object& object, const json::Node& label);

/// The numbers of the sample's last object. Any that stand in quotes give it one problem, with their mends.
std::vector<Value> numbers_of_object(Sample& sample, std::span<const json::Node> nodes);

/// The same for a list of [x, y] pairs. Empty, with a problem, for anything else.
std::optional<std::vector<Vertex>> points_of_object(Sample& sample, const json::Node& points);

/// Reports the sample's last object, a circle or a line say, if its `extent` lies wholly outside `image`. A
/// side that is not above 0 is unknown.
void report_if_outside(Sample& sample, std::string_view noun, const Rect& extent, const Size& image);
/// The same for one that is loose points, if none of them is within the sample's declared size.
void report_if_outside(Sample& sample, std::span<const Vertex> points);

/// Reports the sample's last object, an oriented box, if two of its sides cross.
void report_if_crossed(Sample& sample);

/// What a box turns about.
enum class Pivot { centre, top_left };

/// Gives the sample's last object a box that the file turns clockwise by `degrees`: as its outline, or as it
/// stands where the turn changes nothing or cannot be made. `scale` makes pixels of the box's unit.
void set_turned_box(Sample& sample, const Box& box, Convention convention, const Value& degrees, Pivot pivot,
                    const Size& scale = {1, 1});

/// Object::rest, from its `source`, which is `text`. It leaves out the box's numbers, which a fix may yet
/// make equal.
std::uint64_t hash_beside_box(const Object& object, std::string_view text);

}  // namespace dsvalidate
