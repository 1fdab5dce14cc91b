#include "trainers/pipeline.h"

#include <doctest/doctest.h>

#include "trainers/configs.h"

namespace dsvalidate::test {
namespace {

using doctest::Contains;

bool remarks_on(const Pipeline& pipeline, std::string_view words) {
  return std::ranges::any_of(pipeline.trainer.remarks, [&](const std::string& remark) {
    return remark.find(words) != std::string::npos;
  });
}

std::string with_input_path(std::string_view literal) {
  return ssd_config() +
         fmt::format("train_input_reader {{ tf_record_input_reader {{ input_path: {} }} }}", literal);
}

TEST_CASE("a config's inputs come with their lines") {
  const Pipeline pipeline =
      pipeline_from(ssd_config(kFixed300, kMobileNet, kSsdAnchors, "num_classes: 7") + R"(
train_input_reader: {
  label_map_path: "map" ".pbtxt"
  max_number_of_boxes: 250
  tf_record_input_reader { input_path: ["a-?????",
                                        'b'] input_path: "c" }
}
eval_input_reader { tf_record_input_reader { input_path: "d" } }
eval_input_reader < tf_record_input_reader { input_path: "e" } >)");
  REQUIRE(pipeline.inputs.size() == 3);
  CHECK(pipeline.trainer.num_classes == 7);
  CHECK(pipeline.num_classes_line == 5);
  CHECK(pipeline.trainer.max_boxes == 250);
  CHECK(pipeline.trainer.remarks.empty());
  const PipelineInput& train = pipeline.inputs[0];
  CHECK(train.label_map->text == "map.pbtxt");
  CHECK(train.label_map->line == 8);
  REQUIRE(train.input_paths.size() == 3);
  CHECK(train.input_paths[0].line == 10);
  CHECK(train.input_paths[1].line == 11);
  CHECK(train.input_paths[2].text == "c");
  CHECK(pipeline.inputs[2].split == "val");
  CHECK(pipeline.inputs[2].input_paths[0].line == 14);
  CHECK(pipeline.inputs[2].max_boxes == 100);
  CHECK_FALSE(pipeline.inputs[2].label_map);
}

TEST_CASE("unknown fields of every shape are passed over") {
  const Pipeline pipeline = pipeline_from(ssd_config(kFixed300, kMobileNet, kSsdAnchors,
                                                     R"(
    a: RELU_6, b: -inf; c: [] d: [1, -2.5e-3, .5] e: { f <g: True> } h [{i: 1}, {i: 2}] j: [{}] k: "#{" 'x'
    l: 3.9999998989515007e-05 m: 1f [some.extension] { n: 0x1F } # a comment's quote
    )"
                                                     "\xC2\xA0 num_classes: 2"));
  REQUIRE_FALSE(pipeline.error);
  CHECK(pipeline.trainer.num_classes == 2);
  CHECK(pipeline.num_classes_line == 8);
}

TEST_CASE("Windows paths keep their backslashes") {
  const auto path = [](std::string_view literal) {
    const Pipeline pipeline = pipeline_from(with_input_path(literal));
    REQUIRE_FALSE(pipeline.error);
    return std::pair(pipeline.inputs.at(0).input_paths.at(0).text, !pipeline.problems.empty());
  };
  using Outcome = std::pair<std::string, bool>;
  CHECK(path(R"("C:\Users\new\2019\train.record")") == Outcome(R"(C:\Users\new\2019\train.record)", true));
  CHECK(path(R"("C:\\Users\\train.record")") == Outcome(R"(C:\Users\train.record)", false));
  CHECK(path(R"("data\model.record")") == Outcome(R"(data\model.record)", false));
  CHECK(path(R"("caf\303\251/it\'s")") == Outcome("café/it's", false));
}

TEST_CASE("a config saved on Windows is read, and said to be unreadable to the trainer") {
  const std::string config = "# mine\r\n" + with_input_path("'a'");
  for (const std::string& bytes : {"\xEF\xBB\xBF" + config, as_utf16(config)}) {
    CHECK(looks_like_pipeline(bytes));
    const Pipeline pipeline = pipeline_from(bytes);
    CHECK(pipeline.inputs.at(0).input_paths.at(0).line == 7);
    CHECK(pipeline.problems.at(0).rule == RuleId("text-encoding"));
  }
  CHECK(pipeline_from(config).problems.empty());
}

TEST_CASE("a syntax error names its line") {
  const auto error = [](const std::string& text) {
    const Pipeline pipeline = pipeline_from(text);
    REQUIRE(pipeline.error);
    return fmt::format("{}: {}", pipeline.error->line, pipeline.error->message);
  };
  CHECK(error("model {\nssd {\nnum_classes: three }}") == "3: expected integer, got: three");
  CHECK(error("model {}\ntrain_config {\n  a { }\n") ==
        "2: the block that opens on this line is never closed");
  CHECK(error("model {}\n}\n").starts_with("2: "));
  CHECK(error("model {}\na: \"b\nc: 1") == "2: a quote is not closed on its line");
  CHECK(error("model {}\n\na: “b”").starts_with("3: a curly quote"));
  std::string deep;
  for (int i = 0; i < 100000; ++i) deep += "a{";
  CHECK(error(deep) == "1: blocks are nested more than 100 deep");
}

TEST_CASE("absurd values are refused") {
  const auto grid = [](std::string_view fields) {
    return pipeline_from(
        faster_rcnn_config(kKeepAspect, kResNet, fmt::format("grid_anchor_generator {{ {} }}", fields)));
  };
  CHECK_THROWS_WITH_AS(grid("scales: 1 aspect_ratios: 1 height_stride: 0"),
                       Contains(":4: height_stride is 0"), Error);
  CHECK_THROWS_WITH_AS(grid("scales: [1, nan] aspect_ratios: 1"), Contains("scales is nan"), Error);
  CHECK_THROWS_WITH_AS(grid("scales: 1 aspect_ratios: -2"), Contains("aspect_ratios is -2"), Error);
  CHECK_THROWS_WITH_AS(grid("scales: 1"), Contains("no anchors"), Error);
  CHECK_THROWS_WITH_AS(pipeline_from(ssd_config("fixed_shape_resizer { height: 300000 width: 300000 }")),
                       Contains("anchors an image"), Error);
  CHECK_THROWS_WITH_AS(
      pipeline_from(ssd_config(kFixed300, kMobileNet, "ssd_anchor_generator { num_layers: 4 }")),
      Contains("4 layers, but the feature extractor gives 6 feature maps"), Error);
}

TEST_CASE("a model that cannot be modelled is said, not guessed") {
  for (const std::string& config :
       {ssd_config(kFixed300, "type: 'ssd_spaghettinet'"), ssd_config("my_resizer {}"),
        ssd_config(kFixed300, kMobileNet, "flexible_grid_anchor_generator {}"),
        ssd_config(kFixed300, kMobileNet, kGridAnchors),
        ssd_config(kFixed300, kMobileNet, kSsdAnchors, "matcher { bipartite_matcher {} }"),
        ssd_config(kFixed300, kMobileNet, kSsdAnchors, "similarity_calculator { ioa_similarity {} }"),
        faster_rcnn_config(kKeepAspect, "type: 'faster_rcnn_nas'"),
        std::string("model { experimental_model {} }")}) {
    CAPTURE(config);
    const Pipeline pipeline = pipeline_from(config);
    CHECK_FALSE(pipeline.trainer.anchors);
    CHECK(remarks_on(pipeline, "Anchors were not checked"));
    CHECK(pipeline.trainer.outcome("box-swapped", "")->effect == Effect::crash);
  }
}

TEST_CASE("CenterNet has no anchors, and needs no excuse") {
  const Trainer trainer = pipeline_from("model { center_net { num_classes: 4 } }").trainer;
  CHECK_FALSE(trainer.anchors);
  CHECK(trainer.remarks.empty());
  CHECK(trainer.num_classes == 4);
}

TEST_CASE("without forced matching, a box with no anchor is lost") {
  const auto outcome = [](std::string_view matcher) {
    return *pipeline_from(ssd_config(kFixed300, kMobileNet, kSsdAnchors, matcher))
                .trainer.outcome("box-no-anchor", "");
  };
  CHECK(outcome("matcher { argmax_matcher {} }").effect == Effect::silently_wrong);
  CHECK(outcome("matcher { argmax_matcher { force_match_for_each_row: true } }").effect == Effect::advice);
}

TEST_CASE("a random crop is mentioned only where the config has one") {
  const auto mentions_crop = [](const std::string& config) {
    return pipeline_from(config).trainer.outcome("box-swapped", "")->consequence.find("crop") !=
           std::string::npos;
  };
  CHECK_FALSE(mentions_crop(ssd_config()));
  CHECK(mentions_crop(ssd_config() + "train_config { data_augmentation_options { ssd_random_crop {} } }"));
}

TEST_CASE("a preset gives the outcomes, and the config the anchors") {
  const Pipeline pipeline = pipeline_from(
      faster_rcnn_config("fixed_shape_resizer {}") + "train_input_reader { max_number_of_boxes: 5 }",
      "faster-rcnn-legacy");
  CHECK(pipeline.trainer.outcome("box-swapped", "")->effect == Effect::nan_loss);
  CHECK(pipeline.trainer.anchors->for_image(std::nullopt)->placement().input == Size{300, 300});
  CHECK_FALSE(pipeline.trainer.max_boxes);
  CHECK(pipeline.trainer.remarks.empty());
  CHECK(remarks_on(pipeline_from(ssd_config(), "faster-rcnn"), "another kind of model"));
}

TEST_CASE("a box limit under train_config does not count") {
  const Pipeline pipeline = pipeline_from(ssd_config() + "train_config { max_number_of_boxes: 500 }");
  CHECK(pipeline.trainer.max_boxes == 100);
  CHECK(remarks_on(pipeline, "under train_input_reader"));
}

TEST_CASE("configs are told from other text") {
  CHECK(looks_like_pipeline("# SSD\n\nmodel{\n ssd{ num_cl"));
  CHECK(looks_like_pipeline("train_config: { batch_size: 1"));
  for (const char* other :
       {"", "model: yolov8n.pt\n", "model {\n name: 'x' }", "{\"model\": {\"ssd\": 1}}", "item { id: 1 }"}) {
    CHECK_FALSE(looks_like_pipeline(other));
  }
}

}  // namespace
}  // namespace dsvalidate::test
