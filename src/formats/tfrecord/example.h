#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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

}  // namespace dsvalidate::tfrecord
