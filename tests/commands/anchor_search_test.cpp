#include <doctest/doctest.h>

#include <algorithm>

#include "commands/anchors/coverage.h"
#include "support/files.h"
#include "trainers/trainer.h"

namespace dsvalidate::test {
namespace {

constexpr Size kImage{640, 480};

/// Boxes five times as tall as wide, which no stock anchor suits, scattered over the image.
std::vector<SizedBox> upright_boxes() {
  std::vector<SizedBox> boxes;
  for (int i = 0; i < 30; ++i) {
    const double left = 40 + i * 17.3;
    const double top = 20 + (i * 37) % 200;
    const double width = 30 + i % 7;
    boxes.push_back(
        {Rect{left, top, left + width, top + 5 * width}.scaled(1 / kImage.width, 1 / kImage.height), kImage});
  }
  return boxes;
}

TEST_CASE("the search suits every kind of generator to the boxes, within twice the anchors") {
  const std::vector<SizedBox> boxes = upright_boxes();
  for (const std::string name : {"ssd-mobilenet", "ssd-fpnlite", "faster-rcnn", "torchvision-faster-rcnn"}) {
    CAPTURE(name);
    const Trainer trainer = preset_trainer(name);
    const AnchorModel found(search_anchors(*trainer.anchors, boxes, trainer.matched_threshold, kImage));
    const auto matched = [&](const AnchorModel& model) {
      return std::ranges::count_if(boxes, [&](const SizedBox& box) {
        return model.for_image(kImage)->reaches(box.fractions, trainer.matched_threshold);
      });
    };
    CHECK(matched(found) > matched(*trainer.anchors));
    CHECK(matched(found) >= 20);
    CHECK(found.for_image(kImage)->count() <= 2 * trainer.anchors->for_image(kImage)->count());
    CHECK(found.settings().resizer == trainer.anchors->settings().resizer);
    CHECK(found.settings().extractor == trainer.anchors->settings().extractor);
  }
}

}  // namespace
}  // namespace dsvalidate::test
