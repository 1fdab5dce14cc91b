#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "model/dataset.h"
#include "model/sample.h"

namespace dsvalidate {

/// The least side that a declared size can be believed to have.
inline constexpr double kLeastImageSide = 4;

/// What is known of the picture that a sample's coordinates refer to.
struct Canvas {
  std::optional<Size> declared;  ///< When both sides are above 0.
  std::optional<Size> size;      ///< In pixels: the declared size if it is valid, else the real one.
  /// The far corner that boxes are held against, in the dataset's unit.
  std::optional<Size> bounds;
  bool size_invalid = false;
  bool size_mismatch = false;  ///< It is neither the stored size nor the rotated one.
  bool rotated = false;        ///< By EXIF.
  bool overrun = false;        ///< Its boxes pass its edges too far, or too often, to be slips.

  /// Why the image's edges cannot be trusted enough to clip or drop by them. Empty when they can.
  std::string_view doubt() const;
};

Canvas canvas_of(const Sample& sample, const Storage& storage);

/// `rect`, given in `unit`, in the other terms. Empty when that needs a size and there is none.
std::optional<Rect> in_pixels(const Rect& rect, Unit unit, const std::optional<Size>& size);
std::optional<Rect> in_fractions(const Rect& rect, Unit unit, const std::optional<Size>& size);

/// For messages: a number without the noise of its binary form, and "640x480".
std::string number_text(double number);
std::string size_text(const Size& size);
/// A value's number, or what stands in its place.
std::string value_text(const Value& value);

// What is true of one box. Checks and fixes share it, so that they cannot disagree.

enum class Overshoot {
  none,    ///< Within the format's tolerance, or not judged.
  slight,  ///< Up to 1% of the side, or 1 px.
  near,    ///< Up to 10%.
  far,
};

struct BoxState {
  Rect corners;
  bool finite = false;  ///< When false, so is all the rest.
  bool swapped = false;
  bool empty = false;
  Overshoot overshoot = Overshoot::none;
  bool outside = false;  ///< It overshoots, and no area is inside the image.

  /// A valid box is one with no error.
  bool valid() const { return finite && !swapped && !empty && overshoot <= Overshoot::slight; }
};

/// BoxState::valid() for many rectangles on one canvas.
class Leeway {
 public:
  Leeway() = default;
  Leeway(const Canvas& canvas, const Storage& storage);

  bool allows(const Rect& r) const {
    return static_cast<int>(std::min(r.width(), r.height()) > 0) +
               static_cast<int>(std::max(-r.xmin, r.xmax - bounds_.width) <= slack_.width) +
               static_cast<int>(std::max(-r.ymin, r.ymax - bounds_.height) <= slack_.height) ==
           3;
  }

