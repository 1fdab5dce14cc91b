#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "syntax/json.h"

/// How a Label Studio export is put together, in both its JSON and its JSON-MIN form.
namespace dsvalidate::label_studio {

enum class Shape { none, rectangle, polygon, keypoint, ellipse, brush, line };

struct Result {
  json::Node node;
  json::Members members;
  json::Members value;
  std::string type;  ///< Empty in JSON-MIN.

  /// The image's size, as this result states it.
  Value width() const { return members["original_width"].number(); }
  Value height() const { return members["original_height"].number(); }
};

/// One thing that was drawn.
struct Region {
  Shape shape = Shape::none;
  Result result;
  /// A <Labels>, <Choices> or <TextArea> gives the region a further result, which repeats its numbers.
  std::vector<Result> copies;
  std::vector<Span> relations;  ///< The results that link it to another region.
  std::uint32_t annotation = 0;
  bool elsewhere = false;  ///< It may be drawn on another of the task's images than the first.

  /// Its first class, or nothing.
  json::Node label() const;
};

struct Task {
  std::string image;  ///< A URL or a server's path. Empty when the task names none.
  std::vector<Region> regions;
  std::vector<std::string> faults;   ///< Parts that are of the wrong type.
  std::vector<std::string> remarks;  ///< On what is there and is not read.
};

Task task_of(const json::Node& node);

/// What the file of an image at `address` may be called here, likeliest first. There is always one.
std::vector<std::string> names_for(std::string_view address);

}  // namespace dsvalidate::label_studio
