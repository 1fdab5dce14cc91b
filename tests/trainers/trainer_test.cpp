#include "trainers/trainer.h"

#include <doctest/doctest.h>

#include "dsvalidate/error.h"
#include "dsvalidate/rules.h"
#include "support/files.h"

namespace dsvalidate::test {
namespace {

TEST_CASE("a preset's loader holds only for the format that it reads") {
  const Trainer trainer = preset_trainer("ssd-mobilenet");
  REQUIRE(trainer.loader_for("tfrecord") != nullptr);
  CHECK(trainer.loader_for("tfrecord")->zero_is_background);
  CHECK(trainer.loader_for("voc") == nullptr);
}

TEST_CASE("every preset loads, and its errors are exactly what does harm") {
  for (const std::string& name : preset_names()) {
    CAPTURE(name);
    const Trainer trainer = preset_trainer(name);
    CHECK(trainer.named);
    CHECK_FALSE(trainer.title.empty());
    CHECK_FALSE(trainer.outcomes.empty());
    for (const auto& [rule, variants] : trainer.outcomes) {
      CHECK_MESSAGE(find_rule(rule) != nullptr, rule, " has no page");
      for (const auto& [variant, outcome] : variants) {
        if (!outcome.reported) continue;
        CHECK((outcome.severity != Severity::error || outcome.effect != Effect::advice));
        CHECK_FALSE(outcome.consequence.empty());
      }
    }
  }
}

TEST_CASE("a variant falls back on its parts, and a family stands for its rules") {
  const Trainer trainer = preset_trainer("torchvision-faster-rcnn");
  CHECK(trainer.outcome("box-out-of-bounds", "near")->effect == Effect::advice);
  CHECK(trainer.outcome("box-out-of-bounds", "near.outside")->effect == Effect::silently_wrong);
  CHECK(trainer.outcome("box-out-of-bounds", "far.outside") == trainer.outcome("box-out-of-bounds", "far"));
  CHECK_FALSE(trainer.outcome("mask-size-mismatch", "", "coco")->reported);
  CHECK_FALSE(trainer.minds("mask-missing", "empty", "coco"));
  CHECK(preset_trainer("hf-detr,mmdet-mask-rcnn").minds("mask-missing", "empty", "coco"));
}

TEST_CASE("the default has a preset's anchors, and nothing else of it") {
  const Trainer trainer = default_trainer();
  CHECK_FALSE(trainer.named);
  CHECK_FALSE(trainer.max_boxes);
  CHECK(trainer.outcomes.empty());
  CHECK(trainer.anchors->settings() == preset_trainer("ssd-mobilenet").anchors->settings());
}

TEST_CASE("an unknown preset gets a suggestion and the list") {
  CHECK_THROWS_WITH_AS(preset_trainer("faster_rcnn"), doctest::Contains("did you mean \"faster-rcnn\""),
                       Error);
  CHECK_THROWS_WITH_AS(preset_trainer("shared/ssd"), doctest::Contains("efficientdet"), Error);
}

TEST_CASE("an outcome is chosen by rule, variant and format") {
  const Trainer trainer = preset_trainer("faster-rcnn");
  CHECK(trainer.outcome("box-out-of-bounds", "near")->effect == Effect::advice);
  CHECK(trainer.outcome("box-out-of-bounds", "far")->effect == Effect::crash);
  CHECK(trainer.outcome("image-format", "other")->effect == Effect::crash);
  CHECK(trainer.outcome("image-size-mismatch", "", "tfrecord")->effect == Effect::advice);
  CHECK(trainer.outcome("image-size-mismatch", "", "voc") == nullptr);
  CHECK(trainer.outcome("list-length-mismatch", "other") == nullptr);
  CHECK(preset_trainer("ssd-fpn").outcome("image-no-anchor", "") == nullptr);
  CHECK(preset_trainer("faster-rcnn-legacy").outcome("box-count", "") == nullptr);
}

}  // namespace
}  // namespace dsvalidate::test
