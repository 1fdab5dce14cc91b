// Chooses what a picture shows of a Scene, and lays out its panels and its text.
#include <opencv2/core/utility.hpp>
#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <mutex>
#include <vector>

#include "base/text.h"
#include "commands/show/lettering.h"
#include "commands/show/panel.h"
#include "commands/show/scene.h"
#include "image/codecs.h"
#include "image/probe.h"

namespace dsvalidate {
namespace {

/// Keeps only every so many rows and columns of a picture that is larger than any panel needs.
class Collector : public image::RowSink {
 public:
  void start(std::uint32_t width, std::uint32_t height, Size /*covered*/) override {
    constexpr std::uint32_t kLongestSide = 5000;
    step_ = std::max(width, height) / kLongestSide + 1;
    picture_ = cv::Mat(static_cast<int>((height + step_ - 1) / step_),
                       static_cast<int>((width + step_ - 1) / step_), CV_8UC3, cv::Scalar::all(128));
  }

  void add_row(std::span<const std::uint8_t> row) override {
    const std::size_t y = rows_++;
    if (y % step_ != 0) return;
    std::uint8_t* kept = picture_.ptr(static_cast<int>(y / step_));
    for (std::size_t at = 0; at < row.size(); at += 3 * step_, kept += 3) std::memcpy(kept, &row[at], 3);
  }

  /// What a damaged image gave before it broke off is worth seeing too. The rest stays grey.
  cv::Mat picture() const { return rows_ > 0 ? picture_ : cv::Mat(); }

 private:
  cv::Mat picture_;
  std::size_t step_ = 1;
  std::size_t rows_ = 0;
};

/// The scene's image, turned as the labels mean it, with a shorter side of about `least_side` or more. Empty
/// when there is nothing to show.
cv::Mat load_backdrop(const Scene& scene, int least_side) {
  ImageInfo info = probe_image(scene.image);
  Collector collector;
  image::decode_rows(scene.image, {.colour = true, .least_side = static_cast<std::uint32_t>(least_side)},
                     collector, info);
  cv::Mat picture = collector.picture();
  if (picture.empty() || !scene.apply_orientation) return picture;
  const image::Turn turn = image::turn_of(info.orientation);
  if (turn.mirror_x) cv::flip(picture, picture, 1);
  if (turn.mirror_y) cv::flip(picture, picture, 0);
  return turn.transpose ? cv::Mat(picture.t()) : picture;
}

constexpr int kPanelSide = 900;
constexpr int kLeastWidth = 720;
constexpr int kInsetSide = 156;
constexpr int kPadding = 20;
constexpr int kLineHeight = 22;
constexpr std::size_t kMostInsets = 4;
constexpr std::size_t kMostNotes = 8;
/// A box is tiny when its longer side is under this share of the frame's.
constexpr double kTinyShare = 0.08;

/// Callers bring their own threads, and OpenCV's pool would fight them for the cores.
void keep_opencv_on_one_thread() {
  static std::once_flag once;
  std::call_once(once, [] { cv::setNumThreads(0); });
}

double longer_side(const Rect& rect) { return std::max(std::abs(rect.width()), std::abs(rect.height())); }

/// Grows a rectangle, up to a limit that keeps the frame large enough to make out.
struct Extent {
  Rect rect;
  Rect limit;

  void add(double x, double y) {
    if (std::isfinite(x)) {
      rect.xmin = std::clamp(x, limit.xmin, rect.xmin);
      rect.xmax = std::clamp(x, rect.xmax, limit.xmax);
    }
    if (std::isfinite(y)) {
      rect.ymin = std::clamp(y, limit.ymin, rect.ymin);
      rect.ymax = std::clamp(y, rect.ymax, limit.ymax);
    }
  }

