#include "formats/yolo/rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "base/text.h"
#include "formats/text_objects.h"

namespace dsvalidate::yolo {
namespace {

using Values = std::span<const Value>;
using Task = Loader::Task;

/// Whether a sound box starts at every `step`th value.
bool boxes_at_every(Values values, std::size_t step) {
  if (values.size() < step + kBoxValues || (values.size() - kBoxValues) % step != 0) return false;
  for (std::size_t first = 0; first < values.size(); first += step) {
    for (const std::size_t i : {first, first + 1}) {
      const double size = values[i + 2].number;
      if (!(size > 0 && std::abs(values[i].number - 0.5) + size / 2 <= 0.51)) return false;
    }
  }
  return true;
}

/// "0.3 1 0.5": a bare integer stands between each two boxes, and nowhere else.
bool classes_stand_apart(Values values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool is_class = is_whole_number(values[i]) && values[i].decimals == 0;
    if (is_class != (i % (kBoxValues + 1) == kBoxValues)) return false;
  }
  return true;
}

/// "0.3000001 0.500000": all have the same decimals, but for the heights that a class has lengthened.
bool classes_lengthen_heights(Values values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool before_class = i % kBoxValues == kBoxValues - 1 && i + 1 < values.size();
    if (before_class ? values[i].decimals <= values[0].decimals : values[i].decimals != values[0].decimals)
      return false;
  }
  return values[0].decimals >= 4;
}

/// Gives a point that is not labelled the numbers that Ultralytics takes for that.
std::vector<Mend> hide(std::string_view text, const Keypoint& point, bool flagged) {
  const std::string nowhere = flagged ? "0" : "-0.001";
  const auto mend = [&](std::string_view field, const Value& value) {
    return Mend{value.span(), nowhere, field, std::string(text.substr(value.offset, value.length))};
  };
  return {mend("x", point.x), mend("y", point.y)};
}

/// Whether a row's first four numbers are the centre and size of the points after them.
bool starts_with_own_box(Values values) {
  if (values.size() < kBoxValues + kTriangleValues) return false;
  // It is a fault of rounding, and far less than any polygon could show by chance.
  constexpr double kClose = 0.003;
  for (const std::size_t axis : {0U, 1U}) {
    double least = values[kBoxValues + axis].number;
    double most = least;
    for (std::size_t i = kBoxValues + axis; i < values.size(); i += 2) {
      least = std::min(least, values[i].number);
      most = std::max(most, values[i].number);
    }
    if (std::abs(values[axis].number - (least + most) / 2) > kClose ||
        std::abs(values[2 + axis].number - (most - least)) > kClose)
      return false;
  }
  return true;
}

class RowReader {
 public:
  RowReader(std::string_view text, const Dialect& dialect, Sample& sample)
      : text_(text), dialect_(dialect), sample_(sample) {}

  void read(const TextLine& line, Values fields) {
    Object& object = sample_.objects.emplace_back();
    object.line = line.number;
    object.source = line.span;
    const Values values = fields.subspan(1);
    has_long_row_ = has_long_row_ || values.size() >= kTriangleValues;
    if (!fields[0].present() &&
        (values.size() < kBoxValues || !std::ranges::all_of(values, &Value::present))) {
      // It counts as an object so that a fix can drop this line alone.
      ++unreadable_;
      report("file-malformed", fmt::format("{} is not a class followed by numbers", in_quotes(line.text)));
      return;
    }
    read_class(fields[0], object);
    read_geometry(values, object);
  }

  /// Whether the file has any row that means something.
  bool finish() {
    if (unreadable_ > 0 && unreadable_ == sample_.objects.size()) {
      sample_.problems.resize(1);
      sample_.problems[0].object.reset();
      sample_.problems[0].evidence = text_;
      sample_.problems[0].line = sample_.objects[0].line;
      sample_.objects.clear();
      return false;
    }
    if (dialect_.task == Task::pose) return true;
    if (has_long_row_) {
      for (const std::size_t problem : lone_points_) sample_.problems[problem].variant = "point";
    }
    if (boxes_ == 0) return true;
    if (has_polygon_) {
      report_boxes_among_polygons();
    } else if (dialect_.task != Task::detect && !dialect_.only_boxes && !has_long_row_) {
      sample_.problems.push_back(
          {.rule = "mask-invalid",
           .message = fmt::format("this file has boxes, and others have {}; draw them here too, or for a "
                                  "detector lint with --model ultralytics-detect",
                                  dialect_.task == Task::obb ? "oriented boxes" : "polygons"),
           .variant = "box-file",
           .line = first_box_line_,
           .cases = boxes_});
    }
    return true;
  }

