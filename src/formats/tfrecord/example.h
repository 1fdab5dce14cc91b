#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/sample.h"

/// tf.Example in place: all views point into the caller's payload. What is accepted follows the parser behind
/// tf.io.parse_single_example, which is stricter than protobuf's in some places and laxer in others.
namespace dsvalidate::tfrecord {

/// The most features, objects or keypoints that one record may hold. Each takes far more memory than bytes.
inline constexpr std::size_t kMostItems = 1'000'000;

/// The lists' values are their field numbers.
enum class ListKind { none = 0, bytes = 1, floats = 2, int64s = 3, malformed };

struct Feature {
  std::string_view key;
  std::string_view value;  ///< A serialised Feature message. It is looked into only on demand.
  std::string_view entry;  ///< The whole map entry, from its tag on.
};

/// One Features message. Examples that were joined as strings have several.
struct FeatureGroup {
  std::string_view field;  ///< From its tag on.
  std::string_view entries;
};

struct Example {
  std::vector<Feature> features;  ///< In the payload's order, with repeated keys.
  std::vector<FeatureGroup> groups;
};

/// False if TensorFlow would refuse the payload. Reuses the memory of `example`. Throws Error past
/// kMostItems.
bool parse_example(std::string_view payload, Example& example);

/// A feature's values. An element is a string's content, a float's four bytes, or an integer's varint.
class List {
 public:
  List() = default;
  explicit List(std::string_view feature_value);

  ListKind kind() const { return kind_; }
  bool packed() const { return packed_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  /// Removes the first element, which must exist, and returns it.
  std::string_view pop_front();

 private:
  bool open(std::string_view feature_value);
  bool count_elements();

  ListKind kind_ = ListKind::none;
  bool packed_ = true;
  std::size_t size_ = 0;
  std::string_view rest_;
};

float float_of(std::string_view element);
std::int64_t int64_of(std::string_view element);
void append_varint(std::string& bytes, std::uint64_t number);

/// Appends a length-delimited field.
void append_field(std::string& bytes, int number, std::string_view content);

/// Builds a map entry from elements.
class EntryWriter {
 public:
  EntryWriter(ListKind kind, bool packed) : kind_(kind), packed_(packed && kind != ListKind::bytes) {}

  void add(std::string_view element);
  /// As Feature::entry.
  std::string entry(std::string_view key) const;

 private:
  ListKind kind_;
  bool packed_;
  std::string elements_;
};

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

/// Turns records into samples, reusing its memory from one to the next.
class Decoder {
 public:
  /// `record` is a whole frame that lies at `offset`. The result is an image, or damage; it points into
  /// `record` and lasts until the next call. Its file and record number are left to the caller.
  Sample& decode(std::string_view record, std::uint64_t offset);

 private:
  Example example_;
  Sample sample_;
};

}  // namespace dsvalidate::tfrecord
