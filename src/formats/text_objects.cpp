#include "formats/text_objects.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/text.h"

namespace dsvalidate {
namespace {

bool lies_outside(const Rect& extent, const Size& image) {
  constexpr double kRounding = 0.01;
  const auto misses = [](double least, double most, double side) {
    return most < -kRounding || (side > 0 && least > side + kRounding);
  };
  return misses(extent.xmin, extent.xmax, image.width) || misses(extent.ymin, extent.ymax, image.height);
}

/// Whether `c` and `d` lie on two sides of the line through `a` and `b`.
bool line_parts(const Vertex& a, const Vertex& b, const Vertex& c, const Vertex& d) {
  return signed_area(std::array{a, b, c}) * signed_area(std::array{a, b, d}) < 0;
}

}  // namespace

std::vector<Vertex> paired_up(std::span<const Value> values) {
  std::vector<Vertex> vertices;
  vertices.reserve(values.size() / 2);
  for (std::size_t i = 0; i < values.size(); i += 2) vertices.push_back({values[i], values[i + 1]});
  return vertices;
}

void report_on_sample(Sample& sample, RuleId rule, std::string message, std::string_view variant) {
  sample.problems.push_back({.rule = rule, .message = std::move(message), .variant = variant});
}

Problem& report_on_object(Sample& sample, RuleId rule, std::string message, std::string_view variant) {
  return sample.problems.emplace_back(
      Problem{.rule = rule,
              .message = std::move(message),
              .variant = variant,
              .object = static_cast<std::uint32_t>(sample.objects.size() - 1)});
}

bool set_label(Object& object, const json::Node& label) {
  std::string text = label.text();
  if (label.is_null() || trim(text).empty()) return false;
  object.label = std::move(text);
  object.class_source = label.span();
  return true;
}

std::vector<Value> numbers_of_object(Sample& sample, std::span<const json::Node> nodes) {
  std::vector<Value> values;
  values.reserve(nodes.size());
  std::vector<Mend> mends;
  for (const json::Node& node : nodes) {
    const Value& value = values.emplace_back(node.number());
    if (!node.is_string() || !value.finite()) continue;
    const std::string own(node.raw.substr(value.offset - node.offset, value.length));
    const std::string plain = json::spelling(value, own);
    // The quotes go by themselves, so that another repair may change the digits between them.
    mends.push_back({.span = {node.offset, value.offset - node.offset},
                     .field = "coordinate",
                     .before = std::string(node.raw),
                     .after = plain});
    if (plain != own) mends.push_back({.span = value.span(), .text = plain});
    mends.push_back({.span = {value.span().end(), node.span().end() - value.span().end()}});
  }
  if (!mends.empty()) {
    Problem& problem =
        report_on_object(sample, "field-type", "a coordinate is in quotes, and must be a number");
    problem.repair = Repair::fix_text;
    problem.mends = std::move(mends);
  }
  return values;
}

std::optional<std::vector<Vertex>> points_of_object(Sample& sample, const json::Node& points) {
  if (points.is_null()) {
    report_on_object(sample, "field-missing", "the shape has no points", "coordinate");
    return std::nullopt;
  }
  bool paired = points.is_list();
  std::vector<json::Node> nodes;
  for (const json::Node& point : points.items()) {
    const std::vector<json::Node> pair = point.items();
    paired = paired && pair.size() == 2;
    nodes.insert(nodes.end(), pair.begin(), pair.end());
  }
  if (!paired) {
    report_on_object(sample, "field-type", "the points must be a list of [x, y] pairs");
    return std::nullopt;
  }
  return paired_up(numbers_of_object(sample, nodes));
}

void report_if_outside(Sample& sample, std::string_view noun, const Rect& extent, const Size& image) {
  if (!lies_outside(extent, image)) return;
  report_on_object(
      sample, "mask-empty",
      fmt::format("the {} runs from ({:.6g}, {:.6g}) to ({:.6g}, {:.6g}), wholly outside the image", noun,
                  extent.xmin, extent.ymin, extent.xmax, extent.ymax));
}

void report_if_outside(Sample& sample, std::span<const Vertex> points) {
  const auto outside = [&](const Vertex& point) {
    return lies_outside(extent_of({&point, 1}), declared_size(sample));
  };
  if (points.empty() || !std::ranges::all_of(points, outside)) return;
  report_on_object(sample, "keypoint-out-of-bounds",
                   fmt::format("the point lies at ({:.7g}, {:.7g}), outside the image{}", points[0].x.number,
                               points[0].y.number, points.size() > 1 ? ", as do the shape's others" : ""))
      .repair = Repair::drop;
}

void report_if_crossed(Sample& sample) {
  const std::span<const Vertex> at = sample.objects.back().vertices();
  const auto cross = [&](std::size_t a, std::size_t b, std::size_t c, std::size_t d) {
    return line_parts(at[a], at[b], at[c], at[d]) && line_parts(at[c], at[d], at[a], at[b]);
  };
  if (at.size() != 4 || !sample.objects.back().mask.usable || !(cross(0, 1, 2, 3) || cross(1, 2, 3, 0)))
    return;
  Problem& problem = report_on_object(
      sample, "mask-invalid", "two sides of the oriented box cross; list its corners in order around it");
  problem.severity = Severity::warning;
  problem.effect = Effect::silently_wrong;
  problem.consequence = "whatever takes the corners as a polygon gets a wrong area and overlap";
}

void set_turned_box(Sample& sample, const Box& box, Convention convention, const Value& degrees, Pivot pivot,
                    const Size& scale) {
  Object& object = sample.objects.back();
  // Half a turn about the centre changes nothing.
  const bool centred = pivot == Pivot::centre;
  if (degrees.state == Value::State::missing || std::fmod(degrees.number, centred ? 180 : 360) == 0) {
    object.box = box;
    return;
  }
  if (!degrees.finite()) {
    report_on_object(sample, "field-type", "the rotation is not a finite number");
    return;
  }
  // It turns in pixels, which a share of the width and one of the height are not alike in.
  const Rect r = corners_of(box, convention).scaled(scale.width, scale.height);
  const double x = centred ? (r.xmin + r.xmax) / 2 : r.xmin;
  const double y = centred ? (r.ymin + r.ymax) / 2 : r.ymin;
  const double angle = std::fmod(degrees.number, 360) * std::numbers::pi / 180;
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  const auto corner = [&](double across, double down) {
    return Vertex{Value::computed((x + (across - x) * cosine - (down - y) * sine) / scale.width),
                  Value::computed((y + (across - x) * sine + (down - y) * cosine) / scale.height)};
  };
  RotatedBox turned{
      {corner(r.xmin, r.ymin), corner(r.xmax, r.ymin), corner(r.xmax, r.ymax), corner(r.xmin, r.ymax)}};
  if (r.width() > 0 && r.height() > 0 && std::ranges::all_of(turned.vertices, &Vertex::finite))
    return object.set_outline(std::move(turned), convention);
  object.doubt = "the box is rotated";
  object.box = box;
}

std::uint64_t hash_beside_box(const Object& object, std::string_view text) {
  std::array<Span, 4> numbers;
  if (object.box) std::ranges::transform(*object.box, numbers.begin(), &Value::span);
  std::ranges::sort(numbers, {}, &Span::offset);
  std::uint64_t hash = 0;
  const auto add = [&](std::string_view piece) {
    piece = trim(piece);
    hash = XXH3_64bits_withSeed(piece.data(), piece.size(), hash);
  };
  std::size_t done = 0;
  for (const Span& number : numbers) {
    if (number.offset < object.source.offset + done || number.end() > object.source.offset + text.size())
      continue;
    const std::size_t start = number.offset - object.source.offset;
    if (start > done + 1 || done == 0) add(text.substr(done, start - done));  // Else it is a separator.
    done = start + number.length;
  }
  add(text.substr(done));
  return hash;
}

}  // namespace dsvalidate
