#include "trainers/anchors.h"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include <random>

#include "trainers/configs.h"

namespace dsvalidate::test {
namespace {

constexpr Size kVga{640, 480};

std::shared_ptr<const AnchorSet> anchors_for(const std::string& config, Size image = kVga) {
  const Pipeline pipeline = pipeline_from(config);
  REQUIRE(pipeline.trainer.anchors);
  return pipeline.trainer.anchors->for_image(image);
}

void check_against_trainer(const Trainer& trainer, const std::string& name) {
  CAPTURE(name);
  const auto golden = nlohmann::json::parse(read_bytes(source_path("tests/data/anchors/" + name + ".json")));
  const auto set_of = [&](const nlohmann::json& entry) {
    return trainer.anchors->for_image(Size{entry["image_width"], entry["image_height"]});
  };
  REQUIRE(trainer.anchors);
  CHECK(trainer.matched_threshold == golden["matched_threshold"].get<double>());
  for (const auto& size : golden["per_image_size"]) {
    CHECK(set_of(size)->count() == size["anchor_count"].get<std::uint64_t>());
    CHECK(set_of(size)->placement().content == Size{size["resized_width"], size["resized_height"]});
  }
  for (const auto& entry : golden["cases"]) {
    const Rect box{entry["box"][0], entry["box"][1], entry["box"][2], entry["box"][3]};
    CHECK(std::abs(set_of(entry)->best(box).iou - entry["best_iou"].get<double>()) < 1e-5);
  }
}

/// Every anchor, one by one, in fractions of the image.
std::vector<Rect> every_anchor(const AnchorSettings& settings, Size image) {
  const auto [content, input] = placement_for(settings.resizer, image);
  std::vector<Rect> anchors;
  for (const auto& [x, y] : lay_out_anchors(settings, input)) {
    for (int cell = 0; cell < x.count * y.count; ++cell) {
      const double left = x.first + std::fmod(cell, x.count) * x.stride - x.length / 2;
      const double top = y.first + std::floor(cell / x.count) * y.stride - y.length / 2;
      const Rect whole{left, top, left + x.length, top + y.length};
      const Rect inside{std::max(left, 0.0), std::max(top, 0.0), std::min(whole.xmax, input.width),
                        std::min(whole.ymax, input.height)};
      if (settings.edge == EdgeAnchors::pruned && inside != whole) continue;
      const Rect& anchor = settings.edge == EdgeAnchors::clipped ? inside : whole;
      anchors.push_back(anchor.scaled(1 / content.width, 1 / content.height));
    }
  }
  return anchors;
}

TEST_CASE("configs give the anchors that the real trainer made") {
  for (const std::string name :
       {"efficientdet_d0_512", "faster_rcnn_inception_resnet_v2_atrous", "faster_rcnn_resnet101_600_1024",
        "ssd_custom_scales_512", "ssd_mobilenet_v1_300", "ssd_mobilenet_v2_360x640",
        "ssd_mobilenet_v2_fpnlite_320", "ssd_resnet50_fpn_640"}) {
    const std::string path = source_path("tests/data/anchors/" + name + ".config");
    check_against_trainer(read_pipeline(local_file_system(), path).trainer, name);
  }
}

TEST_CASE("presets give the anchors that the real trainer made") {
  check_against_trainer(default_trainer(), "ssd_mobilenet_v1_300");
  check_against_trainer(preset_trainer("ssd-mobilenet"), "ssd_mobilenet_v1_300");
  check_against_trainer(preset_trainer("ssd-mobilenet-legacy"), "ssd_mobilenet_v1_300");
  check_against_trainer(preset_trainer("ssd-fpn"), "ssd_resnet50_fpn_640");
  check_against_trainer(preset_trainer("ssd-fpnlite"), "ssd_mobilenet_v2_fpnlite_320");
  check_against_trainer(preset_trainer("efficientdet"), "efficientdet_d0_512");
  check_against_trainer(preset_trainer("faster-rcnn"), "faster_rcnn_resnet101_600_1024");
  check_against_trainer(preset_trainer("faster-rcnn-legacy"), "faster_rcnn_resnet101_600_1024");
}

TEST_CASE("a query finds what a visit to every anchor finds") {
  constexpr std::string_view kSmall = "keep_aspect_ratio_resizer { min_dimension: 200 max_dimension: 330 }";
  constexpr std::string_view kGrid =
      "grid_anchor_generator { scales: [0.1, 0.37, 0.9, 2] aspect_ratios: [0.3, 1, 2] width_offset: 5 "
      "height_stride: 15 }";
  std::mt19937 random(1);
  std::uniform_real_distribution<double> unit;
  for (const std::string& config :
       {ssd_config(), faster_rcnn_config(kSmall, kResNet, kGrid),
        faster_rcnn_config(kSmall, kResNet, kGrid, "clip_anchors_to_image: true")}) {
    CAPTURE(config);
    const auto model = pipeline_from(config).trainer.anchors;
    const auto set = model->for_image(kVga);
    const std::vector<Rect> anchors = every_anchor(model->settings(), kVga);
    CHECK(set->count() == anchors.size());
    for (int i = 0; i < 500; ++i) {
      const double left = unit(random) * 1.1 - 0.1;
      const double top = unit(random) * 1.1 - 0.1;
      const Rect box{left, top, left + std::pow(unit(random), 2), top + std::pow(unit(random), 2)};
      double expected = 0;
      for (const Rect& anchor : anchors) expected = std::max(expected, iou(box, anchor));
      const AnchorMatch found = set->best(box);
      CHECK(std::abs(found.iou - expected) < 1e-9);
      CHECK(std::abs(iou(box, found.anchor) - expected) < 1e-9);
      CHECK(set->reaches(box, found.iou));
      CHECK_FALSE(set->reaches(box, found.iou + 1e-7));
    }
  }
}

TEST_CASE("a box without area meets no anchor") {
  const auto set = anchors_for(ssd_config());
  for (const Rect box : {Rect{0.5, 0.2, 0.5, 0.8}, Rect{0.8, 0.8, 0.2, 0.2}, Rect{0, 0, 1e308, 1e308}}) {
    CHECK(set->best(box).iou == 0);
    CHECK_FALSE(set->reaches(box, 0.01));
  }
}

TEST_CASE("a very long image loses every pruned anchor, and no clipped one") {
  CHECK(anchors_for(faster_rcnn_config(), {640, 24})->count() == 0);
  // 1024x38 gives 64 by 3 cells of 12 shapes.
  const std::string clipped =
      faster_rcnn_config(kKeepAspect, kResNet, kGridAnchors, "clip_anchors_to_image: true");
  CHECK(anchors_for(clipped, {640, 24})->count() == 64 * 3 * 12);
}

TEST_CASE("only a fixed resizer can do without the image's size") {
  CHECK(default_trainer().anchors->for_image(std::nullopt));
  const auto model = preset_trainer("faster-rcnn").anchors;
  CHECK_FALSE(model->for_image(std::nullopt));
  CHECK_FALSE(model->for_image(Size{0, 480}));
  CHECK_FALSE(model->for_image(Size{std::nan(""), 480}));
  CHECK(model->for_image(kVga) == model->for_image(Size{1280, 960}));
}

TEST_CASE("each resizer gives its own frame") {
  const auto frame = [](std::string_view resizer) { return anchors_for(ssd_config(resizer))->placement(); };
  CHECK(frame("identity_resizer {}").input == kVga);
  CHECK(frame("pad_to_multiple_resizer { multiple: 100 }").content == kVga);
  CHECK(frame("pad_to_multiple_resizer { multiple: 100 }").input == Size{700, 500});
  CHECK(frame("conditional_shape_resizer { size_threshold: 320 }").input == Size{320, 240});
  CHECK(frame("conditional_shape_resizer { size_threshold: 900 }").input == kVga);
  CHECK(frame("conditional_shape_resizer { condition: SMALLER size_threshold: 960 }").input ==
        Size{1280, 960});
  CHECK(frame("conditional_shape_resizer { condition: SMALLER }").input == kVga);
}

TEST_CASE("each extractor gives its own feature maps") {
  const auto count = [](std::string_view extractor, int layers) {
    const std::string one_shape = fmt::format(
        "ssd_anchor_generator {{ num_layers: {} aspect_ratios: 1 interpolated_scale_aspect_ratio: 0 "
        "reduce_boxes_in_lowest_layer: false }}",
        layers);
    return anchors_for(ssd_config(kFixed300, extractor, one_shape))->count();
  };
  CHECK(count("type: 'ssd_mobiledet_cpu'", 6) == 361 + 100 + 25 + 9 + 4 + 1);
  CHECK(count("type: 'ssd_resnet50_v1_ppn'", 6) == 361 + 100 + 25 + 9 + 4 + 1);
  CHECK(count("type: 'ssd_inception_v3'", 6) == 1225 + 289 + 64 + 16 + 4 + 1);
  CHECK(count("type: 'ssd_mobilenet_v1' num_layers: 2", 2) == 361 + 100);
  CHECK(count("type: 'ssd_mobilenet_v1' num_layers: 2 pad_to_multiple: 32", 2) == 400 + 100);
  CHECK(count("type: 'embedded_ssd_mobilenet_v1'", 5) == 361 + 100 + 25 + 9 + 4);
  CHECK(count("type: 'ssd_mobilenet_v2_mnasfpn'", 4) == 1444 + 361 + 100 + 25);
  CHECK(count("type: 'ssd_resnet50_v1_fpn_keras' fpn { min_level: 4 max_level: 5 }", 2) == 361 + 100);
}

TEST_CASE("SSD's explicit strides, offsets and base size place the anchors") {
  const auto set = anchors_for(ssd_config(
      kFixed300, "type: 'ssd_mobilenet_v2' num_layers: 1",
      "ssd_anchor_generator { num_layers: 1 scales: 0.2 aspect_ratios: 1 reduce_boxes_in_lowest_layer: false "
      "base_anchor_width: 0.5 height_stride: 10 width_stride: 15 height_offset: 3 width_offset: 7 }"));
  // 30 by 60 px, centred on the cell at (7 + 4 * 15, 3 + 6 * 10).
  CHECK(set->best(Rect{52, 33, 82, 93}.scaled(1.0 / 300, 1.0 / 300)).iou == doctest::Approx(1));
}

TEST_CASE("Faster R-CNN with a pyramid centres its anchors on the cells") {
  const auto set = anchors_for(
      faster_rcnn_config("fixed_shape_resizer { height: 352 width: 352 }",
                         "type: 'faster_rcnn_resnet50_fpn_keras' fpn { min_level: 2 max_level: 6 }",
                         "multiscale_anchor_generator { min_level: 2 max_level: 6 aspect_ratios: 1 "
                         "scales_per_octave: 1 normalize_coordinates: false }",
                         "clip_anchors_to_image: true"));
  CHECK(set->count() == 88 * 88 + 44 * 44 + 22 * 22 + 11 * 11 + 6 * 6);
  CHECK(set->best(Rect{32, 32, 288, 288}.scaled(1.0 / 352, 1.0 / 352)).iou == doctest::Approx(1));
}

TEST_CASE("torchvision pads to 32 px, and rounds its anchors") {
  // 640x480 becomes 1066x800, padded to 1088x800.
  const auto rcnn = preset_trainer("torchvision-faster-rcnn").anchors->for_image(kVga);
  CHECK(rcnn->count() == 3 * (272 * 200 + 136 * 100 + 68 * 50 + 34 * 25 + 17 * 13));
  // Size 32 at ratio 0.5 is (-23, -11, 23, 11) around a cell's corner.
  CHECK(rcnn->best(Rect{77, 89, 123, 111}.scaled(1.0 / 1066, 1.0 / 800)).iou == doctest::Approx(1));
  // The top map's vertical stride is 800 // 13 = 61.
  CHECK(rcnn->best(Rect{64, 49, 576, 561}.scaled(1.0 / 1066, 1.0 / 800)).iou == doctest::Approx(1));
  const auto retina = preset_trainer("torchvision-retinanet").anchors->for_image(kVga);
  CHECK(retina->count() == 9 * (136 * 100 + 68 * 50 + 34 * 25 + 17 * 13 + 9 * 7));
}

}  // namespace
}  // namespace dsvalidate::test
