#include "formats/yolo/rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "base/text.h"

namespace dsvalidate::yolo {
namespace {

/// The length of the line end that a script wrote as a backslash and a letter at the start of `text`, or 0.
std::size_t written_line_end(std::string_view text) {
  if (text.starts_with("\\r\\n")) return 4;
  return text.starts_with("\\n") ? 2 : 0;
}

/// Like next_line(), but a written line end ends a row too. `number` stays that of the line.
bool next_row(std::string_view text, TextLine& row) {
  const std::size_t start = row.span.end();
  if (start >= text.size()) return false;
  if (start == 0 || text[start - 1] != 'n') ++row.number;
  std::size_t end = start;
  while (end < text.size() && text[end] != '\n' && text[end] != '\r' &&
         (text[end] != '\\' || written_line_end(text.substr(end)) == 0)) {
    ++end;
  }
  row.text = text.substr(start, end - start);
  end += written_line_end(text.substr(end));
  if (text.substr(end).starts_with('\r')) ++end;
  if (text.substr(end).starts_with('\n')) ++end;
  row.span = {start, end - start};
  return true;
}

void split_into(const TextLine& line, Commas commas, std::vector<Value>& values) {
  const std::string_view text = line.text;
  const auto separates = [&](char c) {
    return c == ' ' || c == '\t' || (c == ',' && commas == Commas::separators);
  };
  values.clear();
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t start = at;
    while (at < text.size() && !separates(text[at])) ++at;
    if (at == start) continue;
    const Value value = parse_value(text.substr(start, at - start), line.span.offset + start,
                                    commas == Commas::decimal ? ',' : '.');
    if (value.state != Value::State::missing) values.push_back(value);
  }
}

}  // namespace

Commas read_fields(const TextLine& line, std::vector<Value>& values) {
  constexpr std::size_t kShortestRow = 5;
  if (line.text.find(',') != std::string_view::npos) {
    // "0, 1, 1" also parses with decimal commas, but no number ends in one.
    const bool trailing = line.text.find(", ") != std::string_view::npos;
    for (const Commas commas : {Commas::decimal, Commas::separators}) {
      if (commas == Commas::decimal && trailing) continue;
      split_into(line, commas, values);
      if (values.size() >= kShortestRow && std::ranges::all_of(values, &Value::present)) return commas;
    }
  }
  split_into(line, Commas::none, values);
  return Commas::none;
}

bool is_whole(const Value& value) {
  constexpr double kLargest = 1e15;
  return std::abs(value.number) < kLargest && value.number == std::trunc(value.number);
}

namespace {

using Values = std::span<const Value>;

constexpr std::size_t kBoxValues = 4;
constexpr std::size_t kTriangleValues = 6;

/// The shape of the numbers after a class, if they are a box and points with flags.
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

class RowReader {
 public:
  RowReader(std::string_view text, const std::optional<PoseShape>& shape, Sample& sample)
      : text_(text), shape_(shape), sample_(sample) {}

  void read(const TextLine& line) {
    if (written_end_line_ == 0 && text_.substr(line.span.offset + line.text.size()).starts_with('\\'))
      written_end_line_ = line.number;
    const Commas commas = read_fields(line, values_);
    if (values_.empty()) return;
    if (commas != Commas::none) commas_ = commas;
    Object& object = sample_.objects.emplace_back();
    object.line = line.number;
    object.source = line.span;
    const Values values = Values(values_).subspan(1);
    if (!values_[0].present() &&
        (values.size() < kBoxValues || !std::ranges::all_of(values, &Value::present))) {
      // It counts as an object so that a fix can drop this line alone.
      ++unreadable_;
      return report("file-malformed",
                    fmt::format("{} is not a class followed by numbers", in_quotes(line.text)));
    }
    read_class(object);
    read_geometry(values, object);
  }

  void finish() {
    if (unreadable_ > 0 && unreadable_ == sample_.objects.size()) {
      sample_.problems.resize(1);
      sample_.problems[0].object.reset();
      sample_.problems[0].evidence = text_;
      sample_.problems[0].line = sample_.objects[0].line;
      sample_.objects.clear();
    } else if (written_end_line_ != 0) {
      sample_.problems.push_back(
          {.rule = "file-malformed",
           .message = "rows end in the two characters \\n, so no trainer can load the file; write a line "
                      "break in their place",
           .line = written_end_line_,
           .cases = sample_.objects.size()});
    }
    if (commas_ != Commas::none) {
      sample_.remarks.push_back(
          fmt::format("The labels have {}, which YOLO trainers cannot read.",
                      commas_ == Commas::decimal ? "decimal commas" : "commas for spaces"));
    }
    if (first_box_line_ != 0 && has_polygon_) {
      sample_.problems.push_back(
          {.rule = "mask-invalid",
           .message = "this row is a box in a file of polygons, so Ultralytics reads its four numbers as two "
                      "points; write it as a polygon",
           .line = first_box_line_,
           .severity = Severity::warning,
           .effect = Effect::silently_wrong,
           .cases = boxes_});
    }
  }

 private:
  void report(RuleId rule, std::string message, std::string_view variant = {}) {
    const Span row = sample_.objects.back().source;
    sample_.problems.push_back({.rule = rule,
                                .message = std::move(message),
                                .variant = variant,
                                .object = static_cast<std::uint32_t>(sample_.objects.size() - 1),
                                .evidence = std::string(trim(text_.substr(row.offset, row.length)))});
  }

