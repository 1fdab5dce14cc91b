#include "formats/tfrecord/example.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <span>

#include "base/little_endian.h"
#include "dsvalidate/error.h"

namespace dsvalidate::tfrecord {
namespace {

enum WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

constexpr std::size_t kFloatBytes = 4;
constexpr int kKeyField = 1;
constexpr int kValueField = 2;

constexpr char tag(int field, WireType type) { return static_cast<char>(field << 3 | type); }

/// The tag before each element of a list that is not packed.
constexpr char element_tag(ListKind kind) {
  if (kind == ListKind::bytes) return tag(1, kDelimited);
  return tag(1, kind == ListKind::floats ? kFixed32 : kVarint);
}

// The take functions remove what they return from the front of `bytes`. Each does less work than a call
// costs, so their hot callers are flattened.

bool take_tag(std::string_view& bytes, char expected) {
  if (!bytes.starts_with(expected)) return false;
  bytes.remove_prefix(1);
  return true;
}

std::optional<std::string_view> take_bytes(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) return std::nullopt;
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

std::optional<std::uint64_t> take_varint(std::string_view& bytes) {
  constexpr std::size_t kLongest = 10;
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < kLongest && i < bytes.size(); ++i) {
    const auto byte = static_cast<unsigned char>(bytes[i]);
    number |= std::uint64_t{byte & 0x7fU} << (7 * i);
    if (byte < 0x80) {
      bytes.remove_prefix(i + 1);
      return number;
    }
  }
  return std::nullopt;
}

/// Tags and lengths lose their high bits.
std::optional<std::uint32_t> take_varint32(std::string_view& bytes) {
  const auto number = take_varint(bytes);
  return number ? std::optional(static_cast<std::uint32_t>(*number)) : std::nullopt;
}

std::optional<std::string_view> take_string(std::string_view& bytes) {
  const auto length = take_varint32(bytes);
  return length ? take_bytes(bytes, *length) : std::nullopt;
}

/// Unlike a string, a message that claims more bytes than are left gets those that are.
std::optional<std::string_view> take_message(std::string_view& bytes) {
  const auto length = take_varint32(bytes);
  return length ? take_bytes(bytes, std::min<std::size_t>(*length, bytes.size())) : std::nullopt;
}

/// What was taken from `before` to leave `after`.
std::string_view taken_from(std::string_view before, std::string_view after) {
  return before.substr(0, before.size() - after.size());
}

std::optional<std::string_view> take_element(std::string_view& bytes, ListKind kind, bool packed) {
  if (!packed && !take_tag(bytes, element_tag(kind))) return std::nullopt;
  if (kind == ListKind::bytes) return take_string(bytes);
  if (kind == ListKind::floats) return take_bytes(bytes, kFloatBytes);
  const std::string_view before = bytes;
  return take_varint(bytes) ? std::optional(taken_from(before, bytes)) : std::nullopt;
}

bool skip_unknown_field(std::string_view& bytes) {
  const auto field_tag = take_varint32(bytes);
  if (!field_tag) return false;
  switch (*field_tag & 7) {
    case kVarint:
      return take_varint(bytes).has_value();
    case kFixed64:
      return take_bytes(bytes, 8).has_value();
    case kFixed32:
      return take_bytes(bytes, 4).has_value();
    case kDelimited: {
      const auto length = take_varint32(bytes);
      // TensorFlow takes a length of 2 GiB or more as negative, and skips nothing.
      if (length && *length <= std::numeric_limits<std::int32_t>::max()) {
        bytes.remove_prefix(std::min<std::size_t>(*length, bytes.size()));
      }
      return length.has_value();
    }
    default:
      return false;
  }
}

/// An entry has exactly two fields, in either order.
bool parse_entry(std::string_view bytes, Feature& feature) {
  for (int i = 0; i < 2; ++i) {
    const auto field_tag = take_varint32(bytes);
    const bool is_key = field_tag == tag(kKeyField, kDelimited);
    if (!is_key && field_tag != tag(kValueField, kDelimited)) return false;
    const auto content = take_string(bytes);
    if (!content) return false;
    (is_key ? feature.key : feature.value) = *content;
  }
  return bytes.empty();
}

bool parse_entries(std::string_view bytes, std::vector<Feature>& features) {
  while (!bytes.empty() && features.size() <= kMostItems) {
    const std::string_view before = bytes;
    const auto content = take_tag(bytes, tag(1, kDelimited)) ? take_message(bytes) : std::nullopt;
    Feature feature{.entry = taken_from(before, bytes)};
    if (!content || !parse_entry(*content, feature)) return false;
    features.push_back(feature);
  }
  return true;
}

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

[[gnu::flatten]] bool parse_example(std::string_view payload, Example& example) {
  example.features.clear();
  example.groups.clear();
  while (!payload.empty()) {
    const std::string_view before = payload;
    if (!take_tag(payload, tag(1, kDelimited))) {
      if (!skip_unknown_field(payload)) return false;
      continue;
    }
    const auto entries = take_message(payload);
    if (!entries || !parse_entries(*entries, example.features)) return false;
    if (!entries->empty()) example.groups.push_back({taken_from(before, payload), *entries});
    if (example.features.size() > kMostItems) {
      throw Error(fmt::format("it has more features than the limit of {}", kMostItems));
    }
  }
  return true;
}

[[gnu::flatten]] List::List(std::string_view feature_value) {
  if (feature_value.empty() || (open(feature_value) && count_elements())) return;
  kind_ = ListKind::malformed;
  size_ = 0;
}

// Only a feature's first list is read, and only that list's first packed run.
bool List::open(std::string_view feature_value) {
  for (const ListKind kind : {ListKind::bytes, ListKind::floats, ListKind::int64s}) {
    if (feature_value.front() == tag(static_cast<int>(kind), kDelimited)) kind_ = kind;
  }
  feature_value.remove_prefix(1);
  auto content = take_message(feature_value);
  if (kind_ == ListKind::none || !content) return false;
  rest_ = *content;
  if (rest_.empty()) return true;
  packed_ = kind_ != ListKind::bytes && take_tag(rest_, tag(1, kDelimited));
  if (!packed_) return true;
  if (kind_ == ListKind::floats) {
    const auto length = take_varint32(rest_);
    content = length ? take_bytes(rest_, *length - *length % kFloatBytes) : std::nullopt;
  } else {
    content = take_message(rest_);
  }
  rest_ = content.value_or("");
  return content.has_value();
}

bool List::count_elements() {
  if (packed_ && kind_ == ListKind::floats) {
    size_ = rest_.size() / kFloatBytes;
    return true;
  }
  for (std::string_view bytes = rest_; !bytes.empty(); ++size_) {
    if (!take_element(bytes, kind_, packed_)) return false;
  }
  return true;
}

[[gnu::flatten]] std::string_view List::pop_front() {
  --size_;
  return *take_element(rest_, kind_, packed_);
}

float float_of(std::string_view element) { return load_little_endian<float>(&element.front()); }

std::int64_t int64_of(std::string_view element) { return static_cast<std::int64_t>(*take_varint(element)); }

void append_varint(std::string& bytes, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

void append_field(std::string& bytes, int number, std::string_view content) {
  bytes += tag(number, kDelimited);
  append_varint(bytes, content.size());
  bytes += content;
}

void EntryWriter::add(std::string_view element) {
  if (!packed_) elements_ += element_tag(kind_);
  if (kind_ == ListKind::bytes) append_varint(elements_, element.size());
  elements_ += element;
}

std::string EntryWriter::entry(std::string_view key) const {
  std::string run;
  if (packed_ && !elements_.empty()) append_field(run, 1, elements_);
  std::string value;
  append_field(value, static_cast<int>(kind_), packed_ ? run : elements_);
  std::string content;
  append_field(content, kKeyField, key);
  append_field(content, kValueField, value);
  std::string result;
  append_field(result, 1, content);
  return result;
}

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
