#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/label_studio/task.h"
#include "formats/text_format.h"
#include "formats/text_objects.h"

namespace dsvalidate::label_studio {
namespace {

constexpr Storage kStorage{.format = "label-studio",
                           .convention = Convention::corner_size,
                           .unit = Unit::fraction,
                           .percent = true,
                           .tolerance = 1e-4,
                           .editable = {.size = true, .polygons = true, .class_names = Editable::Names::any}};

/// A project of text or sound has the same frame as one of pictures.
bool mentions_pictures(std::string_view text) {
  const std::string lower = to_lower(text);
  return std::ranges::any_of(
      split(R"("image "img "video .jpg .jpeg .png .bmp .webp .tif .mp4 data:image)", ' '),
      [&](std::string_view sign) { return lower.find(sign) != std::string::npos; });
}

Match match(const std::string& path, std::string_view text) {
  const auto has = [&](std::string_view name) { return has_quoted(text, name); };
  text = trim(text);
  if (!text.starts_with('[') && !text.starts_with('{') && path::extension(path) != ".json")
    return Match::other;
  const bool annotated = has("annotations") || has("completions");
  const bool tasks = annotated && has("data");
  // The first results may be of any type, and so long that the head ends before their names or their task's
  // data.
  if (annotated && has("result") && ((has("from_name") && has("to_name")) || has("framesCount")) &&
      (!tasks || mentions_pictures(text))) {
    return Match::sure;
  }
  if (((tasks && has("result")) || has("annotation_id")) &&
      (has("original_width") || has("rectanglelabels") || has("polygonlabels"))) {
    return Match::sure;
  }
  // Tasks that nobody has labelled yet may fill all of the head.
  return tasks && has("inner_id") && has("image") && !has("from_name") ? Match::sure : Match::other;
}

Value from_percent(Value value) {
  value.number /= 100;
  value.decimals += 2;
  return value;
}

/// Reads a region as an object, whatever is wrong with it, so that a fix can drop it.
class RegionReader {
 public:
  RegionReader(const Region& region, Sample& sample)
      : region_(region),
        value_(region.result.value),
        sample_(sample),
        object_(sample.objects.emplace_back()) {}

  void read() {
    object_.source = region_.result.node.span();
    object_.id = region_.result.members["id"].text();
    // A bare <Rectangle> has no class to give.
    if (!set_label(object_, region_.label()) && region_.result.type.ends_with("labels"))
      report("field-missing", "the region has no label", "labels");
    if (region_.shape == Shape::rectangle) read_rectangle();
    if (region_.shape == Shape::polygon) read_polygon();
    if (region_.shape == Shape::keypoint) read_keypoint();
    if (region_.shape == Shape::ellipse) read_ellipse();
    if (region_.shape == Shape::line) add_once(sample_.remarks, "The points of a vector are not read.");
    if (region_.shape == Shape::brush && value_["rle"].raw.size() <= 2 && value_["imageDataURL"].is_null())
      report("mask-invalid", "the mask has no \"rle\"");
  }

 private:
  void report(RuleId rule, std::string message, std::string_view variant = {}) {
    report_on_object(sample_, rule, std::move(message), variant);
  }

  /// As fractions. Empty when one is absent.
  std::vector<Value> numbers(std::initializer_list<std::string_view> names) {
    std::vector<json::Node> nodes;
    std::vector<std::string> absent;
    for (const std::string_view name : names) {
      if (nodes.emplace_back(value_[name]).raw.empty()) absent.push_back(in_quotes(name));
    }
    if (!absent.empty()) {
      report("field-missing", "the value lacks " + join(absent, ", "), "coordinate");
      return {};
    }
    std::vector<Value> values = numbers_of_object(sample_, nodes);
    std::ranges::transform(values, values.begin(), from_percent);
    return values;
  }

  void read_rectangle() {
    const std::vector<Value> values = numbers({"x", "y", "width", "height"});
    if (values.empty()) return;
    const Value rotation = value_["rotation"].number();
    const Size size{region_.result.width().number, region_.result.height().number};
    if (rotation.state != Value::State::missing && std::fmod(rotation.number, 360) != 0) {
      object_.doubt = "the box is rotated";
      if (rotation.finite() && !(size.width > 0 && size.height > 0)) {
        return report("field-missing",
                      "the box is rotated, and has no original_width and original_height to place it by",
                      "other");
      }
    }
    set_turned_box(sample_, {values[0], values[1], values[2], values[3]}, kStorage.convention, rotation,
                   Pivot::top_left, size);
  }

