#include "formats/text_objects.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/text.h"
#include "formats/text_samples.h"

namespace dsvalidate {

Problem& report_on_object(Sample& sample, RuleId rule, std::string message, std::string_view variant) {
  return sample.problems.emplace_back(
      Problem{.rule = rule,
              .message = std::move(message),
              .variant = variant,
              .object = static_cast<std::uint32_t>(sample.objects.size() - 1)});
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
  const std::vector<Value> values = numbers_of_object(sample, nodes);
  std::vector<Vertex> vertices;
  vertices.reserve(values.size() / 2);
  for (std::size_t i = 0; i < values.size(); i += 2) vertices.push_back({values[i], values[i + 1]});
  return vertices;
}

RotatedBox turned_about(const Rect& box, double x, double y, double degrees) {
  const double angle = std::fmod(degrees, 360) * std::numbers::pi / 180;
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  const auto corner = [&](double across, double down) {
    return Vertex{Value::computed(x + (across - x) * cosine - (down - y) * sine),
                  Value::computed(y + (across - x) * sine + (down - y) * cosine)};
  };
  return {{corner(box.xmin, box.ymin), corner(box.xmax, box.ymin), corner(box.xmax, box.ymax),
           corner(box.xmin, box.ymax)}};
}

LineIndex::LineIndex(std::string_view text) {
  for (TextLine line; next_line(text, line);) starts_.push_back(static_cast<std::uint32_t>(line.span.offset));
}

std::uint64_t LineIndex::line_at(std::uint64_t offset) const {
  return static_cast<std::uint64_t>(std::ranges::upper_bound(starts_, offset) - starts_.begin());
}

void LineIndex::number(Sample& sample) const {
  sample.line = line_at(sample.source.offset);
  for (Object& object : sample.objects) object.line = line_at(object.source.offset);
}

}  // namespace dsvalidate
