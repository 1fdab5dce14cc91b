#include "formats/tfrecord/fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace dsvalidate::tfrecord {
namespace {

struct Key {
  std::string_view name;
  Field field;
  ListKind kind;
  bool single = false;  ///< Takes exactly one value.
};

using enum ListKind;

constexpr std::string_view kApiPrefix = "image/object/";
constexpr std::string_view kTfdsPrefix = "objects/";

constexpr Key kApiKeys[] = {
    {"image/encoded", Field::image, bytes, true},
    {"image/format", Field::format, bytes, true},
    {"image/filename", Field::filename, bytes, true},
    {"image/source_id", Field::source_id, bytes, true},
    {"image/key/sha256", Field::sha256, bytes, true},
    {"image/height", Field::height, int64s, true},
    {"image/width", Field::width, int64s, true},
    {"image/object/bbox/xmin", Field::xmin, floats},
    {"image/object/bbox/ymin", Field::ymin, floats},
    {"image/object/bbox/xmax", Field::xmax, floats},
    {"image/object/bbox/ymax", Field::ymax, floats},
    {"image/object/class/label", Field::class_id, int64s},
    {"image/object/class/text", Field::class_text, bytes},
    {"image/object/area", Field::area, floats},
    {"image/object/weight", Field::weight, floats},
    {"image/object/is_crowd", Field::crowd, int64s},
    {"image/object/difficult", Field::difficult, int64s},
    {"image/object/group_of", Field::group_of, int64s},
    {"image/object/keypoint/x", Field::point_x, floats},
    {"image/object/keypoint/y", Field::point_y, floats},
    {"image/object/keypoint/visibility", Field::point_visibility, int64s},
    {"image/object/keypoint/num", Field::point_total, int64s},
    {"image/object/mask", Field::mask, bytes},
    {"image/class/label", Field::image_class_id, int64s},
    {"image/class/text", Field::image_class_text, bytes},
    {"image/class/confidence", Field::image_class_confidence, floats},
    {"image/neg_category_ids", Field::negative_classes, int64s},
    {"image/not_exhaustive_category_ids", Field::partly_labelled_classes, int64s},
};

constexpr Key kTfdsKeys[] = {
    {"image", Field::image, bytes, true},       {"image/filename", Field::filename, bytes, true},
    {"objects/bbox", Field::boxes, floats},     {"objects/label", Field::class_id, int64s},
    {"objects/is_crowd", Field::crowd, int64s},
};

std::span<const Key> keys_of(KeyLayout layout) {
  if (layout == KeyLayout::tfds) return kTfdsKeys;
  return kApiKeys;
}

const Key* key_of(KeyLayout layout, Field field) {
  const auto keys = keys_of(layout);
  const auto found = std::ranges::find(keys, field, &Key::field);
  return found == keys.end() ? nullptr : &*found;
}

KeyLayout layout_of(const Example& example) {
  bool tfds_boxes = false;
  bool tfds_image = false;
  bool api_image = false;
  for (const Feature& feature : example.features) {
    if (feature.key.starts_with(kApiPrefix)) return KeyLayout::object_detection_api;
    tfds_boxes = tfds_boxes || feature.key == "objects/bbox";
    tfds_image = tfds_image || feature.key == "image";
    api_image = api_image || feature.key == "image/encoded";
  }
  return tfds_boxes || (tfds_image && !api_image) ? KeyLayout::tfds : KeyLayout::object_detection_api;
}

bool kind_fits(const Key& key, ListKind kind) {
  // A mask is one PNG an object, or its pixels as floats.
  return kind == key.kind || (key.field == Field::mask && kind == floats);
}

std::string_view name_of(ListKind kind) {
  if (kind == bytes) return "a bytes_list";
  return kind == floats ? "a float_list" : "an int64_list";
}

}  // namespace

Fields::Fields(const Example& example) : example_(example), layout_(layout_of(example)) {
  const auto keys = keys_of(layout_);
  for (const Feature& feature : example.features) {
    const auto key = std::ranges::find(keys, feature.key, &Key::name);
    if (key == keys.end()) continue;
    Slot& found = slots_[static_cast<std::size_t>(key->field)];
    // The last entry of a key counts, but one with no list displaces nothing.
    if (feature.value.empty() && found.feature != nullptr) continue;
    const List list(feature.value);
    const bool fits = kind_fits(*key, list.kind()) && (!key->single || list.size() == 1);
    found = {.feature = &feature, .list = list, .mistyped = list.kind() != none && !fits};
  }
}

std::string_view Fields::key(Field field) const {
  const Key* found = key_of(layout_, field);
  return found == nullptr ? "" : found->name;
}

std::string Fields::type_fault(Field field) const {
  const Key& key = *key_of(layout_, field);
  const List& list = slot(field).list;
  if (list.kind() == malformed) return fmt::format("{} is not a list that TensorFlow can parse", key.name);
  if (kind_fits(key, list.kind())) return fmt::format("{} has {} values, not one", key.name, list.size());
  return fmt::format("{} is {}, not {}", key.name, name_of(list.kind()), name_of(key.kind));
}

bool Fields::is_object_key(std::string_view key) const {
  return key.starts_with(layout_ == KeyLayout::tfds ? kTfdsPrefix : kApiPrefix);
}

std::vector<const Feature*> Fields::object_features() const {
  std::vector<const Feature*> features;
  for (const Feature& feature : example_.features) {
    if (is_object_key(feature.key) && !feature.value.empty()) features.push_back(&feature);
  }
  std::ranges::sort(features, [](const Feature* a, const Feature* b) {
    return a->key != b->key ? a->key < b->key : a > b;
  });
  const auto repeats = std::ranges::unique(features, {}, &Feature::key);
  features.erase(repeats.begin(), repeats.end());
  return features;
}

std::size_t Fields::object_count() const {
  std::size_t count = size(Field::boxes) / 4;
  for (const Field corner : kCorners) count = std::max(count, size(corner));
  return count > 0 ? count : std::max(size(Field::class_id), size(Field::class_text));
}

bool Fields::boxes_are_whole() const {
  const std::size_t count = object_count();
  if (layout_ == KeyLayout::tfds) return size(Field::boxes) == 4 * count;
  return std::ranges::all_of(kCorners, [&](Field corner) { return size(corner) == count; });
}

}  // namespace dsvalidate::tfrecord
