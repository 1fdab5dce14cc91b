#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/text_format.h"
#include "formats/text_objects.h"
#include "image/probe.h"
#include "syntax/base64.h"
#include "syntax/json.h"

namespace dsvalidate::labelme {
namespace {

enum class Shape { rectangle, turned, polygon, circle, mask, line, points };

struct ShapeType {
  std::string_view name;
  Shape shape;
  std::size_t least_points;
  std::size_t most_points = std::numeric_limits<std::size_t>::max();
};

/// X-AnyLabeling writes the same files, with all four corners of a "rectangle" or a "rotation".
constexpr std::array<ShapeType, 11> kShapeTypes{{{"polygon", Shape::polygon, 0},
                                                 {"rectangle", Shape::rectangle, 2, 2},
                                                 {"rectangle", Shape::turned, 4, 4},
                                                 {"oriented_rectangle", Shape::turned, 4, 4},
                                                 {"rotation", Shape::turned, 4, 4},
                                                 {"circle", Shape::circle, 2, 2},
                                                 {"mask", Shape::mask, 2, 2},
                                                 {"line", Shape::line, 2, 2},
                                                 {"linestrip", Shape::line, 1},
                                                 {"point", Shape::points, 1, 1},
                                                 {"points", Shape::points, 1}}};

Match match(const std::string& path, std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  text = trim(text);
  const bool shapes = has("\"shapes\"");
  if (text.starts_with('{') || (!text.starts_with('[') && path::extension(path) == ".json")) {
    if (shapes && (has("\"shape_type\"") || (has("\"label\"") && has("\"points\"")))) return Match::sure;
    // An embedded image may fill all of the head.
    if (has("\"imagePath\"") && (shapes || has("\"imageData\""))) return Match::sure;
  }
  const bool whole =
      (text.starts_with('{') && text.ends_with('}')) || (text.starts_with('[') && text.ends_with(']'));
  return whole && !has("\"imageData\"") && !(shapes && has("\"flags\"")) ? Match::other : Match::unsure;
}

std::string bytes_in(const json::Node& data) {
  const bool plain = data.is_string() && data.raw.find('\\') == std::string_view::npos;
  return plain ? from_base64(data.raw) : from_base64(data.text());
}

/// Reads one entry of `shapes` as an object, whatever is wrong with it, so that a fix can drop it.
class ShapeReader {
 public:
  ShapeReader(const json::Node& entry, Sample& sample)
      : entry_(entry), members_(entry.members()), sample_(sample), object_(sample.objects.emplace_back()) {}

  void read() {
    object_.source = entry_.span();
    if (!entry_.is_object())
      return report("field-type", fmt::format("the shape is {}, and must be an object", entry_.kind()));
    read_label();
    auto points = points_of_object(sample_, members_["points"]);
    if (!points) return;
    points_ = std::move(*points);
    if (const ShapeType* type = type_that_fits()) read_geometry(*type);
  }

 private:
  void report(RuleId rule, std::string message, std::string_view variant = {}) {
    report_on_object(sample_, rule, std::move(message), variant);
  }

  void read_label() {
    const json::Node label = members_["label"];
    if (!set_label(object_, label)) return report("field-missing", "the shape has no label", "labels");
    if (!label.is_string())
      report("field-type", fmt::format("the label is {}, and must be a string", label.kind()));
  }

  const ShapeType* type_that_fits() {
    const json::Node stated = members_["shape_type"];
    const std::string name = stated.is_null() ? "polygon" : stated.text();
    const auto* const fitting = std::ranges::find_if(kShapeTypes, [&](const ShapeType& type) {
      return type.name == name && points_.size() >= type.least_points && points_.size() <= type.most_points;
    });
    if (fitting != kShapeTypes.end()) return fitting;
    const auto* const type = std::ranges::find(kShapeTypes, name, &ShapeType::name);
    if (type == kShapeTypes.end()) {
      report("field-type", fmt::format("LabelMe knows no shape_type {}", in_quotes(name)));
    } else {
      report("field-type",
             fmt::format("the {} has {}, and takes {}{}", name, counted(points_.size(), "point"),
                         type->least_points, type->most_points > type->least_points ? " or more" : ""));
    }
    return nullptr;
  }

  void read_geometry(const ShapeType& type) {
    if (type.shape == Shape::rectangle) {
      // The corners are in the order drawn. Each value keeps its place in the file.
      Box& box = object_.box.emplace(Box{points_[0].x, points_[0].y, points_[1].x, points_[1].y});
      if (box[0].number > box[2].number) std::swap(box[0], box[2]);
      if (box[1].number > box[3].number) std::swap(box[1], box[3]);
      return;
    }
    if (type.shape == Shape::polygon) return object_.set_outline(Polygon{points_});
    if (type.shape == Shape::turned) {
      object_.set_outline(RotatedBox{points_});
      return report_if_crossed(sample_);
    }
    if (!std::ranges::all_of(points_, &Vertex::finite)) {
      const bool has_no_area = type.shape == Shape::line || type.shape == Shape::points;
      return report(has_no_area ? RuleId("field-type") : RuleId("mask-invalid"),
                    fmt::format("the {} has a coordinate that is not a finite number", type.name));
    }
    if (type.shape == Shape::mask) return read_mask();
    // The others may reach past the image's edge, so they have no box to hold against that.
    const Size image = declared_size(sample_);
    if (type.shape == Shape::points) return report_if_outside(sample_, points_);
    if (type.shape == Shape::line) return report_if_outside(sample_, type.name, extent_of(points_), image);
    const double x = points_[0].x.number;
    const double y = points_[0].y.number;
    const double radius = std::hypot(points_[1].x.number - x, points_[1].y.number - y);
    if (radius == 0) return report("mask-invalid", "the circle has no radius");
    report_if_outside(sample_, type.name, {x - radius, y - radius, x + radius, y + radius}, image);
  }

