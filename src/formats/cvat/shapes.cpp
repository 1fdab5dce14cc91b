#include "formats/cvat/shapes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <utility>

#include "base/text.h"
#include "formats/text_objects.h"
#include "syntax/csv.h"

namespace dsvalidate::cvat {
namespace {

using xml::Element;

constexpr std::array<std::string_view, 4> kCorners{"xtl", "ytl", "xbr", "ybr"};
constexpr std::array<std::string_view, 4> kEllipse{"cx", "cy", "rx", "ry"};
constexpr std::array<std::string_view, 4> kMaskPlace{"left", "top", "width", "height"};
constexpr std::array<std::string_view, 16> kCuboid{"xtl1", "ytl1", "xbl1", "ybl1", "xtr1", "ytr1",
                                                   "xbr1", "ybr1", "xtl2", "ytl2", "xbl2", "ybl2",
                                                   "xtr2", "ytr2", "xbr2", "ybr2"};

bool has_decimal_comma(const xml::Text& number) {
  return number.text.find(',') != std::string::npos && number.text.size() == number.span.length &&
         !may_be_thousands(number.text) && parse_value(number.text, 0, ',').finite();
}

/// Empty, with a problem, when one is absent.
std::vector<Value> numbers_of(const Element& shape, std::span<const std::string_view> names, Sample& sample) {
  std::vector<Value> values;
  std::vector<std::string> absent;
  for (const std::string_view name : names) {
    if (shape.attribute(name) == nullptr) absent.emplace_back(name);
    values.push_back(number_of(shape, name));
  }
  if (absent.empty()) return values;
  report_on_object(sample, "field-missing", fmt::format("<{}> lacks {}", shape.name, join(absent, ", ")),
                   "coordinate");
  return {};
}

/// "x,y;x,y". Empty, with a problem, for anything else.
std::optional<std::vector<Vertex>> vertices_of(const Element& shape, Sample& sample) {
  const xml::Text* points = shape.attribute("points");
  if (points == nullptr) {
    report_on_object(sample, "field-missing", fmt::format("<{}> lacks points", shape.name), "coordinate");
    return std::nullopt;
  }
  const auto number = [&](std::string_view part) {
    return parse_value(part,
                       points->span.offset + static_cast<std::uint64_t>(part.data() - points->text.data()));
  };
  // References and line ends make the text shorter than its bytes, so that the numbers' places are not known.
  if (points->text.size() != points->span.length)
    sample.objects.back().doubt = "the points are not written plainly";
  std::vector<Vertex> vertices;
  for (const std::string_view point : split(points->text, ';')) {
    const std::vector<std::string_view> pair = split(point, ',');
    if (pair.size() != 2) {
      report_on_object(sample, "field-type",
                       fmt::format("the points must be x,y;x,y and so on, but one is {}", in_quotes(point)));
      return std::nullopt;
    }
    vertices.push_back({number(pair[0]), number(pair[1])});
  }
  return vertices;
}

void read_box(const Element& shape, Sample& sample) {
  const std::vector<Value> values = numbers_of(shape, kCorners, sample);
  if (values.empty()) return;
  set_turned_box(sample, {values[0], values[1], values[2], values[3]}, Convention::corners,
                 number_of(shape, "rotation"), Pivot::centre);
}

void read_mask(const Element& shape, Sample& sample) {
  const std::vector<Value> place = numbers_of(shape, kMaskPlace, sample);
  if (place.empty()) return;
  const auto invalid = [&](std::string message) {
    report_on_object(sample, "mask-invalid", std::move(message));
  };
  const Rect r = corners_of(Box{place[0], place[1], place[2], place[3]}, Convention::corner_size);
  if (!(r.width() > 0 && r.height() > 0 && std::isfinite(r.width() * r.height())))
    return invalid("the mask needs a finite left and top, and a width and height above 0");
  if (trim(text_of(shape, "rle")).empty()) return invalid("the mask has no rle");
  double pixels = 0;
  Pixels mask{.grid = {r.width(), r.height()}};
  bool blank = true;
  for (const std::string_view run : split(text_of(shape, "rle"), ',')) {
    const double length = parse_value(run, 0).number;
    if (!(length >= 0))
      return invalid(fmt::format("the rle holds {}, which is no length", in_quotes(trim(run))));
    pixels += length;
    blank = blank && (length == 0 || mask.runs.size() % 2 == 0);
    mask.runs.push_back(static_cast<std::uint32_t>(std::min<double>(length, UINT32_MAX)));
  }
  // Some exporters give the distance from the first pixel to the last as the size.
  if (pixels > (r.width() + 1) * (r.height() + 1)) {
    return invalid(fmt::format("the rle covers {:.0f} pixels, and the mask is {:g}x{:g}", pixels, r.width(),
                               r.height()));
  }
  if (pixels > r.width() * r.height()) mask.grid = {r.width() + 1, r.height() + 1};
  Object& object = sample.objects.back();
  object.set_outline(Bitmap{r, std::make_shared<const Pixels>(std::move(mask))});
  object.mask.blank = blank;
  object.mask.usable = !blank;
}

void read_ellipse(const Element& shape, const Vertex& centre, const Vertex& radii, Sample& sample) {
  double across = radii.x.number;
  double down = radii.y.number;
  if (across <= 0 || down <= 0) {
    report_on_object(sample, "mask-invalid",
                     fmt::format("the ellipse has a radius of {:g}", std::min(across, down)));
    return;
  }
  if (const Value rotation = number_of(shape, "rotation"); rotation.finite()) {
    const double angle = rotation.number * std::numbers::pi / 180;
    across = std::hypot(radii.x.number * std::cos(angle), radii.y.number * std::sin(angle));
    down = std::hypot(radii.x.number * std::sin(angle), radii.y.number * std::cos(angle));
  }
  const double x = centre.x.number;
  const double y = centre.y.number;
  report_if_outside(sample, shape.name, {x - across, y - down, x + across, y + down}, declared_size(sample));
}

/// These have no area or may reach past the image's edge, so they have no box to hold against it.
void read_unboxed(const Element& shape, Sample& sample) {
  const bool ellipse = shape.name == "ellipse";
  std::vector<Vertex> pairs;
  if (ellipse || shape.name == "cuboid") {
    pairs = paired_up(ellipse ? numbers_of(shape, kEllipse, sample) : numbers_of(shape, kCuboid, sample));
  } else if (auto points = vertices_of(shape, sample)) {
    pairs = std::move(*points);
  }
  if (pairs.empty()) return;
  if (!std::ranges::all_of(pairs, &Vertex::finite)) {
    report_on_object(sample, "field-type",
                     fmt::format("<{}> has a coordinate that is not a finite number", shape.name));
  } else if (shape.name == "polyline" && pairs.size() < 2) {
    report_on_object(sample, "field-type", "the polyline has 1 point, and takes 2 or more");
  } else if (ellipse) {
    read_ellipse(shape, pairs[0], pairs[1], sample);
  } else if (shape.name == "points") {
    report_if_outside(sample, pairs);
  } else {
    report_if_outside(sample, shape.name, extent_of(pairs), declared_size(sample));
  }
}

}  // namespace

std::string_view text_of(const Element& element, std::string_view attribute) {
  const xml::Text* found = element.attribute(attribute);
  return found == nullptr ? std::string_view() : found->text;
}

Value number_of(const Element& element, std::string_view attribute) {
  const xml::Text* found = element.attribute(attribute);
  if (found == nullptr) return {};
  return has_decimal_comma(*found) ? parse_value(found->text, found->span.offset, ',') : found->number();
}

bool is_shape(const Element& element) {
  constexpr std::array<std::string_view, 8> kShapes{"box",     "polygon", "polyline", "points",
                                                    "ellipse", "cuboid",  "mask",     "skeleton"};
  return std::ranges::find(kShapes, element.name) != kShapes.end();
}

bool is_shown(const Element& shape) {
  const auto inside = [](const Element& element) { return text_of(element, "outside") != "1"; };
  if (shape.name != "skeleton") return inside(shape);
  return inside(shape) && std::ranges::any_of(shape.children(), [&](const Element& child) {
           return child.name == "points" && inside(child);
         });
}

std::optional<Problem> decimal_commas_in(const std::vector<Element>& elements) {
  std::vector<Mend> mends;
  for (const Element& element : elements) {
    for (const auto& [name, value] : element.attributes) {
      if (name == "points" || name == "rle" || name == "label" || name == "name" || name == "subset")
        continue;
      if (has_decimal_comma(value))
        mends.push_back({.span = {value.span.offset + value.text.find(','), 1}, .text = "."});
    }
  }
  if (mends.empty()) return std::nullopt;
  mends[0].field = "decimal mark";
  mends[0].before = ",";
  return Problem{.rule = "text-syntax",
                 .message = "the numbers have decimal commas, which CVAT cannot read",
                 .repair = Repair::fix_text,
                 .mends = std::move(mends)};
}

Labels::Labels(const Element& list, const std::vector<Element>& elements) {
  for (const Element& label : list.children()) {
    const std::string& name = label["name"].content.text;
    if (name.empty()) continue;
    rank_.try_emplace(name, rank_.size());
    // The list is the whole project's, and has the labels of tags too.
    if (!label["parent"]) classes_.push_back({.name = name, .may_be_unused = true});
  }
  for (const Element& element : elements) {
    if (element.name != "skeleton") continue;
    const auto [at, added] = schemas_.try_emplace(point_names(element));
    if (added) at->second.names = at->first;
  }
}

std::vector<const Element*> Labels::points_of(const Element& skeleton) const {
  std::vector<const Element*> points;
  for (const Element& child : skeleton.children()) {
    if (child.name == "points") points.push_back(&child);
  }
  std::ranges::stable_sort(points, {}, [&](const Element* point) {
    const auto at = rank_.find(text_of(*point, "label"));
    return at == rank_.end() ? rank_.size() : at->second;
  });
  return points;
}

std::vector<std::string> Labels::point_names(const Element& skeleton) const {
  std::vector<std::string> names;
  for (const Element* point : points_of(skeleton)) names.emplace_back(text_of(*point, "label"));
  return names;
}

void Labels::read_skeleton(const Element& skeleton, Sample& sample) const {
  Object& object = sample.objects.back();
  object.schema = &schemas_.at(point_names(skeleton));
  for (const Element* point : points_of(skeleton)) {
    Keypoint& keypoint = object.keypoints.emplace_back();
    keypoint.visibility = Value::computed(0);
    if (!is_shown(*point)) continue;
    const auto vertices = vertices_of(*point, sample);
    if (!vertices || vertices->empty()) continue;
    keypoint = {vertices->front().x, vertices->front().y,
                Value::computed(text_of(*point, "occluded") == "1" ? 1 : 2)};
  }
}

void Labels::read(const Element& shape, const Element& owner, Sample& sample) const {
  Object& object = sample.objects.emplace_back();
  object.source = shape.span;
  if (&owner != &shape) object.id = text_of(owner, "id");
  const std::string_view label = text_of(owner, "label");
  if (trim(label).empty()) {
    report_on_object(sample, "field-missing", fmt::format("<{}> has no label", owner.name), "labels");
  } else {
    object.label = label;
    object.class_source = owner.attribute("label")->span;
    if (!rank_.empty() && !rank_.contains(label)) {
      report_on_object(sample, "label-unknown",
                       fmt::format("class {} is not among the labels in <meta>", in_quotes(label)), "text")
          .consequence = "CVAT refuses to import a label that the task does not have";
    }
  }
  if (shape.name == "box") return read_box(shape, sample);
  if (shape.name == "mask") return read_mask(shape, sample);
  if (shape.name == "skeleton") return read_skeleton(shape, sample);
  if (shape.name != "polygon") return read_unboxed(shape, sample);
  if (auto points = vertices_of(shape, sample)) object.set_outline(Polygon{std::move(*points)});
}

}  // namespace dsvalidate::cvat
