#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/splicer.h"
#include "formats/yolo/fields.h"
#include "model/sample.h"
#include "model/value.h"
#include "syntax/text_file.h"

namespace dsvalidate::yolo {

/// How many numbers follow the class.
inline constexpr std::size_t kBoxValues = 4;
inline constexpr std::size_t kTriangleValues = 6;
inline constexpr std::size_t kCornerValues = 8;

/// A config's kpt_shape.
struct PoseShape {
  std::size_t points = 0;
  std::size_t values = 0;  ///< For each point: 2, or 3 with a visibility flag.

  std::size_t length() const { return points * values; }
  bool operator==(const PoseShape&) const = default;
};

/// The shape of the numbers after a class, if they are a box and points with flags.
std::optional<PoseShape> evident_pose(std::span<const Value> values);

/// Boxes that a script wrote on one line, having left out the line end. The trainer takes them for a polygon.
enum class Joined {
  no,
  maybe,    ///< The numbers make sound boxes, as those of many polygons do.
  plainly,  ///< And their spelling shows each next class.
};

/// `values` follow the row's first class.
Joined joined_boxes(std::span<const Value> values);

/// How one dataset's rows are meant.
struct Dialect {
  Loader::Task task = Loader::Task::detect;  ///< Never `any`.
  PoseShape pose;
  bool oriented = true;  ///< A row of four corners may be an oriented box, which no repair cuts.
  /// Where the rows as a whole do not fit the config or the task, how many numbers follow their class.
  std::optional<std::size_t> misfit_length;
  std::optional<PoseShape> misfit_pose;  ///< What those rows show themselves to be.
  bool rows_joined = false;              ///< No file has a line end between its boxes.
  bool only_boxes = false;  ///< The task needs outlines, and one finding says that none is there.
  double class_limit = std::numeric_limits<double>::infinity();
  std::vector<RuleId>
      habits;  ///< Most files have a problem of these that a mend clears, so they are summed up.
  std::unordered_map<std::string, std::optional<std::int64_t>>
      ids_by_name;  ///< Empty for a name that repeats.
};

/// How much a text, or its start, looks like labels.
enum class Likeness {
  none,
  numbers,    ///< Some row has a label's shape, as any table of numbers might.
  fractions,  ///< Most rows do, with coordinates from 0 to 1.
};

Likeness likeness_of(std::string_view text);

/// Fills in the objects.
void read_rows(const TextFile& file, const std::string& path, const Dialect& dialect, Sample& sample);

std::unique_ptr<Splicer> row_splicer(std::string_view text);

}  // namespace dsvalidate::yolo