  void read_polygon() {
    auto points = points_of_object(sample_, value_["points"]);
    if (!points) return;
    for (Vertex& point : *points) point = {from_percent(point.x), from_percent(point.y)};
    object_.set_outline(Polygon{std::move(*points)}, kStorage.convention);
  }

  /// The point is the whole object, so where it is wrong the object goes.
  void read_keypoint() {
    const std::vector<Value> at = numbers({"x", "y"});
    if (at.empty()) return;
    if (!at[0].finite() || !at[1].finite())
      return report("keypoint-not-finite", "x or y is not a finite number", "nan");
    const auto [least, most] = std::minmax(at[0].number, at[1].number);
    if (least >= -kStorage.tolerance && most - 1 <= kStorage.tolerance) {
      object_.keypoints.push_back({at[0], at[1], Value::computed(2)});
      return;
    }
    report_on_object(sample_, "keypoint-out-of-bounds",
                     fmt::format("the point lies at ({:.7g}, {:.7g}), outside the image's 0 to 100",
                                 at[0].number * 100, at[1].number * 100))
        .repair = Repair::drop;
  }

  /// It may reach past the image's edge, so it has no box to hold against that.
  void read_ellipse() {
    const std::vector<Value> values = numbers({"x", "y", "radiusX", "radiusY"});
    if (values.empty()) return;
    if (!(std::ranges::all_of(values, &Value::finite) && values[2].number > 0 && values[3].number > 0))
      return report("mask-invalid", "the ellipse needs a finite centre, and radii above 0");
    if (const Value rotation = value_["rotation"].number(); rotation.finite() && rotation.number != 0) return;
    const Rect extent =
        corners_of(std::array{values[0].number, values[1].number, 2 * values[2].number, 2 * values[3].number},
                   Convention::center_size);
    report_if_outside(sample_, "ellipse", extent.scaled(100, 100), {100, 100});
  }

  const Region& region_;
  const json::Members& value_;
  Sample& sample_;
  Object& object_;
};

/// Each result states the size, and the sample has the first. Returns whether the region's agree with it.
bool check_size(const Region& region, Sample& sample) {
  const auto agrees = [&](const Result& result) {
    const Value width = result.width();
    const Value height = result.height();
    if (width.length + height.length > 0 &&
        !(unchanged(width, sample.width) && unchanged(height, sample.height)))
      sample.sizes_differ = true;
    if (!width.finite() || !height.finite() || !sample.width.finite() || !sample.height.finite() ||
        (width.number == sample.width.number && height.number == sample.height.number)) {
      return true;
    }
    report_on_object(sample, "image-size-mismatch",
                     fmt::format("this result gives the size as {}x{}, and the task's first as {}x{}",
                                 width.number, height.number, sample.width.number, sample.height.number));
    return false;
  };
  return agrees(region.result) && std::ranges::all_of(region.copies, agrees);
}

bool has_parents(const Task& task) {
  std::set<std::string_view> ids;
  for (const Region& region : task.regions) ids.insert(region.result.members["id"].raw);
  return std::ranges::any_of(task.regions, [&](const Region& region) {
    const json::Node parent = region.result.members["parentID"];
    return !parent.is_null() && ids.contains(parent.raw);
  });
}

void read_task(const json::Node& node, Sample& sample) {
  Task task = task_of(node);
  sample.source = node.span();
  sample.image_aliases = names_for(task.image);
  sample.image = sample.image_aliases[0];
  sample.image_aliases.erase(sample.image_aliases.begin());
  sample.remarks = std::move(task.remarks);
  for (std::string& fault : task.faults) report_on_sample(sample, "field-type", std::move(fault));
  if (!node.is_object()) sample.kind = Sample::Kind::damage;
  if (std::ranges::any_of(task.regions, &Region::elsewhere))
    sample.remarks.emplace_back(
        "A task has several images. Only the first was looked for, and its size checked.");
  if (has_parents(task))
    sample.drop_blocker = "regions of this task belong to others by parentID, and could lose their parent";
  bool compare_sizes = true;
  std::map<std::tuple<std::uint32_t, std::string_view, std::string_view>, std::uint32_t> layers;
  for (const Region& region : task.regions) {
    const json::Members& members = region.result.members;
    if (!region.elsewhere && sample.width.length == 0 && sample.height.length == 0) {
      sample.width = region.result.width();
      sample.height = region.result.height();
    }
    RegionReader(region, sample).read();
    if (compare_sizes && !region.elsewhere) compare_sizes = check_size(region, sample);
    const std::tuple layer{region.annotation, members["to_name"].raw, members["item_index"].raw};
    sample.objects.back().layer =
        layers.try_emplace(layer, static_cast<std::uint32_t>(layers.size())).first->second;
  }
}

class TaskSplicer : public JsonSplicer {
 public:
  using JsonSplicer::JsonSplicer;

