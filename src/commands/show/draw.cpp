// Paints a Scene with OpenCV. Pictures are red, green and blue bytes.
#include <opencv2/core/utility.hpp>
#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <mutex>
#include <vector>

#include "base/text.h"
#include "commands/show/scene.h"
#include "image/codecs.h"
#include "image/probe.h"

namespace dsvalidate {
namespace {

struct Colour {
  double red;
  double green;
  double blue;

  operator cv::Scalar() const { return {red, green, blue}; }
};

constexpr Colour kBackground{24, 27, 33};
constexpr Colour kInk{232, 235, 240};
constexpr Colour kFaintInk{140, 148, 160};
constexpr Colour kMarked{255, 77, 90};
constexpr Colour kBlankFrame{58, 63, 74};
constexpr Colour kPlain{70, 225, 190};
constexpr Colour kAnchor{255, 205, 60};
constexpr Colour kBone{120, 190, 255};

constexpr int kFont = cv::FONT_HERSHEY_SIMPLEX;
constexpr double kFontScale = 0.5;
constexpr int kTagHeight = 20;
/// In a crowd, tags on healthy boxes would hide the picture.
constexpr std::size_t kMostPlainTags = 20;
constexpr std::size_t kMostTags = 200;
constexpr std::size_t kLongestTag = 32;
constexpr int kRingGap = 14;

enum class Detail {
  full,
  small,     ///< Smaller points and no text.
  close_up,  ///< The same, and only the boxes that are in view.
};

/// The font has only ASCII: anything else becomes a question mark.
std::string as_ascii(std::string_view text, std::size_t most_characters) {
  std::string ascii;
  while (!text.empty() && ascii.size() < most_characters) {
    ascii += text[0] >= ' ' && text[0] <= '~' ? text[0] : '?';
    text.remove_prefix(std::max<std::size_t>(utf8_sequence_length(text), 1));
  }
  return text.empty() ? ascii : ascii + "...";
}

int text_width(const std::string& text) { return cv::getTextSize(text, kFont, kFontScale, 1, nullptr).width; }

void paint_text(cv::Mat& canvas, cv::Point baseline, const std::string& text, Colour colour) {
  cv::putText(canvas, text, baseline, kFont, kFontScale, colour, 1, cv::LINE_AA);
}

/// On the canvas, a box that is a mere dot or line.
bool is_slight(const cv::Rect& area) {
  return std::min(area.width, area.height) < 4 || std::max(area.width, area.height) < 12;
}

cv::Size tag_size(const std::string& text) { return {text_width(text) + 10, kTagHeight}; }

cv::Rect kept_inside(cv::Rect area, const cv::Mat& canvas) {
  area.x = std::max(0, std::min(area.x, canvas.cols - area.width));
  area.y = std::max(0, std::min(area.y, canvas.rows - area.height));
  return area;
}

/// A label on a coloured ground, with its top left at `corner` or as near as fits.
cv::Rect paint_tag(cv::Mat& canvas, cv::Point corner, const std::string& text, Colour ground) {
  const cv::Rect area = kept_inside({corner, tag_size(text)}, canvas);
  cv::rectangle(canvas, area, ground, cv::FILLED);
  paint_text(canvas, area.tl() + cv::Point(5, 14), text, {0, 0, 0});
  return area;
}

class Painter {
 public:
  Painter(cv::Mat canvas, const Rect& view, double edge)
      : canvas_(std::move(canvas)),
        view_(view),
        edge_(edge),
        scale_x_(canvas_.cols / view.width()),
        scale_y_(canvas_.rows / view.height()) {}

  void backdrop(Size bounds, const cv::Mat& picture) {
    canvas_.setTo(cv::Scalar(kBackground));
    const cv::Point2d origin = place(0, 0);
    const cv::Point2d end = place(bounds.width, bounds.height);
    const cv::Rect shown(cv::Point(within(origin, 0)), cv::Point(within(end, 0)));
    if (shown.empty()) return;
    cv::Mat target = canvas_(shown);
    if (picture.empty()) {
      target.setTo(cv::Scalar(kBlankFrame));
    } else {
      stretch(picture, {origin - cv::Point2d(shown.tl()), end - cv::Point2d(shown.tl())}, target);
    }
  }

