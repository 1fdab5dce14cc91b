#pragma once

#include <cmath>
#include <string_view>

#include "model/dataset.h"
#include "model/sample.h"

namespace dsvalidate {

enum class PointState {
  labelled,
  unlabelled,
  half_labelled,
  not_finite,  ///< Marked as labelled, but with no usable position.
  bad_flag,    ///< Its visibility is not 0, 1 or 2.
};

/// NaN or empty, as against infinite or text.
inline bool is_blank(const Value& value) {
  return value.state != Value::State::unparsable && std::isnan(value.number);
}

inline PointState state_of(const Keypoint& point, const Traits& traits) {
  const bool finite = point.x.finite() && point.y.finite();
  const Value& flag = point.visibility;
  if (flag.state != Value::State::missing || flag.length > 0) {
    if (flag.number == 0) return PointState::unlabelled;
    if (flag.number != 1 && flag.number != 2) return PointState::bad_flag;
    return finite ? PointState::labelled : PointState::not_finite;
  }
  if (finite) {
    // Where flags are usual and this layout has none, 0, 0 stands in for the flag.
    const bool zeroed =
        traits.unlabelled == Traits::Unlabelled::by_flag && point.x.number == 0 && point.y.number == 0;
    return zeroed ? PointState::unlabelled : PointState::labelled;
  }
  if (is_blank(point.x) && is_blank(point.y)) return PointState::unlabelled;
  if (traits.unlabelled == Traits::Unlabelled::by_empty_pair) {
    const bool half = (is_blank(point.x) && point.y.finite()) || (point.x.finite() && is_blank(point.y));
    return half ? PointState::half_labelled : PointState::not_finite;
  }
  // With no flag, TensorFlow takes a point as visible unless its x is NaN.
  return is_blank(point.x) && point.y.finite() ? PointState::unlabelled : PointState::not_finite;
}

/// Empty when the dataset gives the point no name.
inline std::string_view point_name(const Object& object, std::size_t point) {
  if (object.schema == nullptr || point >= object.schema->names.size()) return {};
  return object.schema->names[point];
}

}  // namespace dsvalidate
