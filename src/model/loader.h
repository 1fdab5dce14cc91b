#pragma once

#include <string_view>

namespace dsvalidate {

/// What a trainer's loader does with the labels that it is given. A format names its usual one, and a preset
/// may name another.
struct Loader {
  /// What names an object's class to the trainer.
  enum class ClassKey { none, text, id, text_then_id };

  /// What it takes from an object. `any` leaves that to the files.
  enum class Task { any, detect, segment, pose, obb };

  /// What an image must list to be trained on. Validation takes every image.
  enum class Wants { nothing, annotation, object, labelled_point };

  std::string_view name;
  std::string_view format;  ///< The one that it reads. Empty for any.
  ClassKey class_key = ClassKey::text;
  Task task = Task::any;
  bool zero_is_background = false;
  bool exact_image_names = false;      ///< It tries no other extension, letter case or folder.
  bool unlisted_images_train = false;  ///< An image file without labels is trained on, as background.
  bool skips_crowds = false;
  Wants wants = Wants::nothing;
  bool ignores_exif = false;
  bool strict_codecs = false;    ///< It decodes only JPEG, PNG and plain BMP.
  bool edge_is_outside = false;  ///< A point exactly on the image's edge is lost, as one beyond it is.
  bool default_anchors = false;  ///< Checked against SSD 300's anchors when no model is named.
  bool verifies = false;         ///< It leaves out the images that fail Ultralytics' checks.
  std::string_view missing_image_remedy;
};

/// For labels that feed a converter, or the user's own loader.
inline constexpr std::string_view kAnyLoader = "any";

/// One of the table in src/model/loader.cpp. Any other name is a fault of ours.
const Loader& loader_named(std::string_view name);

}  // namespace dsvalidate