 private:
  Task task_at(const Sample& sample) const {
    return task_of({text().substr(sample.source.offset, sample.source.length), sample.source.offset});
  }

  Splice write(const Value& before, const Value& after) const override {
    if (after.length > 0) return JsonSplicer::write(before, after);
    return JsonSplicer::write(before, as_written(after, kStorage));
  }

  /// A file that is one task, and loses it, is left as a list of none.
  std::vector<Splice> remove(const std::vector<Span>& sources) const override {
    if (!sources.empty() && sources[0].offset == text().find_first_of("[{")) return {{sources[0], "[]"}};
    return JsonSplicer::remove(sources);
  }

  /// Each result states the size.
  void set_size(const Sample& sample, const SetSize& edit) override {
    const Task task = task_at(sample);
    const auto set_side = [&](const Result& result, std::string_view name, const Value& side) {
      const Value before = result.members[name].number();
      const std::string number = spell(Value::computed(side.number), {});
      if (before.length == 0) return splice(json::add_member(result.node, name, number));
      if (!unchanged(before, side)) splice({before.span(), number});
    };
    const auto set_sides = [&](const Result& result) {
      set_side(result, "original_width", edit.width);
      set_side(result, "original_height", edit.height);
    };
    for (std::size_t i = 0; i < task.regions.size(); ++i) {
      if (drops(i) || task.regions[i].elsewhere) continue;
      set_sides(task.regions[i].result);
      for (const Result& copy : task.regions[i].copies) set_sides(copy);
    }
  }

  /// A region's further results change with it, and go with it.
  void follow(const Sample& sample, std::span<const Splice> made) override {
    const Task task = task_at(sample);
    for (std::size_t i = 0; i < task.regions.size(); ++i) {
      const Region& region = task.regions[i];
      if (drops(i)) {
        for (const Result& copy : region.copies) drop(copy.node.span());
        for (const Span relation : region.relations) drop(relation);
      } else if (!region.copies.empty()) {
        for (const std::string_view name : {"x", "y", "width", "height", "points"})
          repeat(region, name, made);
      }
    }
  }

  void repeat(const Region& region, std::string_view name, std::span<const Splice> made) {
    const json::Node node = region.result.value[name];
    std::vector<Splice> inside;
    auto at =
        std::ranges::lower_bound(made, node.offset, {}, [](const Splice& one) { return one.span.offset; });
    for (; at != made.end() && at->span.offset < node.span().end(); ++at) {
      inside.push_back(*at);
      inside.back().span.offset -= node.offset;
    }
    if (inside.empty()) return;
    const std::string changed = apply_splices(node.raw, std::move(inside));
    for (const Result& copy : region.copies) {
      if (!copy.value[name].raw.empty()) splice({copy.value[name].span(), changed});
    }
  }
};

class Tasks : public Entries {
 public:
  Tasks(const LabelFile& file, Dataset& /*dataset*/) : text_(file.text) {
    const json::Document document = json::parse(file.text, file.path);
    tasks_ = document.root.items();
    if (document.root.is_object()) {
      tasks_ = {document.root};
    } else if (!document.root.is_list()) {
      problems.push_back(file.malformed(document, "Label Studio has a list of tasks"));
    }
  }

  std::size_t size() const override { return tasks_.size(); }
  void read(std::size_t index, Sample& sample) const override { read_task(tasks_[index], sample); }
  std::unique_ptr<Splicer> splicer() const override { return std::make_unique<TaskSplicer>(text_); }

 private:
  std::string_view text_;
  std::vector<json::Node> tasks_;
};

}  // namespace
}  // namespace dsvalidate::label_studio

const dsvalidate::Format& dsvalidate::label_studio_format() {
  static const TextDriver format(
      {.storage = label_studio::kStorage,
       .title = "Label Studio",
       .extensions = {".json"},
       .match = label_studio::match,
       .text_loader = [](const Encoding&) { return TextLoader{.name = "Label Studio's converter"}; },
       .derived = "any COCO or YOLO export of these labels. Label Studio keeps its own copy, and exports the "
                  "faults again until they are mended there",
       .parse = make_entries<label_studio::Tasks>,
       .usual_name = "project-"});
  return format;
}