  void box(const Rect& rect, Colour colour, int thickness, bool dashed) {
    const std::array<double, 4> sides = {rect.xmin, rect.ymin, rect.xmax, rect.ymax};
    if (std::ranges::all_of(sides, [](double side) { return std::isnan(side); })) return;
    const auto [from, to] = corners(rect);
    const cv::Point a = within(from, edge_);
    const cv::Point b = within(to, edge_);
    const auto moved = [&](double wanted, int drawn) { return dashed || !(std::abs(wanted - drawn) <= 1); };
    const std::array<Stroke, 4> strokes = {{{a, {a.x, b.y}, moved(from.x, a.x)},
                                            {a, {b.x, a.y}, moved(from.y, a.y)},
                                            {{b.x, a.y}, b, moved(to.x, b.x)},
                                            {{a.x, b.y}, b, moved(to.y, b.y)}}};
    if (cv::norm(b - a) < 80) thickness = std::min(thickness, 2);
    // A dark rim keeps a line visible on any picture.
    for (const Stroke& stroke : strokes) line(stroke, kBackground, thickness + 2);
    for (const Stroke& stroke : strokes) line(stroke, colour, thickness);
  }

  /// Makes plain what an outline hides: that a box runs backwards, or is too small to see.
  void emphasis(const Rect& rect) {
    const auto [from, to] = corners(rect);
    const cv::Point a = within(from, edge_);
    const cv::Point b = within(to, edge_);
    const double length = cv::norm(b - a);
    if (is_slight({a, b})) {
      ring((a + b) / 2, cv::Rect(a, b).size() / 2 + cv::Size(kRingGap, kRingGap));
    } else if (rect.width() < 0 || rect.height() < 0) {
      cv::arrowedLine(canvas_, a, b, kMarked, 1, cv::LINE_AA, 0, std::min(14 / length, 0.3));
    }
  }

  void skeleton(const Scene::Figure& figure, int radius) {
    for (const auto& [from, to] : figure.bones) {
      if (from >= figure.points.size() || to >= figure.points.size()) continue;
      const auto a = spot(figure.points[from]);
      const auto b = spot(figure.points[to]);
      if (a && b) cv::line(canvas_, *a, *b, kBone, radius / 2, cv::LINE_AA);
    }
    for (const Scene::Point& point : figure.points) {
      const auto centre = spot(point);
      if (!centre) {
        if (point.marked) locus(point);
        continue;
      }
      cv::circle(canvas_, *centre, radius + 1, kBackground, cv::FILLED, cv::LINE_AA);
      cv::circle(canvas_, *centre, radius, point.marked ? kMarked : kPlain, cv::FILLED, cv::LINE_AA);
      if (point.marked) ring(*centre, {11, 11});
      const cv::Point reach(radius + 2, radius + 2);
      if (dots_.size() < kMostTags) dots_.emplace_back(*centre - reach, *centre + reach);
    }
  }

  /// Above the box, else below it, else beside it. One that finds no free place is left out.
  void tag_box(const Rect& rect, std::string_view text, Colour colour) {
    const auto [from, to] = corners(rect);
    if (tags_.size() == kMostTags) return;
    const cv::Rect area(cv::Point(within(from, edge_)), cv::Point(within(to, edge_)));
    const int gap = is_slight(area) ? kRingGap + 5 : 2;
    const int width = tag_size(as_ascii(text, kLongestTag)).width;
    tag(text, colour,
        {{area.x - 1, area.y - kTagHeight - gap},
         {area.x - 1, area.br().y + gap},
         {area.br().x + gap, area.y},
         {area.x - width - gap, area.y}});
  }

