#include <doctest/doctest.h>

#include "commands/anchors/coverage.h"
#include "trainers/configs.h"

namespace dsvalidate::test {
namespace {

std::string config_with(std::string_view fields) {
  return faster_rcnn_config(kKeepAspect, kResNet,
                            fmt::format("grid_anchor_generator {{ scales: 1 {} }}", fields));
}

/// Sets the aspect ratios, and checks that the result reads back as the new settings.
std::string with_ratios(const std::string& config, std::vector<double> ratios) {
  const AnchorSettings before = pipeline_from(config).trainer.anchors->settings();
  AnchorSettings after = before;
  std::get<GridGenerator>(after.generator).aspect_ratios = std::move(ratios);
  std::string written = rewrite_config("a.config", config, changed_settings(before, after));
  const Pipeline pipeline = pipeline_from(written);
  REQUIRE_FALSE(pipeline.error);
  CHECK(pipeline.trainer.anchors->settings() == after);
  return written;
}

TEST_CASE("a list in brackets grows and shrinks in place") {
  const std::string config = config_with("aspect_ratios: [ .50, 1e0,2 ]");
  CHECK(with_ratios(config, {0.5, 3, 2}) == config_with("aspect_ratios: [ .50, 3.0,2 ]"));
  CHECK(with_ratios(config, {0.25}) == config_with("aspect_ratios: [ 0.25 ]"));
  CHECK(with_ratios(config, {0.5, 1, 2, 4, 8}) == config_with("aspect_ratios: [ .50, 1e0,2, 4.0, 8.0 ]"));
}

TEST_CASE("a value on each line stays so, with its comments and line ends") {
  const std::string config =
      config_with("\r\n\taspect_ratios: 1 # a\r\n\taspect_ratios: 2;\r\n\taspect_ratios: 3  # c\r\n");
  CHECK(with_ratios(config, {4}) == config_with("\r\n\taspect_ratios: 4.0 # a\r\n\t# c\r\n"));
  CHECK(with_ratios(config, {1, 2, 3, 4}) ==
        config_with("\r\n\taspect_ratios: 1 # a\r\n\taspect_ratios: 2;\r\n\taspect_ratios: 3  # c\r\n"
                    "\taspect_ratios: 4.0\r\n"));
}

TEST_CASE("comments inside a list outlive its members") {
  CHECK(with_ratios(config_with("aspect_ratios: [1 # a, b\n, # c\n2] aspect_ratios: [3, 4] width: 9"), {1}) ==
        config_with("aspect_ratios: [1 # a, b\n # c\n] width: 9"));
}

TEST_CASE("a field that was left at its default is added to the block") {
  const std::string config =
      ssd_config(kFixed300, kMobileNet, "ssd_anchor_generator {\n    aspect_ratios: 1\n  }");
  const std::vector<SettingChange> changes{{"scales", true, {}, {"0.1", "0.2"}},
                                           {"reduce_boxes_in_lowest_layer", false, {"true"}, {"false"}}};
  const std::string expected = ssd_config(kFixed300, kMobileNet,
                                          "ssd_anchor_generator {\n    aspect_ratios: 1\n    scales: [0.1, "
                                          "0.2]\n    reduce_boxes_in_lowest_layer: false\n  }");
  CHECK(rewrite_config("a.config", config, changes) == expected);
  CHECK(rewrite_config("a.config", as_utf16(config), changes) == as_utf16(expected));
  CHECK(rewrite_config("a.config", config, {}) == config);
}

}  // namespace
}  // namespace dsvalidate::test
