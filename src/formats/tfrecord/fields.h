#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "formats/tfrecord/example.h"

namespace dsvalidate::tfrecord {

/// What a feature means, whichever key its layout has for it.
enum class Field {
  image,
  format,
  filename,
  source_id,
  sha256,
  height,
  width,
  xmin,  // These four are in a Box's order.
  ymin,
  xmax,
  ymax,
  boxes,  ///< TFDS: ymin, xmin, ymax, xmax for each object in turn.
  class_id,
  class_text,
  area,
  weight,
  crowd,
  difficult,
  group_of,
  point_x,
  point_y,
  point_visibility,
  point_total,
  mask,
  image_class_id,
  image_class_text,
  image_class_confidence,
  negative_classes,
  partly_labelled_classes,
};
inline constexpr std::size_t kFieldCount = static_cast<std::size_t>(Field::partly_labelled_classes) + 1;
inline constexpr std::array kCorners = {Field::xmin, Field::ymin, Field::xmax, Field::ymax};

/// For each value of a Box, its place among an object's four in Field::boxes.
inline constexpr std::array<std::size_t, 4> kTfdsPlaces = {1, 0, 3, 2};

enum class KeyLayout { object_detection_api, tfds };

/// The features of one Example that a trainer reads, found as its parser finds them.
class Fields {
 public:
  /// `example` outlives this.
  explicit Fields(const Example& example);

  KeyLayout layout() const { return layout_; }
  /// Empty where the layout has no such field.
  std::string_view key(Field field) const;
  /// The entry that counts, or null.
  const Feature* feature(Field field) const { return slot(field).feature; }
  /// Empty if the field is absent or mistyped.
  List list(Field field) const { return slot(field).mistyped ? List() : slot(field).list; }
  std::size_t size(Field field) const { return slot(field).mistyped ? 0 : slot(field).list.size(); }
  bool present(Field field) const { return slot(field).list.kind() != ListKind::none; }
  /// Whether TensorFlow would refuse the record because of this field.
  bool mistyped(Field field) const { return slot(field).mistyped; }
  /// Why it is mistyped.
  std::string type_fault(Field field) const;

  /// Whether a key is one of the layout's per-object lists, known to us or not.
  bool is_object_key(std::string_view key) const;
  /// The per-object features, each key once.
  std::vector<const Feature*> object_features() const;
  /// The number of objects that the lists speak of, even where they disagree.
  std::size_t object_count() const;
  /// Whether every object has exactly its four coordinates.
  bool boxes_are_whole() const;

  const Example& example() const { return example_; }

 private:
  struct Slot {
    const Feature* feature = nullptr;
    List list;
    bool mistyped = false;
  };

  const Slot& slot(Field field) const { return slots_[static_cast<std::size_t>(field)]; }

  const Example& example_;
  KeyLayout layout_;
  std::array<Slot, kFieldCount> slots_;
};

}  // namespace dsvalidate::tfrecord