  void tag_point(const Scene::Point& point, Colour colour) {
    if (!std::isfinite(point.x) && !std::isfinite(point.y)) return;
    const cv::Point at = within(
        place(std::isfinite(point.x) ? point.x : view_.xmin, std::isfinite(point.y) ? point.y : view_.ymin),
        edge_);
    const int gap = point.marked ? 14 : 7;
    const int left = -gap - tag_size(as_ascii(point.name, kLongestTag)).width;
    const int above = -kTagHeight - 3;
    tag(point.name, colour,
        {at + cv::Point(gap, above), at + cv::Point(gap, 3), at + cv::Point(left, above),
         at + cv::Point(left, 3), at + cv::Point(left / 2, gap)});
  }

  bool sees(const Rect& rect) const {
    return std::max(rect.xmin, rect.xmax) >= view_.xmin && std::min(rect.xmin, rect.xmax) <= view_.xmax &&
           std::max(rect.ymin, rect.ymax) >= view_.ymin && std::min(rect.ymin, rect.ymax) <= view_.ymax;
  }

 private:
  struct Stroke {
    cv::Point from;
    cv::Point to;
    bool dashed;
  };

  cv::Point2d place(double x, double y) const {
    return {(x - view_.xmin) * scale_x_, (y - view_.ymin) * scale_y_};
  }

  /// An unknown side could be anywhere, so the box is left open towards it.
  std::pair<cv::Point2d, cv::Point2d> corners(const Rect& rect) const {
    const auto known = [](double value, double otherwise) { return std::isnan(value) ? otherwise : value; };
    return {place(known(rect.xmin, -HUGE_VAL), known(rect.ymin, -HUGE_VAL)),
            place(known(rect.xmax, HUGE_VAL), known(rect.ymax, HUGE_VAL))};
  }

  cv::Point2d within(cv::Point2d point, double edge) const {
    return {std::fmax(edge, std::fmin(point.x, canvas_.cols - edge)),
            std::fmax(edge, std::fmin(point.y, canvas_.rows - edge))};
  }

  std::optional<cv::Point> spot(const Scene::Point& point) const {
    if (!std::isfinite(point.x) || !std::isfinite(point.y)) return std::nullopt;
    return within(place(point.x, point.y), edge_);
  }

  /// Rimmed in dark and light, so that it stands out on a red picture too.
  void ring(cv::Point centre, cv::Size radii) {
    for (const auto& [colour, thickness] : {std::pair(kBackground, 6), {kInk, 4}, {kMarked, 2}})
      cv::ellipse(canvas_, centre, radii, 0, 0, 360, colour, thickness, cv::LINE_AA);
  }

  /// The line on which a point with one known coordinate must lie.
  void locus(const Scene::Point& point) {
    const cv::Point at = within(place(point.x, point.y), edge_);
    if (std::isfinite(point.x)) line({{at.x, 0}, {at.x, canvas_.rows}, true}, kMarked, 1);
    if (std::isfinite(point.y)) line({{0, at.y}, {canvas_.cols, at.y}, true}, kMarked, 1);
  }

  /// Only along an axis.
  void line(const Stroke& stroke, Colour colour, int thickness) {
    const cv::Point2d path = stroke.to - stroke.from;
    const int dashes = stroke.dashed ? static_cast<int>(cv::norm(path) / 14) + 1 : 1;
    const double filled = stroke.dashed ? 0.5 : 1;
    for (int i = 0; i < dashes; ++i) {
      const cv::Point a = cv::Point2d(stroke.from) + path * (i * 1.0 / dashes);
      const cv::Point b = cv::Point2d(stroke.from) + path * ((i + filled) / dashes);
      const cv::Rect bar =
          cv::Rect(a, b) - cv::Point(thickness / 2, thickness / 2) + cv::Size(thickness, thickness);
      cv::rectangle(canvas_, bar, colour, cv::FILLED);
    }
  }

