#pragma once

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

/// A picture of one sample, as plain data. Coordinates are pixels within `bounds`, and may be any double.
struct Scene {
  struct Point {
    double x = 0;  ///< A point that is not labelled has NaN here, and keeps its place for `bones`.
    double y = 0;
    std::string name;
    bool marked = false;
  };

  /// A polygon's finite vertices, as x and y. It has one at least.
  using Ring = std::vector<std::pair<double, double>>;

  /// A mask's pixels.
  struct Stencil {
    Rect place;   ///< Of its grid.
    Rect extent;  ///< It covers nothing beyond.
    Size grid;
    bool by_columns = false;
    std::vector<std::uint64_t> ends;  ///< Of each run, of background and object in turn.

    bool covers(double x, double y) const;
  };

  struct Figure {
    std::optional<Rect> box;
    bool box_is_extent = false;  ///< Only that of the rings or the stencil, and so not drawn.
    std::vector<Ring> rings;
    std::optional<Stencil> stencil;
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

  Size bounds;
  /// An image file's bytes, stretched over the frame. If they are none, or no use, the frame is blank.
  std::string image;
  bool apply_orientation = false;  ///< The labels mean the image as its EXIF tag turns it.
  std::vector<Figure> figures;
  std::string title;
  std::vector<Note> notes;
};

/// The sample with its image. Each of `findings` becomes a note, and marks its object
/// or point.
Scene scene_of(const SampleView& view, std::span<const Finding> findings);

/// The scene as a PNG about a thousand pixels across, with its title, its notes and magnified tiny boxes.
std::string draw_png(const Scene& scene);

/// Both side by side, at one zoom.
std::string draw_png(const Scene& before, const Scene& after);

/// A JPEG without text, whose longer side is `side`. It closes in on what is marked when that is tiny.
std::string draw_thumbnail(const Scene& scene, int side);

/// Two that show the same place at one zoom.
std::pair<std::string, std::string> draw_thumbnails(const Scene& before, const Scene& after, int side);

}  // namespace dsvalidate