  void read_class(Object& object) {
    const Value& value = values_[0];
    if (is_whole(value)) {
      object.class_id = static_cast<std::int64_t>(value.number);
      return;
    }
    const std::string_view spelled = text_.substr(value.offset, value.length);
    if (!value.present()) object.label = spelled;
    if (value.present())
      object.doubt = "the row does not start with a class, so its numbers may be out of order";
    report("field-type", fmt::format("the class is {}, and must be a whole number", in_quotes(spelled)));
  }

  void read_geometry(Values values, Object& object) {
    const std::size_t count = values.size();
    if (count < kBoxValues) {
      return report(
          "field-missing",
          fmt::format("the row has {} after its class, and a box takes 4", counted(count, "number")),
          "coordinate");
    }
    const std::optional<PoseShape> pose = shape_ ? shape_ : evident_pose(values);
    if (!pose && count >= kTriangleValues) return read_polygon(values, object);
    object.box = {values[0], values[1], values[2], values[3]};
    if (pose) return read_points(values.subspan(kBoxValues), *pose, object);
    if (boxes_++ == 0) first_box_line_ = object.line;
    if (count > kBoxValues) {
      object.doubt = "the row has a sixth value, which may be an angle";
      report("file-malformed",
             "the row has 6 values, and a box takes 5; remove a prediction's confidence, or write a "
             "rotated box as its four corners");
    }
  }

  void read_points(Values values, PoseShape shape, Object& object) {
    if (values.size() != shape.points * shape.values) {
      object.doubt = "the row does not fit kpt_shape, so its first numbers may be no box";
      return report("keypoint-count",
                    fmt::format("the row has {} after its box, and kpt_shape [{}, {}] takes {}",
                                counted(values.size(), "number"), shape.points, shape.values,
                                shape.points * shape.values));
    }
    object.keypoints.reserve(shape.points);
    for (std::size_t i = 0; i < values.size(); i += shape.values) {
      Keypoint& point = object.keypoints.emplace_back(Keypoint{values[i], values[i + 1], {}});
      if (shape.values == 3) {
        point.visibility = values[i + 2];
      } else if (point.x.number <= 0 && point.y.number <= 0) {
        point.visibility = Value::computed(0);  // How a point is left out where there are no flags.
      }
    }
  }

  void read_polygon(Values values, Object& object) {
    has_polygon_ = true;
    if (values.size() % 2 != 0) {
      return report("mask-invalid",
                    fmt::format("the polygon has {} numbers, which do not pair up as x and y; keypoints need "
                                "kpt_shape in data.yaml",
                                values.size()));
    }
    if (const auto bad = std::ranges::find_if_not(values, &Value::finite); bad != values.end()) {
      return report("mask-invalid", fmt::format("the polygon has {} for a coordinate",
                                                in_quotes(text_.substr(bad->offset, bad->length))));
    }
    Polygon polygon;
    polygon.vertices.reserve(values.size() / 2);
    for (std::size_t i = 0; i < values.size(); i += 2) polygon.vertices.push_back({values[i], values[i + 1]});
    object.set_outline(std::move(polygon), Convention::center_size);
  }

  std::string_view text_;
  const std::optional<PoseShape>& shape_;
  Sample& sample_;
  std::vector<Value> values_;
  Commas commas_ = Commas::none;
  std::size_t unreadable_ = 0;
  std::uint64_t boxes_ = 0;
  std::uint64_t first_box_line_ = 0;
  std::uint64_t written_end_line_ = 0;
  bool has_polygon_ = false;
};

}  // namespace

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
    if (!is_whole(values[0]) || !std::ranges::all_of(values, &Value::present)) continue;
    ++shaped;
    const Values box = Values(values).subspan(1, kBoxValues);
    if (std::ranges::all_of(box, [](const Value& value) { return value.number >= 0 && value.number <= 1; }) &&
        !std::ranges::all_of(box, is_whole)) {
      ++fractions;
    }
  }
  if (shaped == 0) return Likeness::none;
  return fractions * 2 >= rows ? Likeness::fractions : Likeness::numbers;
}

void read_rows(const TextFile& file, const std::string& path, const std::optional<PoseShape>& shape,
               Sample& sample) {
  sample.source = {0, file.text.size()};
  if (!file.error.empty()) {
    sample.kind = Sample::Kind::notice;
    return sample.problems.push_back(unreadable(file));
  }
  RowReader reader(file.text, shape, sample);
  for (TextLine line; next_row(file.text, line);) {
    require_short(line, path);
    reader.read(line);
  }
  reader.finish();
  check_encoding(file.encoding,
                 {.name = "Ultralytics",
                  .effect = Effect::silently_wrong,
                  .consequence = "Ultralytics calls the image corrupt, and trains without it"},
                 sample.problems);
}

namespace {

class RowSplicer : public Splicer {
 public:
  using Splicer::Splicer;

 private:
  /// Each row may have its own decimal mark, so it is read again.
  Splice write(const Value& before, const Value& after) const override {
    if (before.offset < row_.span.offset) row_ = {};
    for (std::vector<Value> values; row_.span.end() <= before.offset && next_row(text(), row_);) {
      if (row_.span.end() <= before.offset) continue;
      decimal_mark_ = read_fields(row_, values) == Commas::decimal ? ',' : '.';
    }
    return {before.span(), spell(after, text(), decimal_mark_)};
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

  // Edits mostly come in the order of the rows, so the search goes on from the last one.
  mutable TextLine row_;
  mutable char decimal_mark_ = '.';
};

}  // namespace

std::unique_ptr<Splicer> row_splicer(std::string_view text) { return std::make_unique<RowSplicer>(text); }

}  // namespace dsvalidate::yolo
