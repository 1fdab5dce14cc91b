#pragma once

#include <opencv2/core.hpp>
#include <string>
#include <string_view>

#include "image/scene.h"

/// What draw.cpp lays out. Pictures are red, green and blue bytes.
namespace dsvalidate::image {

struct Colour {
  double red;
  double green;
  double blue;

  operator cv::Scalar() const { return {red, green, blue}; }
};

inline constexpr Colour kBackground{24, 27, 33};
inline constexpr Colour kInk{232, 235, 240};
inline constexpr Colour kFaintInk{140, 148, 160};
inline constexpr Colour kMarked{255, 77, 90};

/// The scene's image, turned as the labels mean it, with a shorter side of about `least_side` or more. Empty
/// when there is nothing to show.
cv::Mat load_backdrop(const Scene& scene, int least_side);

enum class Detail {
  full,
  small,     ///< Smaller points and no text.
  close_up,  ///< The same, and only the boxes that are in view.
};

/// Fills `canvas` with the part `view` of the scene. A side that is unknown, or out of view, is dashed.
void paint_panel(cv::Mat canvas, const Rect& view, const Scene& scene, const cv::Mat& backdrop,
                 Detail detail);

/// A label on a coloured ground, with its top left at `corner` or as near as fits.
cv::Rect paint_tag(cv::Mat& canvas, cv::Point corner, const std::string& text, Colour ground);

/// The font has only ASCII: anything else becomes a question mark.
std::string as_ascii(std::string_view text, std::size_t most_characters);
int text_width(const std::string& text);
void paint_text(cv::Mat& canvas, cv::Point baseline, const std::string& text, Colour colour);

}  // namespace dsvalidate::image
