#include "formats/label_studio/task.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "base/url.h"
#include "formats/layout.h"

namespace dsvalidate::label_studio {
namespace {

using json::Members;
using json::Node;

Shape shape_named(std::string_view type) {
  constexpr std::array<std::pair<std::string_view, Shape>, 8> kShapes{{{"rectangle", Shape::rectangle},
                                                                       {"polygon", Shape::polygon},
                                                                       {"keypoint", Shape::keypoint},
                                                                       {"ellipse", Shape::ellipse},
                                                                       {"brush", Shape::brush},
                                                                       {"magicwand", Shape::brush},
                                                                       {"bitmask", Shape::brush},
                                                                       {"vector", Shape::line}}};
  for (const auto& [name, shape] : kShapes) {
    if (type.starts_with(name)) return shape;
  }
  return Shape::none;
}

/// For a result whose type does not tell.
Shape shape_held(const Members& value) {
  if (!value["points"].is_null()) return Shape::polygon;
  if (!value["radiusX"].is_null()) return Shape::ellipse;
  if (!value["rle"].is_null()) return Shape::brush;
  if (value["x"].is_null()) return Shape::none;
  return value["rotation"].is_null() && value["height"].is_null() ? Shape::keypoint : Shape::rectangle;
}

void add_annotation(const Node& results, std::uint32_t annotation, Task& task) {
  constexpr std::size_t kMostRemarks = 16;
  std::map<std::string_view, std::size_t> by_id;
  std::vector<Result> others;
  for (const Node& node : results.items()) {
    if (!node.is_object())
      task.faults.push_back(fmt::format("a result is {}, and must be an object", node.kind()));
    Result result{.node = node, .members = node.members()};
    result.value = result.members["value"].members();
    result.type = to_lower(result.members["type"].text());
    const Shape shape = shape_named(result.type);
    if (shape == Shape::none) {
      others.push_back(std::move(result));
      continue;
    }
    if (const Node id = result.members["id"]; !id.is_null()) by_id.try_emplace(id.raw, task.regions.size());
    task.regions.push_back({.shape = shape, .result = std::move(result), .annotation = annotation});
  }
  for (Result& result : others) {
    for (const std::string_view end : {"from_id", "to_id"}) {
      if (const auto at = by_id.find(result.members[end].raw); at != by_id.end())
        task.regions[at->second].relations.push_back(result.node.span());
    }
    if (const auto at = by_id.find(result.members["id"].raw); at != by_id.end()) {
      task.regions[at->second].copies.push_back(std::move(result));
    } else if (const Shape shape = shape_held(result.value); shape != Shape::none) {
      task.regions.push_back({.shape = shape, .result = std::move(result), .annotation = annotation});
    } else if (result.type.starts_with("video")) {
      add_once(task.remarks, "The boxes of a video are not read.");
    } else if (!result.type.empty() && result.type != "relation" && task.remarks.size() < kMostRemarks) {
      add_once(task.remarks, fmt::format("Results of type {} are not read.", in_quotes(result.type)));
    }
  }
}

/// JSON-MIN has a list of bare values for each control.
void add_bare_values(const Members& members, Task& task) {
  for (const auto& [name, list] : members.all()) {
    for (const Node& node : list.items()) {
      const Members value = node.members();
      const Shape shape = shape_held(value);
      if (shape != Shape::none && !value["original_width"].is_null())
        task.regions.push_back({.shape = shape, .result = {.node = node, .members = value, .value = value}});
    }
  }
}

struct Pictures {
  std::string first;
  std::string key;  ///< Of the first, in the task's data.
  bool several = false;
};

/// The labelling config, which is not in the export, may call the image anything.
Pictures pictures_in(const Members& data) {
  Pictures named;
  Pictures others;  // Addresses that do not end as an image's name does.
  const auto add = [](Pictures& pictures, const std::string& key, std::string address) {
    if (pictures.first.empty()) {
      pictures = {std::move(address), key};
    } else if (address != pictures.first) {
      pictures.several = true;
    }
  };
  if (data["image"].is_string()) named = {data["image"].text(), "image"};
  const bool nameless = !named.first.empty() && !layout::is_image_name(names_for(named.first)[0]);
  for (const auto& [name, node] : data.all()) {
    const std::vector<Node> pages = node.items();
    const Node first = pages.empty() ? node : pages[0];
    if (!first.is_string()) continue;
    std::string text = first.text();
    if (layout::is_image_name(names_for(text)[0])) {
      add(named, name, std::move(text));
    } else if (!name.starts_with("video") && !layout::has_extension(text, ".mp4") &&
               (path::is_absolute(text) || text.starts_with("data:image"))) {
      add(nameless ? named : others, name, std::move(text));
    }
  }
  return named.first.empty() ? others : named;
}

/// A config mostly calls an image's tag as the data calls the image. Under another name it may be any.
bool is_elsewhere(const Result& result, const Members& data, const Pictures& pictures) {
  if (result.members["item_index"].number().number > 0) return true;
  const Node tag = result.members["to_name"];
  if (!tag.is_string() || tag.text() == pictures.key) return false;
  return pictures.several || (!data[tag.text()].is_null() && data[tag.text()].raw != data[pictures.key].raw);
}

}  // namespace

Node Region::label() const {
  const auto first_in = [](const Result& one) {
    for (const auto& [name, list] : one.value.all()) {
      if (!name.ends_with("labels")) continue;
      const std::vector<Node> labels = list.items();
      if (!labels.empty()) return labels[0];
    }
    return Node{};
  };
  Node found = first_in(result);
  for (const Result& copy : copies) {
    if (found.is_null()) found = first_in(copy);
  }
  return found;
}

Task task_of(const Node& node) {
  Task task;
  if (!node.is_object())
    task.faults.push_back(fmt::format("the task is {}, and must be an object", node.kind()));
  const Members members = node.members();
  const Members data = members["data"].is_object() ? members["data"].members() : members;
  const Pictures pictures = pictures_in(data);
  task.image = pictures.first;
  const Node annotations = members["annotations"].is_null() ? members["completions"] : members["annotations"];
  if (annotations.is_null() && members["data"].is_null()) add_bare_values(members, task);
  const auto require_list = [&](const Node& list, std::string_view name) {
    if (!list.is_null() && !list.is_list())
      task.faults.push_back(fmt::format("\"{}\" is {}, and must be a list", name, list.kind()));
  };
  require_list(annotations, "annotations");
  std::uint32_t count = 0;
  for (const Node& annotation : annotations.items()) {
    const Members own = annotation.members();
    if (!annotation.is_object())
      task.faults.push_back(fmt::format("an annotation is {}, and must be an object", annotation.kind()));
    if (own["was_cancelled"].raw == "true" || own["skipped"].raw == "true") continue;
    require_list(own["result"], "result");
    add_annotation(own["result"], count++, task);
  }
  if (count == 0 && !members["predictions"].items().empty())
    task.remarks.emplace_back("A task has only predictions, which are not read.");
  for (Region& region : task.regions) region.elsewhere = is_elsewhere(region.result, data, pictures);
  return task;
}

std::vector<std::string> names_for(std::string_view address) {
  constexpr std::string_view kLocal = "/data/local-files/?d=";
  constexpr std::size_t kHashDigits = 8;
  if (address.starts_with("data:")) return {""};
  if (const std::size_t at = address.find(kLocal); at != std::string_view::npos) {
    address.remove_prefix(at + kLocal.size());
  } else if (path::is_url(address)) {
    // The rest of a signed URL is a secret, and differs in each export.
    address = address.substr(0, address.find('?'));
  }
  std::vector<std::string> names{std::string(address)};
  const std::string plain = percent_decoded(address);
  add_once(names, plain);
  // The server puts a hash before the name of an upload.
  const std::string_view name = path::name(plain);
  if (plain.find("/upload/") != std::string::npos && name.find('-') == kHashDigits &&
      std::ranges::all_of(name.substr(0, kHashDigits), ascii::is_hex_digit)) {
    add_once(names, std::string(name.substr(kHashDigits + 1)));
  }
  return names;
}

}  // namespace dsvalidate::label_studio