  void tag(std::string_view label, Colour colour, std::initializer_list<cv::Point> places) {
    if (label.empty() || tags_.size() == kMostTags) return;
    const std::string text = as_ascii(label, kLongestTag);
    // A place that hides a point is the last resort.
    for (const bool over_dots : {false, true}) {
      for (const cv::Point corner : places) {
        const cv::Rect area = kept_inside({corner, tag_size(text)}, canvas_);
        const auto covered = [&](const cv::Rect& other) { return !(area & other).empty(); };
        if (std::ranges::any_of(tags_, covered) || (!over_dots && std::ranges::any_of(dots_, covered)))
          continue;
        tags_.push_back(paint_tag(canvas_, area.tl(), text, colour));
        return;
      }
    }
  }

  static void stretch(cv::Mat picture, const cv::Rect2d& over, cv::Mat& target) {
    // Sampling alone would alias when shrinking.
    if (over.width < picture.cols && over.height < picture.rows) {
      const cv::Size smaller(cvCeil(over.width), cvCeil(over.height));
      cv::resize(picture, picture, smaller, 0, 0, cv::INTER_AREA);
    }
    const double x = picture.cols / over.width;
    const double y = picture.rows / over.height;
    const cv::Matx23d source_from_target(x, 0, (0.5 - over.x) * x - 0.5, 0, y, (0.5 - over.y) * y - 0.5);
    // Greatly magnified, single pixels are what there is to see.
    const int method = x < 0.25 ? cv::INTER_NEAREST : cv::INTER_CUBIC;
    cv::warpAffine(picture, target, source_from_target, target.size(), method | cv::WARP_INVERSE_MAP,
                   cv::BORDER_REPLICATE);
  }

  cv::Mat canvas_;
  Rect view_;
  double edge_;  ///< What lies beyond the view is drawn this far inside its edge.
  double scale_x_;
  double scale_y_;
  std::vector<cv::Rect> tags_;
  std::vector<cv::Rect> dots_;
};

void paint_tags(Painter& painter, const Scene& scene) {
  std::size_t points = 0;
  for (const Scene::Figure& figure : scene.figures) {
    points += figure.points.size();
    if (figure.box && figure.marked) painter.tag_box(*figure.box, figure.label, kMarked);
    for (const Scene::Point& point : figure.points) {
      if (point.marked) painter.tag_point(point, kMarked);
    }
  }
  const auto anchored =
      std::ranges::find_if(scene.figures, [](const auto& one) { return one.anchor.has_value(); });
  if (anchored != scene.figures.end()) painter.tag_box(*anchored->anchor, "best anchor", kAnchor);
  if (scene.figures.size() > kMostPlainTags) return;
  for (const Scene::Figure& figure : scene.figures) {
    if (figure.box && !figure.marked) painter.tag_box(*figure.box, figure.label, kPlain);
    if (points > kMostPlainTags / 2) continue;
    for (const Scene::Point& point : figure.points) {
      if (!point.marked && std::isfinite(point.x + point.y)) painter.tag_point(point, kPlain);
    }
  }
}

/// Fills `canvas` with the part `view` of the scene. A side that is unknown, or out of view, is dashed.
void paint_panel(cv::Mat canvas, const Rect& view, const Scene& scene, const cv::Mat& backdrop,
                 Detail detail) {
  // A close-up simply crops: what it leaves out is not outside the image.
  Painter painter(std::move(canvas), view, detail == Detail::close_up ? -6 : 6);
  painter.backdrop(scene.bounds, backdrop);
  constexpr int kWeight = 2;  // A thumbnail's JPEG would wash the colour out of a thinner line.
  for (const Scene::Figure& figure : scene.figures) {
    if (figure.anchor) painter.box(*figure.anchor, kAnchor, kWeight, true);
  }
  for (const bool marked : {false, true}) {
    for (const Scene::Figure& figure : scene.figures) {
      if (figure.marked != marked) continue;
      if (detail == Detail::close_up && !(figure.box && painter.sees(*figure.box))) continue;
      if (figure.box)
        painter.box(*figure.box, marked ? kMarked : kPlain, marked ? kWeight + 1 : kWeight, false);
      if (figure.box && marked) painter.emphasis(*figure.box);
      if (detail != Detail::close_up) painter.skeleton(figure, detail == Detail::full ? 4 : 3);
    }
  }
  if (detail == Detail::full) paint_tags(painter, scene);
}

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
constexpr double kTiny = 0.08;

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
    for (const Scene::Point& point : figure.points) extent.add(point.x, point.y);
  }
  const Rect& all = extent.rect;
  const double margin = 0.03 * longer_side(all);
  return {all.xmin - margin, all.ymin - margin, all.xmax + margin, all.ymax + margin};
}

