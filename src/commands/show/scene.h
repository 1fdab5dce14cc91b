#pragma once

#include <opencv2/core.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lint/scan.h"
#include "model/geometry.h"

namespace dsvalidate {

/// A picture of one sample, as plain data. Coordinates are pixels of `frame`, and may be any double.
struct Scene {
  struct Point {
    double x = 0;  ///< A point that is not labelled has NaN here, and keeps its place for `bones`.
    double y = 0;
    std::string name;
    bool marked = false;
  };

  struct Figure {
    std::optional<Rect> box;
    std::string label;
    bool marked = false;
    std::vector<Point> points;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> bones;  ///< Indexes into `points`.
    std::optional<Rect> anchor;                                  ///< The one that fits `box` best.
  };

  struct Note {
    std::string heading;
    std::string text;
  };

  Size frame;
  /// An image file's bytes, stretched over the frame. If they are none, or no use, the frame is blank.
  std::string image;
  bool apply_orientation = false;  ///< The labels mean the image as its EXIF tag turns it.
  std::vector<Figure> figures;
  std::string title;
  std::vector<Note> notes;
};

/// The sample with its image, ready for image/draw.h. Each of `findings` becomes a note, and marks its object
/// or point.
Scene scene_of(const SampleView& view, std::span<const Finding> findings);

}  // namespace dsvalidate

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

namespace dsvalidate {

/// The scene as a PNG about a thousand pixels across, with its title, its notes and magnified tiny boxes.
std::string draw_png(const Scene& scene);

/// A JPEG without text, whose longer side is `side`. It closes in on what is marked when that is tiny.
std::string draw_thumbnail(const Scene& scene, int side = 240);

}  // namespace dsvalidate