  void read_mask() {
    const json::Node mask = members_["mask"];
    Pixels pixels{.png = mask.is_string() ? bytes_in(mask) : ""};
    const ImageInfo png = probe_image(pixels.png);
    if (!png.has_size() || !png.damage.empty())
      return report("mask-invalid", "the shape has no whole PNG under \"mask\"");
    // The corners are those of its first and last pixel, which may be one.
    Rect extent = extent_of(points_);
    const Size room{std::trunc(extent.xmax) - std::trunc(extent.xmin) + 1,
                    std::trunc(extent.ymax) - std::trunc(extent.ymin) + 1};
    if (png.stored_size() != room) {
      report("mask-size-mismatch", fmt::format("the mask is {}x{}, but its corners hold {}x{} pixels",
                                               png.width, png.height, room.width, room.height));
    }
    extent.xmax = std::max(extent.xmax, extent.xmin + 1);
    extent.ymax = std::max(extent.ymax, extent.ymin + 1);
    object_.set_outline(Bitmap{extent, std::make_shared<const Pixels>(std::move(pixels))});
  }

  json::Node entry_;
  json::Members members_;
  Sample& sample_;
  Object& object_;
  std::vector<Vertex> points_;
};

/// LabelMe takes the image from `imageData` where that is set, and then never looks at `imagePath`.
void embed_image(const json::Node& data, Sample& sample) {
  std::string bytes = bytes_in(data);
  // What does not decode is judged as it stands, and so is no picture.
  if (bytes.empty()) bytes = data.raw;
  sample.decoded_image = std::make_shared<const std::string>(std::move(bytes));
  sample.embedded_image = *sample.decoded_image;
}

void read(const LabelFile& file, Sample& sample) {
  const json::Document document = json::parse(file.text, file.path);
  if (!document.root.is_object()) {
    sample.kind = Sample::Kind::damage;
    if (file.text.find("\"points\"") != std::string::npos ||
        file.text.find("\"imageData\": \"") != std::string::npos) {
      sample.drop_blocker = "the file still holds shapes or its image, and only needs mending";
    }
    return sample.problems.push_back(file.malformed(document, "LabelMe has an object"));
  }
  const json::Members members = document.root.members();
  const auto require = [&](std::string_view name, bool usable, std::string_view kind) {
    const json::Node node = members[name];
    if (usable) return;
    sample.problems.push_back(
        node.is_null()
            ? Problem{.rule = "field-missing",
                      .message = fmt::format("the file has no {}", in_quotes(name)),
                      .variant = name == "shapes" ? "boxes" : "other"}
            : Problem{.rule = "field-type",
                      .message = fmt::format("{} is {}, and must be {}", in_quotes(name), node.kind(), kind),
                      .line = line_at(file.text, node.offset)});
  };
  const json::Node image = members["imagePath"];
  const json::Node data = members["imageData"];
  require("imagePath", image.is_string(), "a string");
  require("shapes", members["shapes"].is_list(), "a list");
  sample.image = image.is_string() ? image.text() : path::stem(file.path);
  sample.width = members["imageWidth"].number();
  sample.height = members["imageHeight"].number();
  sample.line = line_at(file.text, sample.width.length > 0 ? sample.width.offset : image.offset);
  if (!data.is_null()) embed_image(data, sample);
  for (const json::Node& entry : members["shapes"].items()) ShapeReader(entry, sample).read();
}

class LabelMeSplicer : public JsonSplicer {
 public:
  using JsonSplicer::JsonSplicer;

 private:
  void set_size(const Sample& sample, const SetSize& edit) override {
    const std::size_t root = text().find('{');
    set_member({root, text().size() - root}, "imageHeight", sample.height, edit.height);
    set_member({root, text().size() - root}, "imageWidth", sample.width, edit.width);
  }
};

}  // namespace
}  // namespace dsvalidate::labelme

const dsvalidate::Format& dsvalidate::labelme_format() {
  static const TextDriver format(
      {.storage = {.format = "labelme",
                   .editable = {.size = true, .polygons = true, .class_names = Editable::Names::any}},
       .usual_loader = "labelme",
       .title = "LabelMe",
       .extensions = {".json"},
       .match = labelme::match,
       .text_loader = [](const Encoding&) { return TextLoader{.name = "LabelMe"}; },
       .derived = "any COCO, VOC or YOLO export of these labels",
       .read = labelme::read,
       .splicer = make_splicer<labelme::LabelMeSplicer>});
  return format;
}