 private:
  Problem& report(RuleId rule, std::string message, std::string_view variant = {}) {
    const Span row = sample_.objects.back().source;
    Problem& problem = report_on_object(sample_, rule, std::move(message), variant);
    problem.evidence = trim(text_.substr(row.offset, row.length));
    return problem;
  }

  std::string_view spelled(const Value& value) const { return text_.substr(value.offset, value.length); }

  void read_class(const Value& value, Object& object) {
    object.class_source = value.span();
    if (is_whole_number(value)) {
      object.class_id = static_cast<std::int64_t>(value.number);
      return;
    }
    Problem& problem = report(
        "field-type", fmt::format("the class is {}, and must be a whole number", in_quotes(spelled(value))));
    if (value.present()) {
      object.doubt = "the row does not start with a class, so its numbers may be out of order";
      if (value.number >= -kSlack && value.number < dialect_.class_limit) problem.variant = "fraction";
      return;
    }
    const std::string name(spelled(value));
    const auto known = dialect_.ids_by_name.find(name);
    if (known == dialect_.ids_by_name.end() || !known->second) {
      object.label = name;
      return;
    }
    object.class_id = known->second;
    problem.repair = Repair::fix_text;
    problem.mends = {{value.span(), std::to_string(*known->second), "class", name}};
  }

  void read_geometry(Values values, Object& object) {
    const std::size_t count = values.size();
    if (count == dialect_.misfit_length) return read_misfit(values, object);
    if (count < kBoxValues) {
      // Among polygons, two numbers pass for one.
      if (count == 2 && std::ranges::all_of(values, is_in_range))
        lone_points_.push_back(sample_.problems.size());
      report("field-missing",
             fmt::format("the row has {} after its class, and a box takes 4", counted(count, "number")),
             "coordinate");
      return;
    }
    if (dialect_.task != Task::pose && count >= kTriangleValues) {
      // Among real outlines, a few have such numbers by chance.
      const Joined joined = dialect_.task == Task::detect ? joined_boxes(values) : Joined::no;
      if (joined == Joined::plainly || dialect_.rows_joined) return read_joined(values, object);
      return read_polygon(values, object);
    }
    object.box = {values[0], values[1], values[2], values[3]};
    if (dialect_.task == Task::pose) return read_points(values.subspan(kBoxValues), dialect_.pose, object);
    if (count > kBoxValues) {
      object.doubt = "the row has a sixth value, which may be an angle";
      report("file-malformed",
             "the row has 6 values, and a box takes 5; remove a prediction's confidence, or write a "
             "rotated box as its four corners");
    } else if (boxes_++ == 0) {
      first_box_line_ = object.line;
    }
  }

  void read_joined(Values values, Object& object) {
    static constexpr Habit kJoined{.noun = "row"};
    object.box = {values[0], values[1], values[2], values[3]};
    object.doubt = "the row holds several boxes";
    report("text-syntax",
           "the row holds several boxes, with no line end between them; write one on each line",
           values.size() % 2 == 0 ? "joined" : "")
        .habit = &kJoined;
  }

  /// The row is like the others, and one finding says that they do not fit the config or the task.
  void read_misfit(Values values, Object& object) {
    sample_.loss = Loss::image;
    object.box = {values[0], values[1], values[2], values[3]};
    if (dialect_.misfit_pose) {
      read_points(values.subspan(kBoxValues), *dialect_.misfit_pose, object);
    } else if (values.size() > kBoxValues) {
      object.doubt = "the row does not fit kpt_shape, so its first numbers may be no box";
    }
  }