  void add(const std::optional<Rect>& box) {
    if (!box) return;
    add(box->xmin, box->ymin);
    add(box->xmax, box->ymax);
  }
};

/// The frame and what lies around it, with a margin.
Rect whole_view(const Scene& scene) {
  const auto [width, height] = scene.bounds;
  Extent extent{{0, 0, width, height}, {-0.4 * width, -0.4 * height, 1.4 * width, 1.4 * height}};
  for (const Scene::Figure& figure : scene.figures) {
    extent.add(figure.box);
    extent.add(figure.anchor);
    for (const Scene::Ring& ring : figure.rings) {
      for (const auto& [x, y] : ring) extent.add(x, y);
    }
    if (figure.stencil) extent.add(figure.stencil->extent);
    for (const Scene::Point& point : figure.points) extent.add(point.x, point.y);
  }
  const Rect& all = extent.rect;
  const double margin = 0.03 * longer_side(all);
  return {all.xmin - margin, all.ymin - margin, all.xmax + margin, all.ymax + margin};
}

/// Marked tiny boxes; or, when nothing is marked, all tiny boxes.
std::vector<const Scene::Figure*> tiny_figures(const Scene& scene, const Rect& view) {
  const bool any_marked = std::ranges::any_of(scene.figures, &Scene::Figure::marked);
  const double tiny =
      (any_marked ? kTinyShare : kTinyShare / 3) * std::max(scene.bounds.width, scene.bounds.height);
  std::vector<const Scene::Figure*> found;
  for (const Scene::Figure& figure : scene.figures) {
    if (!figure.box || figure.marked != any_marked || found.size() == kMostInsets) continue;
    const Rect& box = *figure.box;
    const bool in_view =
        box.xmin > view.xmin && box.xmin < view.xmax && box.ymin > view.ymin && box.ymin < view.ymax;
    if (in_view && std::abs(box.width()) < tiny && std::abs(box.height()) < tiny) found.push_back(&figure);
  }
  return found;
}

Rect square_around(const Rect& box, double side) {
  const double x = (box.xmin + box.xmax) / 2;
  const double y = (box.ymin + box.ymax) / 2;
  return {x - side / 2, y - side / 2, x + side / 2, y + side / 2};
}

Rect close_view(const Rect& box, const Rect& view, double room) {
  constexpr double kLeastPixels = 24;  // Fewer show nothing that one could recognise.
  const double least = std::clamp(kLeastPixels, longer_side(view) / 40, longer_side(view) / 4);
  return square_around(box, std::max(room * longer_side(box), least));
}

cv::Size fitted(const Rect& view, int side) {
  const double scale = side / longer_side(view);
  return {std::max(cvRound(view.width() * scale), 1), std::max(cvRound(view.height() * scale), 1)};
}

struct TextLine {
  std::string heading;
  std::string text;
};

void add_wrapped(std::vector<TextLine>& lines, const Scene::Note& note, int width) {
  lines.push_back({lettering::legible(note.heading, 64), ""});
  const std::string text = lettering::legible(note.text, 400);
  for (const std::string_view word : split(text, ' ')) {
    const std::string spaced = " " + std::string(word);
    if (lettering::width_of(lines.back().heading + lines.back().text + spaced) > width)
      lines.push_back({"", " "});
    lines.back().text += spaced;
  }
}

std::vector<TextLine> caption_lines(const Scene& scene, int width) {
  std::vector<TextLine> lines;
  for (std::size_t i = 0; i < std::min(scene.notes.size(), kMostNotes); ++i) {
    add_wrapped(lines, scene.notes[i], width);
  }
  if (scene.notes.size() > kMostNotes) {
    lines.push_back({"", "and " + counted(scene.notes.size() - kMostNotes, "more finding")});
  }
  return lines;
}

/// Loses its start if it must, since a path's end says most.
std::string title_line(const Scene& scene, int width) {
  std::string title = lettering::legible(scene.title, 400);
  if (lettering::width_of(title) <= width) return title;
  for (std::string_view end = title; !end.empty();) {
    end.remove_prefix(utf8_sequence_length(end));
    if (std::string cut = "..." + std::string(end); lettering::width_of(cut) <= width) return cut;
  }
  return title;
}

image::RgbView view_of(const cv::Mat& picture) {
  return {{picture.data, picture.total() * 3},
          static_cast<std::uint32_t>(picture.cols),
          static_cast<std::uint32_t>(picture.rows)};
}

bool is_drawable(const Scene& scene) {
  return std::min(scene.bounds.width, scene.bounds.height) >= 1 &&
         scene.bounds.width + scene.bounds.height <= 1e10;
}

Scene on_drawable_frame(Scene scene) {
  if (!is_drawable(scene)) scene.bounds = {640, 480};
  return scene;
}

/// A view that is close on the one tiny box that is marked, unless a fix moves that box out of it.
std::optional<Rect> close_up_of(const Scene& scene, const Scene& after, const Rect& whole) {
  const std::vector<const Scene::Figure*> tiny = tiny_figures(scene, whole);
  if (tiny.size() != 1 || std::ranges::count_if(scene.figures, &Scene::Figure::marked) != 1)
    return std::nullopt;
  const Rect view = close_view(*tiny.front()->box, whole, 5);
  if (after.figures.size() != scene.figures.size()) return view;
  const auto& moved = after.figures[static_cast<std::size_t>(tiny.front() - scene.figures.data())].box;
  return !moved || hull(view, *moved) == view ? std::optional(view) : std::nullopt;
}

/// `scene` in the view that serves both `before` and `after`.
std::string thumbnail_of(const Scene& scene, const Scene& before, const Scene& after, int side) {
  keep_opencv_on_one_thread();
  const Rect whole = hull(whole_view(before), whole_view(after));
  const std::optional<Rect> close = close_up_of(before, after, whole);
  const Rect view = close.value_or(whole);
  const int detail = cvRound(side * longer_side(whole) / longer_side(view));

  cv::Mat canvas(fitted(view, side), CV_8UC3);
  paint_panel(canvas, view, scene, load_backdrop(scene, detail), close ? Detail::close_up : Detail::small);
  return image::encode_jpeg(view_of(canvas), 70);
}

cv::Mat page_of(const Scene& scene, const Rect& view) {
  keep_opencv_on_one_thread();
  const std::vector<const Scene::Figure*> tiny = tiny_figures(scene, view);
  const cv::Mat backdrop = load_backdrop(scene, tiny.empty() ? kPanelSide : 4 * kPanelSide);

  const cv::Size panel = fitted(view, kPanelSide);
  const int top = kPadding + kLineHeight / 2;
  const int insets_width = tiny.empty() ? 0 : kInsetSide + kPadding;
  const int inset_step = kInsetSide + kPadding / 2;
  const int width = std::max(panel.width + insets_width, kLeastWidth);
  const int bottom = top + std::max(panel.height, kPadding + static_cast<int>(tiny.size()) * inset_step);
  const std::vector<TextLine> lines = caption_lines(scene, width - 2 * kPadding);
  const int caption_height = lines.empty() ? 0 : static_cast<int>(lines.size()) * kLineHeight + kPadding / 2;

  cv::Mat canvas(bottom + caption_height, width, CV_8UC3, kBackground);
  lettering::paint(canvas, {kPadding, kPadding + 6}, title_line(scene, width - 2 * kPadding), kInk);
  const cv::Point corner((width - insets_width - panel.width) / 2, top);
  paint_panel(canvas({corner, panel}), view, scene, backdrop, Detail::full);

  cv::Rect area(width - insets_width, top + kPadding + 4, kInsetSide, kInsetSide);
  for (const Scene::Figure* figure : tiny) {
    cv::Mat inset = canvas(area);
    paint_panel(inset, close_view(*figure->box, view, 1.6), scene, backdrop, Detail::close_up);
    paint_tag(inset, {0, kInsetSide}, lettering::legible(figure->label, 14),
              figure->marked ? kMarkedInk : kFaintInk);
    area.y += inset_step;
  }

  cv::Point baseline(kPadding, bottom + kLineHeight / 2);
  for (const TextLine& line : lines) {
    lettering::paint(canvas, baseline, line.heading, kMarkedInk);
    lettering::paint(canvas, baseline + cv::Point(lettering::width_of(line.heading), 0), line.text, kInk);
    baseline.y += kLineHeight;
  }
  return canvas;
}

}  // namespace

std::string draw_png(const Scene& scene) {
  if (!is_drawable(scene)) return draw_png(on_drawable_frame(scene));
  return image::encode_png(view_of(page_of(scene, whole_view(scene))));
}

std::string draw_png(const Scene& before, const Scene& after) {
  if (!is_drawable(before) || !is_drawable(after))
    return draw_png(on_drawable_frame(before), on_drawable_frame(after));
  const Rect view = hull(whole_view(before), whole_view(after));
  const cv::Mat left = page_of(before, view);
  const cv::Mat right = page_of(after, view);
  cv::Mat both(std::max(left.rows, right.rows), left.cols + right.cols, CV_8UC3, kBackground);
  left.copyTo(both(cv::Rect(0, 0, left.cols, left.rows)));
  right.copyTo(both(cv::Rect(left.cols, 0, right.cols, right.rows)));
  return image::encode_png(view_of(both));
}

std::string draw_thumbnail(const Scene& scene, int side) {
  if (!is_drawable(scene)) return draw_thumbnail(on_drawable_frame(scene), side);
  return thumbnail_of(scene, scene, scene, side);
}

std::pair<std::string, std::string> draw_thumbnails(const Scene& before, const Scene& after, int side) {
  if (!is_drawable(before) || !is_drawable(after))
    return draw_thumbnails(on_drawable_frame(before), on_drawable_frame(after), side);
  return {thumbnail_of(before, before, after, side), thumbnail_of(after, before, after, side)};
}

}  // namespace dsvalidate
