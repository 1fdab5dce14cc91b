#pragma once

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

/// Adds a problem about the sample's last object.
Problem& report_on_object(Sample& sample, RuleId rule, std::string message, std::string_view variant = {});

/// The numbers of the sample's last object. Any that stand in quotes give it one problem, with their mends.
std::vector<Value> numbers_of_object(Sample& sample, std::span<const json::Node> nodes);

/// The same for a list of [x, y] pairs. Empty, with a problem, for anything else.
std::optional<std::vector<Vertex>> points_of_object(Sample& sample, const json::Node& points);

/// Reports the sample's last object, a circle or a line say, if its `extent` lies wholly outside `image`. A
/// side that is not above 0 is unknown.
void report_if_outside(Sample& sample, std::string_view noun, const Rect& extent, const Size& image);
/// The same for one that is loose points, if none of them is in the image.
void report_if_outside(Sample& sample, std::span<const Vertex> points, const Size& image);

/// Reports the sample's last object, an oriented box, if two of its sides cross.
void report_if_crossed(Sample& sample);

/// A box in pixels, turned clockwise about the point `x`, `y`.
RotatedBox turned_about(const Rect& box, double x, double y, double degrees);

/// Tells the line of any offset, for a file whose samples are read in no order.
class LineIndex {
 public:
  explicit LineIndex(std::string_view text);

  std::uint64_t line_at(std::uint64_t offset) const;
  /// Sets the lines of a sample and its objects from their `source`.
  void number(Sample& sample) const;

 private:
  std::vector<std::uint32_t> starts_;
};

/// Object::rest, from its `source`, which is `text`. It leaves out the box's numbers, which a fix may yet
/// make equal.
std::uint64_t hash_beside_box(const Object& object, std::string_view text);

}  // namespace dsvalidate