  void read_points(Values values, PoseShape shape, Object& object) {
    if (values.size() != shape.length()) {
      object.doubt = "the row does not fit kpt_shape, so its first numbers may be no box";
      report("keypoint-count",
             fmt::format("the row has {} after its box, and kpt_shape [{}, {}] takes {}",
                         counted(values.size(), "number"), shape.points, shape.values, shape.length()));
      return;
    }
    object.keypoints.reserve(shape.points);
    for (std::size_t i = 0; i < values.size(); i += shape.values) {
      Keypoint& point = object.keypoints.emplace_back(Keypoint{values[i], values[i + 1], {}});
      const bool flagged = shape.values == 3;
      if (flagged) {
        point.visibility = values[i + 2];
      } else if ((point.x.number <= 0 && point.y.number <= 0) ||
                 (point.x.present() && std::isnan(point.x.number))) {
        point.visibility = Value::computed(0);  // How a point is left out where there are no flags.
      }
      if (point.visibility.number == 0) check_hidden(point, flagged);
    }
  }

  /// Ultralytics looks at a point's numbers whether or not it is labelled.
  void check_hidden(const Keypoint& point, bool flagged) {
    const bool in_corner = !flagged && point.x.number == 0 && point.y.number == 0;
    if (!in_corner && is_in_range(point.x) && is_in_range(point.y)) return;
    const RuleId rule = in_corner                              ? RuleId("keypoint-at-origin")
                        : point.x.finite() && point.y.finite() ? RuleId("keypoint-out-of-bounds")
                                                               : RuleId("keypoint-not-finite");
    Problem& problem =
        report(rule,
               fmt::format("the point is not labelled, and stands at ({}, {}); write it as {}",
                           spelled(point.x), spelled(point.y), flagged ? "0 0 0" : "-0.001 -0.001"),
               in_corner ? "visible" : "refused");
    problem.point = static_cast<std::uint32_t>(sample_.objects.back().keypoints.size() - 1);
    problem.evidence.clear();
    if (point.x.garbled || point.y.garbled) return;
    problem.repair = Repair::clear_keypoints;
    problem.mends = hide(text_, point, flagged);
  }

  void read_polygon(Values values, Object& object) {
    has_polygon_ = true;
    if (evident_pose(values)) object.doubt = "the row may be a box with keypoints";
    if (values.size() % 2 != 0) {
      report("mask-invalid",
             fmt::format("the polygon has {} numbers, which do not pair up as x and y; keypoints need "
                         "kpt_shape in data.yaml",
                         values.size()),
             "refused");
      return;
    }
    if (const auto bad = std::ranges::find_if_not(values, &Value::finite); bad != values.end()) {
      report("mask-invalid", fmt::format("the polygon has {} for a coordinate", in_quotes(spelled(*bad))),
             "refused");
      return;
    }
    if (starts_with_own_box(values)) {
      static constexpr Habit kBoxFirst{.noun = "row"};
      object.doubt = "the row starts with a box";
      report(
          "mask-invalid",
          "the row starts with the box of its points, which a polygon must not; remove those four numbers, "
          "or for keypoints give kpt_shape in data.yaml",
          "box-first")
          .habit = &kBoxFirst;
    }
    if (dialect_.oriented && values.size() == kCornerValues)
      return object.set_outline(RotatedBox{paired_up(values)}, Convention::center_size);
    object.set_outline(Polygon{paired_up(values)}, Convention::center_size);
  }

  void report_boxes_among_polygons() {
    Problem problem{.rule = "mask-invalid",
                    .message = "this row is a box in a file of polygons; write it as a polygon",
                    .variant = "box-row",
                    .line = first_box_line_,
                    .cases = boxes_};
    // A detector learns the same from a box's four corners. Any other model would learn them as a shape.
    if (dialect_.task == Task::detect && std::ranges::all_of(sample_.objects, [&](const Object& object) {
          return !object.box || add_corners(object, problem.mends);
        })) {
      problem.repair = Repair::fix_text;
    } else {
      problem.mends.clear();
    }
    sample_.problems.push_back(std::move(problem));
  }

