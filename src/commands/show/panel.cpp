#include "commands/show/panel.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "commands/show/lettering.h"

namespace dsvalidate {
namespace {

constexpr int kTagHeight = 20;
/// In a crowd, tags on healthy boxes would hide the picture.
constexpr std::size_t kMostPlainTags = 20;
constexpr std::size_t kMostTags = 200;
constexpr std::size_t kLongestTag = 32;
constexpr int kRingGap = 14;
/// A vertex further from the canvas is drawn at this distance, where OpenCV's whole numbers still hold.
constexpr double kFarOut = 15000;

/// On the canvas, a box that is a mere dot or line.
bool is_slight(const cv::Rect& area) {
  return std::min(area.width, area.height) < 4 || std::max(area.width, area.height) < 12;
}

cv::Size tag_size(const std::string& text) { return {lettering::width_of(text) + 10, kTagHeight}; }

cv::Rect kept_inside(cv::Rect area, const cv::Mat& canvas) {
  area.x = std::max(0, std::min(area.x, canvas.cols - area.width));
  area.y = std::max(0, std::min(area.y, canvas.rows - area.height));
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

  /// Tints what a figure's polygons or pixels cover, and draws a line around it.
  void shape(const Scene::Figure& figure, Colour colour, int thickness) {
    std::vector<std::vector<cv::Point>> rings;
    for (const Scene::Ring& vertices : figure.rings) {
      std::vector<cv::Point>& spots = rings.emplace_back();
      for (const auto& [x, y] : vertices) spots.emplace_back(within(place(x, y), -kFarOut));
      const cv::Rect area = cv::boundingRect(spots) & cv::Rect(0, 0, canvas_.cols, canvas_.rows);
      if (area.empty()) continue;
      cv::Mat covered = cv::Mat::zeros(area.size(), CV_8U);
      cv::fillPoly(covered, std::vector<std::vector<cv::Point>>{spots}, cv::Scalar(255), cv::LINE_8, 0,
                   -area.tl());
      tint(area, covered, colour);
    }
    if (figure.stencil) trace(*figure.stencil, colour, rings);
    if (rings.empty()) return;
    cv::polylines(canvas_, rings, true, kBackground, thickness + 2, cv::LINE_AA);
    cv::polylines(canvas_, rings, true, colour, thickness, cv::LINE_AA);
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
      cv::arrowedLine(canvas_, a, b, kMarkedInk, 1, cv::LINE_AA, 0, std::min(14 / length, 0.3));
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
      cv::circle(canvas_, *centre, radius, point.marked ? kMarkedInk : kPlain, cv::FILLED, cv::LINE_AA);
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
    const int width = tag_size(lettering::legible(text, kLongestTag)).width;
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
    const int left = -gap - tag_size(lettering::legible(point.name, kLongestTag)).width;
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

  void tint(const cv::Rect& area, const cv::Mat& covered, Colour colour) {
    constexpr double kStrength = 0.3;
    cv::Mat target = canvas_(area);
    cv::Mat tinted;
    cv::addWeighted(target, 1 - kStrength, cv::Mat(area.size(), CV_8UC3, cv::Scalar(colour)), kStrength, 0,
                    tinted);
    tinted.copyTo(target, covered);
  }

  /// Tints a stencil, and adds the lines around it. It is asked once for each pixel of the canvas, so its own
  /// size costs nothing.
  void trace(const Scene::Stencil& stencil, Colour colour, std::vector<std::vector<cv::Point>>& rings) {
    const auto [from, to] = corners(stencil.extent);
    const cv::Rect area(cv::Point(within(from, 0)), cv::Point(within(to + cv::Point2d(1, 1), 0)));
    if (area.empty()) return;
    cv::Mat covered(area.size(), CV_8U);
    for (int row = 0; row < area.height; ++row) {
      const double y = view_.ymin + (area.y + row + 0.5) / scale_y_;
      auto* const cells = covered.ptr(row);
      for (int column = 0; column < area.width; ++column)
        cells[column] = stencil.covers(view_.xmin + (area.x + column + 0.5) / scale_x_, y) ? 255 : 0;
    }
    tint(area, covered, colour);
    std::vector<std::vector<cv::Point>> contours;
    cv::findContours(covered, contours, cv::RETR_LIST, cv::CHAIN_APPROX_SIMPLE, area.tl());
    rings.insert(rings.end(), contours.begin(), contours.end());
  }

  /// Rimmed in dark and light, so that it stands out on a red picture too.
  void ring(cv::Point centre, cv::Size radii) {
    for (const auto& [colour, thickness] : {std::pair(kBackground, 6), {kInk, 4}, {kMarkedInk, 2}})
      cv::ellipse(canvas_, centre, radii, 0, 0, 360, colour, thickness, cv::LINE_AA);
  }

  /// The line on which a point with one known coordinate must lie.
  void locus(const Scene::Point& point) {
    const cv::Point at = within(place(point.x, point.y), edge_);
    if (std::isfinite(point.x)) line({{at.x, 0}, {at.x, canvas_.rows}, true}, kMarkedInk, 1);
    if (std::isfinite(point.y)) line({{0, at.y}, {canvas_.cols, at.y}, true}, kMarkedInk, 1);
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
    const std::string text = lettering::legible(label, kLongestTag);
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
    if (figure.box && figure.marked) painter.tag_box(*figure.box, figure.label, kMarkedInk);
    for (const Scene::Point& point : figure.points) {
      if (point.marked) painter.tag_point(point, kMarkedInk);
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

}  // namespace

cv::Rect paint_tag(cv::Mat& canvas, cv::Point corner, const std::string& text, Colour ground) {
  const cv::Rect area = kept_inside({corner, tag_size(text)}, canvas);
  cv::rectangle(canvas, area, ground, cv::FILLED);
  lettering::paint(canvas, area.tl() + cv::Point(5, 14), text, cv::Scalar::all(0));
  return area;
}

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
      const Colour colour = marked ? kMarkedInk : kPlain;
      painter.shape(figure, colour, kWeight);
      if (figure.box && !figure.box_is_extent)
        painter.box(*figure.box, colour, marked ? kWeight + 1 : kWeight, false);
      if (figure.box && marked) painter.emphasis(*figure.box);
      if (detail != Detail::close_up) painter.skeleton(figure, detail == Detail::full ? 4 : 3);
    }
  }
  if (detail == Detail::full) paint_tags(painter, scene);
}

}  // namespace dsvalidate
