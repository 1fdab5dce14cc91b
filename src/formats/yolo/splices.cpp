#include <string>

#include "formats/yolo/fields.h"
#include "formats/yolo/rows.h"

namespace dsvalidate::yolo {
namespace {

class RowSplicer {
 public:
  RowSplicer(std::string_view text, const Sample& sample, std::vector<Splice>& splices)
      : text_(text), sample_(sample), splices_(splices) {}

  void operator()(const SetBox& edit) {
    const Object& object = enter(edit.object);
    if (!object.box_is_derived) splice_box(*object.box, edit.box, text_, decimal_mark_, splices_);
  }

  void operator()(const SetPoint& edit) {
    const Keypoint& point = enter(edit.object).keypoints[edit.point];
    set(point.x, edit.x);
    set(point.y, edit.y);
  }

  void operator()(const ClearPoint& edit) {
    // With no flag, Ultralytics hides a point that is negative, and refuses one below -0.01.
    constexpr double kHidden = -0.001;
    constexpr std::uint8_t kDecimals = 6;
    const std::vector<Keypoint>& points = enter(edit.object).keypoints;
    const Keypoint& point = points[edit.point];
    const bool flagged = point.visibility.length > 0;
    // This 2 may be all that tells the row from a polygon. evident_pose() knows the new spelling.
    if (flagged && point.visibility.number == 2 && points.size() % 2 == 0) {
      write(point.x, Value::computed(0, kDecimals));
      write(point.y, Value::computed(0, kDecimals));
      return write(point.visibility, Value::computed(0));
    }
    set(point.x, Value::computed(flagged ? 0 : kHidden, kDecimals));
    set(point.y, Value::computed(flagged ? 0 : kHidden, kDecimals));
    if (flagged) set(point.visibility, Value::computed(0, point.visibility.decimals));
  }

  void operator()(const SetClassId& edit) {
    enter(edit.object);
    set(values_[0], Value::computed(static_cast<double>(edit.id)));
  }

  void operator()(const DropObject& edit) { splices_.push_back({sample_.objects[edit.object].source, ""}); }

  /// The format holds no size and no second copy.
  void operator()(const auto& /*other*/) {}

 private:
  /// Reads an object's row again, for its class's place and its decimal mark.
  const Object& enter(std::uint32_t index) {
    const Object& object = sample_.objects[index];
    if (&object != entered_) {
      TextLine line{.span = {object.source.offset, 0}};
      next_line(text_, line);
      decimal_mark_ = read_fields(line, values_) == Commas::decimal ? ',' : '.';
      entered_ = &object;
    }
    return object;
  }

  void write(const Value& before, const Value& after) {
    splices_.push_back({before.span(), spell(after, text_, decimal_mark_)});
  }

  void set(const Value& before, const Value& after) {
    if (!unchanged(before, after)) write(before, after);
  }

  std::string_view text_;
  const Sample& sample_;
  std::vector<Splice>& splices_;
  const Object* entered_ = nullptr;
  std::vector<Value> values_;
  char decimal_mark_ = '.';
};

}  // namespace

std::vector<Splice> row_splices(std::string_view text, const Sample& sample, std::span<const Edit> edits) {
  std::vector<Splice> splices;
  RowSplicer splicer(text, sample, splices);
  for (const Edit& edit : edits) std::visit(splicer, edit);
  return splices;
}

}  // namespace dsvalidate::yolo