  /// False for a box that is not sound.
  bool add_corners(const Object& object, std::vector<Mend>& mends) const {
    const Box& box = *object.box;
    const Rect r = corners_of(box, Convention::center_size);
    if (!object.doubt.empty() || !(r.width() > 0 && r.height() > 0) || !std::ranges::all_of(box, is_in_range))
      return false;
    const int decimals = std::max(6, 1 + std::ranges::max(box, {}, &Value::decimals).decimals);
    const Span span{box[0].offset, box[3].span().end() - box[0].offset};
    mends.push_back(
        {span,
         fmt::format("{0:.{4}f} {1:.{4}f} {2:.{4}f} {1:.{4}f} {2:.{4}f} {3:.{4}f} {0:.{4}f} {3:.{4}f}",
                     r.xmin, r.ymin, r.xmax, r.ymax, decimals),
         "box", std::string(text_.substr(span.offset, span.length))});
    return true;
  }

  /// How far outside 0 to 1 Ultralytics lets a number be.
  static constexpr double kSlack = 0.01;

  static bool is_in_range(const Value& value) {
    return value.number >= -kSlack && value.number <= 1 + kSlack;
  }

  std::string_view text_;
  const Dialect& dialect_;
  Sample& sample_;
  std::vector<std::size_t> lone_points_;  // Among the problems.
  std::size_t unreadable_ = 0;
  std::uint64_t boxes_ = 0;
  std::uint64_t first_box_line_ = 0;
  bool has_polygon_ = false;
  bool has_long_row_ = false;
};

class RowSplicer : public Splicer {
 public:
  using Splicer::Splicer;

  void add(const Sample& sample, std::span<const Edit> edits) override {
    respelled_ = std::ranges::any_of(edits, [](const Edit& edit) {
      const Mend* mend = std::get_if<Mend>(&edit);
      return mend != nullptr && mend->field == kSpellingField;
    });
    Splicer::add(sample, edits);
  }

 private:
  /// Each row may have its own decimal mark, so it is read again.
  Splice write(const Value& before, const Value& after) const override {
    if (before.offset < row_.span.offset) row_ = {};
    for (std::vector<Value> values; row_.span.end() <= before.offset && next_row(text(), row_);) {
      if (row_.span.end() <= before.offset) continue;
      decimal_mark_ = !respelled_ && read_fields(row_, values) == Spelling::decimal_commas ? ',' : '.';
    }
    return {before.span(), spell(after, text(), decimal_mark_)};
  }

  /// It takes the place of the mends between its numbers, so it makes them too.
  Splice write_polygon(const Polygon& before, const Polygon& after) const override {
    if (!respelled_) return Splicer::write_polygon(before, after);
    std::vector<std::string> numbers;
    for (const auto& [x, y] : after.vertices) {
      for (const Value& value : {x, y}) numbers.push_back(Splicer::write(value, value).text);
    }
    return {numbers_span(before), join(numbers, " ")};
  }

  void clear_point(const Object& object, const Keypoint& point) override {
    // With no flag, Ultralytics hides a point that is negative, and refuses one below -0.01.
    constexpr double kHidden = -0.001;
    constexpr std::uint8_t kDecimals = 6;
    const bool flagged = point.visibility.length > 0;
    // This 2 may be all that tells the row from a polygon. evident_pose() knows the new spelling.
    if (flagged && point.visibility.number == 2 && object.keypoints.size() % 2 == 0) {
      splice(write(point.x, Value::computed(0, kDecimals)));
      splice(write(point.y, Value::computed(0, kDecimals)));
      return splice(write(point.visibility, Value::computed(0)));
    }
    set(point.x, Value::computed(flagged ? 0 : kHidden, kDecimals));
    set(point.y, Value::computed(flagged ? 0 : kHidden, kDecimals));
    if (flagged) set(point.visibility, Value::computed(0, point.visibility.decimals));
  }

  void set_class_id(const Object& object, std::int64_t id) override {
    TextLine row{.span = {object.source.offset, 0}};
    next_row(text(), row);
    std::vector<Value> values;
    read_fields(row, values);
    set(values.at(0), Value::computed(static_cast<double>(id)));
  }

