#include "formats/coco/vertices.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "formats/coco/row.h"
#include "formats/splicer.h"

namespace dsvalidate::coco {
namespace {

Polygon polygon_in(const json::Node& list) {
  const std::vector<json::Node> numbers = list.items();
  Polygon polygon{.source = list.span()};
  polygon.vertices.reserve(numbers.size() / 2);
  for (std::size_t i = 1; i < numbers.size(); i += 2)
    polygon.vertices.push_back({numbers[i - 1].number(), numbers[i].number()});
  return polygon;
}

}  // namespace

Outline Segmentations::load(const Object& object) const {
  const std::string text = source_.read(object.source.offset, object.source.length);
  const json::Node root = json::parse(text, source_.path()).root;
  if (!root.is_object())
    throw Error(fmt::format("{}: the file changed while it was being read", source_.path()));
  const json::Node segmentation = json::Node{root.raw, object.source.offset}.members()["segmentation"];
  if (const std::optional<Size>& size = object.mask.size) {
    Pixels pixels{
        .runs = run_lengths_of(segmentation.members()["counts"].raw), .grid = *size, .by_columns = true};
    return Bitmap{{0, 0, size->width, size->height}, std::make_shared<const Pixels>(std::move(pixels))};
  }
  Polygons polygons;
  for (const json::Node& part : segmentation.items()) {
    if (Polygon polygon = polygon_in(part); !polygon.vertices.empty())
      polygons.parts.push_back(std::move(polygon));
  }
  if (polygons.parts.empty()) return {};
  return polygons;
}

bool Segmentations::covers_nothing(const Object& object) const {
  const Mask& mask = object.mask;
  if (!mask.extent) return mask.size.has_value();
  if (mask.size || mask.area > kLeastFill * mask.extent->width() * mask.extent->height()) return false;
  return std::ranges::none_of(parts_of(load(object)),
                              [](const Polygon& part) { return encloses_area(part.vertices); });
}

std::string polygons_text(const SetPolygon& edit, Window& window) {
  const Span whole = edit.before.source;
  const Span numbers = numbers_span(edit.before);
  const std::string old = window.text(whole);
  const auto piece = [&](Span span) {
    return std::string_view(old).substr(span.offset - whole.offset, span.length);
  };
  const std::string_view opening = piece({whole.offset, numbers.offset - whole.offset});
  const std::string_view closing = piece({numbers.end(), whole.end() - numbers.end()});
  // Parts stand apart as this one does from what comes before it, or else as its numbers do.
  const std::uint64_t lead = window.before_space(whole.offset);
  std::string gap = window.text({lead, whole.offset - lead});
  if (gap.empty() && old.find(", ") != std::string::npos) gap = " ";
  const auto spelling = [&](const Value& /*old*/, const Value& value) {
    return json::spelling(value, value.length > 0 ? std::string(piece(value.span())) : "");
  };
  std::string text;
  for (const Polygon& part : edit.after) {
    if (!text.empty()) text.append(",").append(gap);
    text.append(opening).append(polygon_text(edit.before, piece(numbers), part, spelling)).append(closing);
  }
  // Numbers in quotes lose them, since only some may have had any.
  std::erase(text, '"');
  return text;
}

}  // namespace dsvalidate::coco
