#include "model/loader.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

namespace dsvalidate {
namespace {

constexpr Loader ultralytics(std::string_view name, Loader::Task task) {
  return {.name = name,
          .format = "yolo",
          .class_key = Loader::ClassKey::id,
          .task = task,
          .unlisted_images_train = true,
          .verifies = true};
}

}  // namespace

const Loader& loader_named(std::string_view name) {
  using Key = Loader::ClassKey;
  using Wants = Loader::Wants;
  static constexpr auto kLoaders = std::to_array<Loader>({
      {.name = kAnyLoader},
      {.name = "samples", .class_key = Key::id},
      {.name = "samples-from-one", .class_key = Key::id, .zero_is_background = true},
      {.name = "tensorflow",
       .format = "tfrecord",
       .class_key = Key::text_then_id,
       .zero_is_background = true,
       .ignores_exif = true,
       .strict_codecs = true,
       .default_anchors = true},
      ultralytics("ultralytics", Loader::Task::any),
      ultralytics("ultralytics-detect", Loader::Task::detect),
      ultralytics("ultralytics-segment", Loader::Task::segment),
      ultralytics("ultralytics-pose", Loader::Task::pose),
      ultralytics("ultralytics-obb", Loader::Task::obb),
      {.name = "sleap", .format = "sleap", .class_key = Key::none},
      {.name = "deeplabcut",
       .format = "dlc",
       .class_key = Key::none,
       .exact_image_names = true,
       .edge_is_outside = true,
       .missing_image_remedy = "restore the frame, or remove its row with "
                               "deeplabcut.dropannotationfileentriesduetodeletedimages"},
      {.name = "pycocotools", .format = "coco"},
      {.name = "torchvision", .format = "coco", .ignores_exif = true},
      {.name = "detr", .format = "coco", .skips_crowds = true, .ignores_exif = true},
      {.name = "detectron2", .format = "coco", .skips_crowds = true, .wants = Wants::object},
      {.name = "coco-keypoints", .format = "coco", .skips_crowds = true, .wants = Wants::labelled_point},
      {.name = "mmdet", .format = "coco", .skips_crowds = true, .wants = Wants::annotation},
      {.name = "labelme", .format = "labelme", .exact_image_names = true},
      {.name = "huggingface", .format = "huggingface", .class_key = Key::id, .exact_image_names = true},
  });
  const auto* const found = std::ranges::find(kLoaders, name, &Loader::name);
  if (found == kLoaders.end()) throw std::logic_error("no loader is named " + std::string(name));
  return *found;
}

}  // namespace dsvalidate
