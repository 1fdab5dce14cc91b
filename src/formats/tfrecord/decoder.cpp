#include "formats/tfrecord/decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats/tfrecord/crc32c.h"
#include "formats/tfrecord/fields.h"
#include "formats/tfrecord/framing.h"
#include "formats/tfrecord/structure.h"

namespace dsvalidate::tfrecord {
namespace {

std::string_view single(const Fields& fields, Field field) {
  List list = fields.list(field);
  return list.empty() ? std::string_view() : list.pop_front();
}

/// Copies a record's labels into its sample. A list of the wrong length gives nothing, since any pairing of
/// its values with the objects would be a guess.
class LabelReader {
 public:
  LabelReader(const Fields& fields, std::string_view record, Sample& sample)
      : fields_(fields), record_(record), sample_(sample) {}

  void read() {
    const std::string_view name = single(fields_, Field::filename);
    sample_.image = name.empty() ? single(fields_, Field::source_id) : name;
    const std::string_view format = single(fields_, Field::format);
    sample_.raw_pixels = format == "raw" || format == "RAW";
    sample_.ids_from_zero = fields_.layout() == KeyLayout::tfds;
    if (List list = fields_.list(Field::width); !list.empty()) sample_.width = pop_value(list);
    if (List list = fields_.list(Field::height); !list.empty()) sample_.height = pop_value(list);

    if (std::max(fields_.object_count(), fields_.size(Field::point_x)) > kMostItems) {
      throw Error(fmt::format("it has more objects or keypoints than the limit of {}", kMostItems));
    }
    sample_.objects.resize(fields_.object_count());
    if (fields_.boxes_are_whole()) read_boxes();
    read_attributes();
    read_masks();
    read_keypoints();
  }

 private:
  Value pop_value(List& list) const {
    const std::string_view element = list.pop_front();
    const bool is_float = list.kind() == ListKind::floats;
    return {.number = is_float ? double{float_of(element)} : static_cast<double>(int64_of(element)),
            .offset = sample_.source.offset + static_cast<std::uint64_t>(element.data() - record_.data()),
            .length = static_cast<std::uint32_t>(element.size()),
            .state = Value::State::present};
  }

  /// Calls `take` with each object and the field's list, if that has one value for each.
  template <typename Take>
  void for_each_object(Field field, Take take) {
    List list = fields_.list(field);
    if (list.size() != sample_.objects.size()) return;
    for (Object& object : sample_.objects) take(object, list);
  }

  void read_boxes() {
    List flat = fields_.list(Field::boxes);
    for (Object& object : sample_.objects) {
      Box& box = object.box.emplace();
      if (flat.empty()) continue;
      // The order is its own inverse.
      for (const std::size_t slot : kTfdsPlaces) box[slot] = pop_value(flat);
    }
    for (std::size_t slot = 0; slot < kCorners.size(); ++slot) {
      for_each_object(kCorners[slot], [&](Object& to, List& from) { (*to.box)[slot] = pop_value(from); });
    }
  }

  void read_attributes() {
    for_each_object(Field::class_text, [](Object& to, List& from) { to.label.emplace(from.pop_front()); });
    for_each_object(Field::class_id,
                    [](Object& to, List& from) { to.class_id = int64_of(from.pop_front()); });
    for_each_object(Field::crowd, [](Object& to, List& from) { to.crowd = int64_of(from.pop_front()) != 0; });
    for_each_object(Field::weight, [&](Object& to, List& from) { to.weight = pop_value(from); });
  }

  void read_masks() {
    const List masks = fields_.list(Field::mask);
    if (masks.empty()) return;
    if (masks.kind() == ListKind::bytes) {
      for_each_object(Field::mask,
                      [](Object& to, List& from) { to.mask.usable = !from.pop_front().empty(); });
      return;
    }
    for (Object& object : sample_.objects) object.mask.usable = masks.size() % sample_.objects.size() == 0;
  }

  void read_keypoints() {
    const std::size_t each = points_per_object(fields_);
    if (each == 0) return;
    List xs = fields_.list(Field::point_x);
    List ys = fields_.list(Field::point_y);
    List flags = fields_.list(Field::point_visibility);
    const bool flagged = flags.size() == xs.size();
    for (Object& object : sample_.objects) {
      object.keypoints.resize(each);
      for (Keypoint& point : object.keypoints) {
        point = {pop_value(xs), pop_value(ys), flagged ? pop_value(flags) : Value()};
      }
    }
    for_each_object(Field::point_total, [&](Object& to, List& from) { to.keypoint_total = pop_value(from); });
  }

  const Fields& fields_;
  std::string_view record_;
  Sample& sample_;
};

/// The CRC of `payload`. That of the image within it falls out of the same pass.
std::uint32_t payload_crc(std::string_view payload, std::string_view image, std::uint32_t& image_crc) {
  if (image.empty()) return crc32c(payload);
  const auto start = static_cast<std::size_t>(image.data() - payload.data());
  const std::uint32_t before = crc32c(payload.substr(0, start));
  const std::uint32_t after = crc32c(image, before);
  image_crc = crc32c_between(before, after, image.size());
  return crc32c(payload.substr(start + image.size()), after);
}

Sample& as_damage(Sample& sample, std::string_view fault) {
  sample.kind = Sample::Kind::damage;
  sample.problems.push_back(
      {.rule = "record-corrupt",
       .message =
           fmt::format("the record's {} bytes {}", sample.source.length - kHeaderBytes - kFooterBytes, fault),
       .offset = sample.source.offset});
  return sample;
}

}  // namespace

Sample& Decoder::decode(std::string_view record, std::uint64_t offset) {
  std::vector<Object> objects = std::move(sample_.objects);
  objects.clear();
  sample_ = {.source = {offset, record.size()}, .objects = std::move(objects)};

  // The walk comes before the CRC, which needs to know where the image lies.
  const std::string_view payload = payload_of(record);
  const bool parsed = parse_example(payload, example_);
  const Fields fields(example_);
  const std::string_view image = single(fields, Field::image);
  std::uint32_t image_crc = 0;
  if (!footer_matches(record, payload_crc(payload, image, image_crc))) {
    return as_damage(sample_, "do not match their checksum");
  }
  if (!parsed) return as_damage(sample_, "match their checksum, but are not a tf.Example");

  sample_.embedded_image = image;
  if (!image.empty()) sample_.embedded_crc = image_crc;
  LabelReader(fields, record, sample_).read();
  check_structure(fields, sample_);
  return sample_;
}

}  // namespace dsvalidate::tfrecord