 private:
  Size bounds_;
  Size slack_{std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};
};

inline bool is_finite(const Box& box) {
  return box[0].finite() && box[1].finite() && box[2].finite() && box[3].finite();
}

/// Four zeros or minus ones, which some scripts write for an image without objects.
bool stands_for_no_box(const Box& box);

BoxState state_of(const Rect& corners, const Canvas& canvas, const Storage& storage);
BoxState state_of(const Box& box, const Canvas& canvas, const Storage& storage);

/// With each minimum before its maximum.
inline Rect ordered(const Rect& rect) {
  return {std::min(rect.xmin, rect.xmax), std::min(rect.ymin, rect.ymax), std::max(rect.xmin, rect.xmax),
          std::max(rect.ymin, rect.ymax)};
}

/// What a convention calls a box's four values.
std::array<std::string_view, 4> value_names(Convention convention);

/// Whether a valid box's width or height is under `least`, in pixels or as a share of the image's. False when
/// that needs a size and there is none.
bool smaller_than(const Rect& corners, double least, bool pixels, const Canvas& canvas,
                  const Storage& storage);

/// No fraction comes near this, however far its box overshoots; nearly every box in pixels passes it.
inline constexpr double kPastFractions = 2;

/// Whether numbers meant to be fractions would make a real box if they were pixels: nothing else is at least
/// 1 on both sides and reaches well past 1.
inline bool looks_like_pixels(const Rect& corners) {
  return std::max(corners.xmax, corners.ymax) > kPastFractions && corners.width() >= 1 &&
         corners.height() >= 1;
}

/// Whether numbers meant to be pixels all lie in the image's first pixel.
inline bool looks_like_fractions(const Rect& corners) {
  return std::max(std::max(-corners.xmin, -corners.ymin), std::max(corners.xmax - 1, corners.ymax - 1)) <=
         0.01;
}

/// Whether a box in pixels overlaps its mask's extent by less than `least_iou`, with an edge over 2 px off.
bool disagrees_with_mask(const Rect& corners, const Rect& extent, double least_iou);
inline constexpr double kMaskMismatchIou = 0.5;   ///< Under it, a box is reported.
inline constexpr double kMaskAgreementIou = 0.8;  ///< From it up, a mask vouches for a box.

enum class PointState {
  labelled,
  unlabelled,
  half_labelled,
  not_finite,  ///< Marked as labelled, but with no usable position.
  stray_flag,  ///< Its visibility is not 0, 1 or 2, and it has no position.
  bad_flag,    ///< Likewise, but it has one.
  garbled,     ///< Its position is there, in a spelling that is no number.
};

/// Whether the point is broken, and marking it as unlabelled erases no position.
inline bool is_clearable(PointState state) {
  return state == PointState::half_labelled || state == PointState::not_finite ||
         state == PointState::stray_flag;
}

/// NaN or empty, as against infinite or text.
inline bool is_blank(const Value& value) {
  return value.state != Value::State::unparsable && std::isnan(value.number);
}

inline PointState state_of(const Keypoint& point, const Storage& storage) {
  const bool finite = point.x.finite() && point.y.finite();
  const Value& flag = point.visibility;
  if (flag.number == 0) return PointState::unlabelled;
  if (point.x.garbled || point.y.garbled) return PointState::garbled;
  if (flag.state != Value::State::missing || flag.length > 0) {
    if (flag.number == 1 || flag.number == 2) return finite ? PointState::labelled : PointState::not_finite;
    const bool placeholder = point.x.number == point.y.number && point.x.number <= 0;
    return finite && !placeholder ? PointState::bad_flag : PointState::stray_flag;
  }
  if (finite) {
    // Where flags are usual and this layout has none, 0, 0 stands in for the flag.
    const bool zeroed =
        storage.unlabelled == Storage::Unlabelled::by_flag && point.x.number == 0 && point.y.number == 0;
    return zeroed ? PointState::unlabelled : PointState::labelled;
  }
  if (is_blank(point.x) && is_blank(point.y)) return PointState::unlabelled;
  if (storage.unlabelled == Storage::Unlabelled::by_empty_pair) {
    const bool half = (is_blank(point.x) && point.y.finite()) || (point.x.finite() && is_blank(point.y));
    return half ? PointState::half_labelled : PointState::not_finite;
  }
  // With no flag, TensorFlow takes a point as visible unless its x is NaN.
  return is_blank(point.x) && point.y.finite() ? PointState::unlabelled : PointState::not_finite;
}

/// Where every frame lists every animal, only those with a labelled point are objects.
inline bool is_seen(const Object& object, const Storage& storage) {
  return !storage.lists_all_points || std::ranges::any_of(object.keypoints, [&](const Keypoint& point) {
    return state_of(point, storage) == PointState::labelled;
  });
}

/// What COCO's num_keypoints counts.
inline double flagged_points(const Object& object) {
  return static_cast<double>(std::ranges::count_if(
      object.keypoints, [](const Keypoint& point) { return point.visibility.number > 0; }));
}

/// Empty when the dataset gives the point no name.
inline std::string_view point_name(const Object& object, std::size_t point) {
  if (object.schema == nullptr || point >= object.schema->names.size()) return {};
  return object.schema->names[point];
}

}  // namespace dsvalidate
