#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "checks/frame.h"

/// What is true of one box. Checks and fixes share it, so that they cannot disagree.
namespace dsvalidate {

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

bool is_finite(const Box& box);

BoxState state_of(const Rect& corners, const Frame& frame, const Traits& traits);
BoxState state_of(const Box& box, const Frame& frame, const Traits& traits);

/// With each minimum before its maximum.
Rect ordered(const Rect& rect);

/// What a convention calls a box's four values.
std::array<std::string_view, 4> value_names(Convention convention);

/// Whether a valid box's width or height is under `least`, in pixels or as a share of the image's. False when
/// that needs a size and there is none.
bool smaller_than(const Rect& corners, double least, bool pixels, const Frame& frame, const Traits& traits);

/// No fraction comes near this, however far its box overshoots; nearly every box in pixels passes it.
inline constexpr double kPastFractions = 2;

/// Whether numbers meant to be fractions would make a real box if they were pixels: nothing else is at least
/// 1 on both sides and reaches well past 1.
bool looks_like_pixels(const Rect& corners);

/// Whether numbers meant to be pixels all lie in the image's first pixel.
bool looks_like_fractions(const Rect& corners);

/// Whether a box in pixels overlaps its mask's extent by less than `least_iou`, with an edge over 2 px off.
bool disagrees_with_mask(const Rect& corners, const Rect& extent, double least_iou);
inline constexpr double kMaskMismatchIou = 0.5;   ///< Under it, a box is reported.
inline constexpr double kMaskAgreementIou = 0.8;  ///< From it up, a mask vouches for a box.

}  // namespace dsvalidate
