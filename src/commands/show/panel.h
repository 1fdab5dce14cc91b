#pragma once

#include <opencv2/core/mat.hpp>

#include <string>

#include "commands/show/scene.h"

/// Paints a part of a Scene with OpenCV. Pictures are red, green and blue bytes.
namespace dsvalidate {

struct Colour {
  double red;
  double green;
  double blue;

  operator cv::Scalar() const { return {red, green, blue}; }
};

inline constexpr Colour kBackground{24, 27, 33};
inline constexpr Colour kInk{232, 235, 240};
inline constexpr Colour kFaintInk{140, 148, 160};
inline constexpr Colour kMarkedInk{255, 77, 90};
inline constexpr Colour kBlankFrame{58, 63, 74};
inline constexpr Colour kPlain{70, 225, 190};
inline constexpr Colour kAnchor{255, 205, 60};
inline constexpr Colour kBone{120, 190, 255};

enum class Detail {
  full,
  small,     ///< Smaller points and no text.
  close_up,  ///< The same, and only the boxes that are in view.
};

/// Fills `canvas` with the part `view` of the scene. A side that is unknown, or out of view, is dashed.
void paint_panel(cv::Mat canvas, const Rect& view, const Scene& scene, const cv::Mat& backdrop,
                 Detail detail);

/// A label on a coloured ground, with its top left at `corner` or as near as fits. `text` is legible.
cv::Rect paint_tag(cv::Mat& canvas, cv::Point corner, const std::string& text, Colour ground);

}  // namespace dsvalidate
