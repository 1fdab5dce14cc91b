#include <doctest/doctest.h>

#include <cmath>
#include <limits>

#include "commands/show/scene.h"
#include "image/codecs.h"
#include "image/pictures.h"
#include "image/probe.h"

namespace dsvalidate::test {
namespace {

/// Where a picture's pixels of one kind lie.
class ColourFinder : public image::RowSink {
 public:
  using Test = bool (*)(int red, int green, int blue);

  static Rect extent(const std::string& bytes, Test test) {
    ColourFinder finder(test);
    ImageInfo info = probe_image(bytes);
    image::decode_rows(bytes, {.colour = true, .least_side = 9999}, finder, info);
    return finder.extent_;
  }

  void start(std::uint32_t /*width*/, std::uint32_t /*height*/, Size /*covered*/) override {}
  void add_row(std::span<const std::uint8_t> row) override {
    for (std::size_t x = 0; 3 * x < row.size(); ++x) {
      const std::uint8_t* pixel = row.data() + 3 * x;
      if (!test_(pixel[0], pixel[1], pixel[2])) continue;
      extent_ = {std::fmin(extent_.xmin, x), std::fmin(extent_.ymin, y_), std::fmax(extent_.xmax, x), y_};
    }
    ++y_;
  }

 private:
  explicit ColourFinder(Test test) : test_(test) {}

  Test test_;
  Rect extent_{HUGE_VAL, HUGE_VAL, 0, 0};
  double y_ = 0;
};

bool is_marked(int red, int green, int blue) { return red == 255 && green == 77 && blue == 90; }
bool is_blank_frame(int red, int green, int blue) { return red == 58 && green == 63 && blue == 74; }
bool is_pure_red(int red, int green, int blue) { return red > 240 && green < 12 && blue < 12; }

Scene with_box(const Rect& box) { return {.bounds = {400, 300}, .figures = {{.box = box, .marked = true}}}; }

TEST_CASE("a box is drawn where it lies, also outside the frame") {
  const std::string png = draw_png(with_box({100, 150, 480, 240}));
  const Rect frame = ColourFinder::extent(png, is_blank_frame);
  const Rect box = ColourFinder::extent(png, is_marked);
  const double scale = frame.width() / 400;
  CHECK(std::abs(frame.height() / scale - 300) < 2);
  CHECK(std::abs((box.xmin - frame.xmin) / scale - 100) < 2);
  CHECK(std::abs((box.ymin - frame.ymin) / scale - 150) < 2);
  CHECK(std::abs((box.xmax - frame.xmin) / scale - 480) < 2);
  CHECK(std::abs((box.ymax - frame.ymin) / scale - 240) < 2);
}

TEST_CASE("a tiny box is shown again, magnified, beside the frame") {
  const Rect frame = ColourFinder::extent(draw_png({.bounds = {400, 300}}), is_blank_frame);
  CHECK(ColourFinder::extent(draw_png(with_box({100, 150, 104, 158})), is_marked).xmax > frame.xmax);
  CHECK(ColourFinder::extent(draw_png(with_box({100, 150, 204, 258})), is_marked).xmax < frame.xmax);
}

TEST_CASE("the orientation is applied only when asked") {
  const auto red_corner_is_top_left = [](int orientation, bool apply) {
    const Scene scene{.bounds = {61, 44},
                      .image = picture("turned-" + std::to_string(orientation) + ".jpg"),
                      .apply_orientation = apply};
    const Rect red = ColourFinder::extent(draw_thumbnail(scene, 200), is_pure_red);
    return red.xmin < 20 && red.ymin < 20;
  };
  for (int orientation = 2; orientation <= 8; ++orientation) {
    CAPTURE(orientation);
    CHECK(red_corner_is_top_left(orientation, true));
  }
  CHECK_FALSE(red_corner_is_top_left(3, false));
}

TEST_CASE("any numbers, text and image bytes give a sound picture") {
  for (const double odd :
       {std::nan(""), HUGE_VAL, -HUGE_VAL, std::numeric_limits<double>::max(), -1e300, 0.0}) {
    CAPTURE(odd);
    const Scene::Figure figure{.box = Rect{odd, 5, 9, odd},
                               .label = "\x1B[2J\xFF\xE7\x8C\xAB",
                               .marked = true,
                               .points = {{odd, 3, "a", true}, {odd, odd, "b", true}, {1, 2, "c"}},
                               .bones = {{0, 2}, {1, 2}, {2, 77}},
                               .anchor = Rect{odd, odd, odd, odd}};
    const Scene scene{.bounds = {odd == 0 ? 1e9 : odd, 1},
                      .image = picture("baseline.jpg").substr(0, 1000),
                      .figures = {figure},
                      .title = std::string(5000, 'w'),
                      .notes = {20, {"rule", std::string(900, 'x')}}};
    const ImageInfo png = probe_image(draw_png(scene));
    CHECK(png.format == ImageFormat::png);
    CHECK(png.damage == "");
    CHECK(std::max(png.width, png.height) < 2000);
    const ImageInfo thumbnail = decode_image(draw_thumbnail(scene, 120));
    CHECK(thumbnail.damage == "");
    CHECK(std::max(thumbnail.width, thumbnail.height) == 120);
  }
}

}  // namespace
}  // namespace dsvalidate::test
