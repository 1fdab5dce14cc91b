#pragma once

#include <algorithm>
#include <array>

#include "model/value.h"

namespace dsvalidate {

struct Size {
  double width = 0;
  double height = 0;

  bool operator==(const Size&) const = default;
};

/// Two corners, with x to the right and y down from the image's top left. Nothing says that they are in
/// order.
struct Rect {
  double xmin = 0;
  double ymin = 0;
  double xmax = 0;
  double ymax = 0;

  double width() const { return xmax - xmin; }
  double height() const { return ymax - ymin; }
  Rect scaled(double x, double y) const { return {xmin * x, ymin * y, xmax * x, ymax * y}; }
  bool operator==(const Rect&) const = default;
};

/// The least rectangle around two whose corners are in order.
inline Rect hull(const Rect& a, const Rect& b) {
  return {std::min(a.xmin, b.xmin), std::min(a.ymin, b.ymin), std::max(a.xmax, b.xmax),
          std::max(a.ymax, b.ymax)};
}

/// Intersection over union, with no +1 terms.
inline double iou(const Rect& a, const Rect& b) {
  const double width = std::min(a.xmax, b.xmax) - std::max(a.xmin, b.xmin);
  const double height = std::min(a.ymax, b.ymax) - std::max(a.ymin, b.ymin);
  if (!(width > 0 && height > 0)) return 0;
  return width * height / (a.width() * a.height() + b.width() * b.height() - width * height);
}

/// What a box's four values mean.
enum class Convention {
  corners,      ///< xmin, ymin, xmax, ymax
  corner_size,  ///< xmin, ymin, width, height
  center_size,  ///< centre x, centre y, width, height
};

enum class Unit {
  pixel,
  fraction,  ///< Of the image's width or height.
};

/// A box as read. Values 0 and 2 are on the x axis, whatever order the file has them in.
using Box = std::array<Value, 4>;

inline Rect corners_of(const std::array<double, 4>& numbers, Convention convention) {
  const auto [a, b, c, d] = numbers;
  if (convention == Convention::corners) return {a, b, c, d};
  if (convention == Convention::corner_size) return {a, b, a + c, b + d};
  return {a - c / 2, b - d / 2, a + c / 2, b + d / 2};
}

inline Rect corners_of(const Box& box, Convention convention) {
  return corners_of(std::array{box[0].number, box[1].number, box[2].number, box[3].number}, convention);
}

}  // namespace dsvalidate