  bool respelled_ = false;  // The file's decimal commas become points.
  // Edits mostly come in the order of the rows, so the search goes on from the last one.
  mutable TextLine row_;
  mutable char decimal_mark_ = '.';
};

}  // namespace

std::optional<PoseShape> evident_pose(Values values) {
  if (values.size() <= kBoxValues || (values.size() - kBoxValues) % 3 != 0) return std::nullopt;
  const Values points = values.subspan(kBoxValues);
  bool surely_flags = false;
  for (std::size_t i = 2; i < points.size(); i += 3) {
    const double flag = points[i].number;
    if (flag != 0 && flag != 1 && flag != 2) return std::nullopt;
    // No polygon's zeros are spelled "0.000000 0.000000 0".
    const auto is_long_zero = [](const Value& value) { return value.number == 0 && value.decimals > 0; };
    const bool is_cleared =
        is_long_zero(points[i - 2]) && is_long_zero(points[i - 1]) && flag == 0 && points[i].decimals == 0;
    surely_flags = surely_flags || flag == 2 || is_cleared;
  }
  // A polygon along the image's edge has zeros and ones in those places too.
  const bool all_zero = std::ranges::all_of(points, [](const Value& value) { return value.number == 0; });
  if (values.size() % 2 == 0 && !surely_flags && !all_zero) return std::nullopt;
  return PoseShape{points.size() / 3, 3};
}

Joined joined_boxes(Values values) {
  if (boxes_at_every(values, kBoxValues + 1) && classes_stand_apart(values)) return Joined::plainly;
  if (!boxes_at_every(values, kBoxValues)) return Joined::no;
  return classes_lengthen_heights(values) ? Joined::plainly : Joined::maybe;
}

Likeness likeness_of(std::string_view text) {
  constexpr int kEnoughRows = 20;
  int rows = 0;
  int shaped = 0;
  int fractions = 0;
  std::vector<Value> values;
  for (TextLine line; rows < kEnoughRows && next_row(text, line);) {
    read_fields(line, values);
    if (values.empty()) continue;
    ++rows;
    // Five numbers after the class are a prediction, with its confidence.
    if (values.size() - 1 != kBoxValues && values.size() - 1 < kTriangleValues) continue;
    if (!is_whole_number(values[0]) || !std::ranges::all_of(values, &Value::present)) continue;
    ++shaped;
    const Values box = Values(values).subspan(1, kBoxValues);
    if (std::ranges::all_of(box, [](const Value& value) { return value.number >= 0 && value.number <= 1; }) &&
        !std::ranges::all_of(box, is_whole_number)) {
      ++fractions;
    }
  }
  if (shaped == 0) return Likeness::none;
  return fractions * 2 >= rows ? Likeness::fractions : Likeness::numbers;
}

void read_rows(const TextFile& file, const std::string& path, const Dialect& dialect, Sample& sample) {
  sample.source = {0, file.text.size()};
  if (!file.error.empty()) {
    sample.kind = Sample::Kind::notice;
    return sample.problems.push_back(unreadable(file));
  }
  RowScanner rows(file.text, path);
  RowReader reader(file.text, dialect, sample);
  while (rows.next()) reader.read(rows.row(), rows.values());
  if (reader.finish()) {
    if (std::optional<Problem> spelling = rows.finish()) sample.problems.push_back(std::move(*spelling));
  }
  check_encoding(file.encoding, {.name = "Ultralytics"}, sample.problems);
  static constexpr Habit kInRows{.noun = "row"};
  static constexpr Habit kInPoints{.noun = "point"};
  static constexpr Habit kInFiles{.noun = "file"};
  for (Problem& problem : sample.problems) {
    if (problem.mends.empty() || std::ranges::find(dialect.habits, problem.rule) == dialect.habits.end())
      continue;
    problem.habit = problem.point ? &kInPoints : problem.object || problem.cases > 0 ? &kInRows : &kInFiles;
  }
}

std::unique_ptr<Splicer> row_splicer(std::string_view text) { return std::make_unique<RowSplicer>(text); }

}  // namespace dsvalidate::yolo