/// Marked tiny boxes; or, when nothing is marked, all tiny boxes.
std::vector<const Scene::Figure*> tiny_figures(const Scene& scene, const Rect& view) {
  const bool any_marked = std::ranges::any_of(scene.figures, &Scene::Figure::marked);
  const double tiny = (any_marked ? kTiny : kTiny / 3) * std::max(scene.bounds.width, scene.bounds.height);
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
  lines.push_back({as_ascii(note.heading, 64), ""});
  const std::string text = as_ascii(note.text, 400);
  for (const std::string_view word : split(text, ' ')) {
    const std::string spaced = " " + std::string(word);
    if (text_width(lines.back().heading + lines.back().text + spaced) > width) lines.push_back({"", " "});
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
  std::string title = as_ascii(scene.title, 400);
  while (text_width(title) > width) title.replace(0, 4, "...");
  return title;
}

image::RgbView view_of(const cv::Mat& picture) {
  return {{picture.data, picture.total() * 3},
          static_cast<std::uint32_t>(picture.cols),
          static_cast<std::uint32_t>(picture.rows)};
}

bool is_drawable(Size bounds) {
  return std::min(bounds.width, bounds.height) >= 1 && bounds.width + bounds.height <= 1e10;
}

Scene on_stand_in_frame(Scene scene) {
  scene.bounds = {640, 480};
  return scene;
}

}  // namespace

std::string draw_png(const Scene& scene) {
  if (!is_drawable(scene.bounds)) return draw_png(on_stand_in_frame(scene));
  keep_opencv_on_one_thread();
  const Rect view = whole_view(scene);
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
  paint_text(canvas, {kPadding, kPadding + 6}, title_line(scene, width - 2 * kPadding), kInk);
  const cv::Point corner((width - insets_width - panel.width) / 2, top);
  paint_panel(canvas({corner, panel}), view, scene, backdrop, Detail::full);

  cv::Rect area(width - insets_width, top + kPadding + 4, kInsetSide, kInsetSide);
  for (const Scene::Figure* figure : tiny) {
    cv::Mat inset = canvas(area);
    paint_panel(inset, close_view(*figure->box, view, 1.6), scene, backdrop, Detail::close_up);
    paint_tag(inset, {0, kInsetSide}, as_ascii(figure->label, 14), figure->marked ? kMarked : kFaintInk);
    area.y += inset_step;
  }

  cv::Point baseline(kPadding, bottom + kLineHeight / 2);
  for (const TextLine& line : lines) {
    paint_text(canvas, baseline, line.heading, kMarked);
    paint_text(canvas, baseline + cv::Point(text_width(line.heading), 0), line.text, kInk);
    baseline.y += kLineHeight;
  }
  return image::encode_png(view_of(canvas));
}

std::string draw_thumbnail(const Scene& scene, int side) {
  if (!is_drawable(scene.bounds)) return draw_thumbnail(on_stand_in_frame(scene), side);
  keep_opencv_on_one_thread();
  const Rect whole = whole_view(scene);
  const std::vector<const Scene::Figure*> tiny = tiny_figures(scene, whole);
  const bool close = tiny.size() == 1 && std::ranges::count_if(scene.figures, &Scene::Figure::marked) == 1;
  const Rect view = close ? close_view(*tiny.front()->box, whole, 5) : whole;
  const int detail = cvRound(side * longer_side(whole) / longer_side(view));

  cv::Mat canvas(fitted(view, side), CV_8UC3);
  paint_panel(canvas, view, scene, load_backdrop(scene, detail), close ? Detail::close_up : Detail::small);
  return image::encode_jpeg(view_of(canvas), 70);
}

}  // namespace dsvalidate
