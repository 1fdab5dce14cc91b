#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/text.h"
#include "formats/tfrecord/example.h"
#include "formats/tfrecord/framing.h"
#include "model/sample.h"

namespace dsvalidate::tfrecord {

namespace {

/// Gives the sample a problem of this rule, or adds to the message of the one that it has. So the first
/// variant stands, and callers go from the gravest case to the mildest.
void report(Sample& sample, RuleId rule, std::string_view variant, const std::string& message) {
  const auto known = std::ranges::find(sample.problems, rule, &Problem::rule);
  if (known == sample.problems.end()) {
    sample.problems.push_back({.rule = rule, .message = message, .variant = variant});
  } else {
    known->message += "; " + message;
  }
}

void report_length(const Fields& fields, Field field, std::string_view variant, Sample& sample) {
  report(sample, "list-length-mismatch", variant,
         fmt::format("{} has {} for {}", fields.key(field), counted(fields.size(field), "value"),
                     counted(fields.object_count(), "box", "boxes")));
}

void check_types(const Fields& fields, Sample& sample) {
  for (std::size_t i = 0; i < kFieldCount; ++i) {
    const auto field = static_cast<Field>(i);
    if (fields.mistyped(field)) report(sample, "field-type", {}, fields.type_fault(field));
  }
}

std::span<const Field> coordinate_fields(const Fields& fields) {
  static constexpr std::array kFlat = {Field::boxes};
  if (fields.layout() == KeyLayout::tfds) return kFlat;
  return kCorners;
}

/// For a record that has labels or keypoints, and not one coordinate.
void report_no_boxes(const Fields& fields, Sample& sample) {
  const auto lists = coordinate_fields(fields);
  const std::string others = fields.object_count() > 0 ? counted(fields.object_count(), "label")
                                                       : counted(fields.size(Field::point_x), "keypoint");
  const std::string_view keys = lists.size() == 1 ? fields.key(Field::boxes) : "image/object/bbox/*";
  if (std::ranges::any_of(lists, [&](Field field) { return fields.present(field); })) {
    report(sample, "list-length-mismatch", "labels-long",
           fmt::format("the record has {}, but {} is empty", others, keys));
  } else {
    report(sample, "field-missing", "boxes", fmt::format("the record has {}, but no {}", others, keys));
  }
}

/// Returns whether the record has a number of boxes that other lists can be held against.
bool check_coordinates(const Fields& fields, Sample& sample) {
  const auto lists = coordinate_fields(fields);
  if (std::ranges::any_of(lists, [&](Field field) { return fields.mistyped(field); })) return false;
  if (std::ranges::all_of(lists, [&](Field field) { return fields.size(field) == 0; })) {
    if (fields.object_count() == 0 && fields.size(Field::point_x) == 0) return true;
    report_no_boxes(fields, sample);
    return false;
  }
  if (fields.boxes_are_whole()) return true;
  for (const Field field : lists) {
    if (field == Field::boxes) {
      report(sample, "list-length-mismatch", "coordinates",
             fmt::format("{} has {}, which is not four for each box", fields.key(field),
                         counted(fields.size(field), "value")));
    } else if (!fields.present(field)) {
      report(sample, "field-missing", "coordinate",
             fmt::format("{} is absent from a record with {}", fields.key(field),
                         counted(fields.object_count(), "box", "boxes")));
    } else if (fields.size(field) != fields.object_count()) {
      report_length(fields, field, "coordinates", sample);
    }
  }
  return false;
}

void check_labels(const Fields& fields, Sample& sample) {
  const std::size_t count = fields.object_count();
  bool labelled = false;
  // The text goes first, since the trainer prefers it.
  for (const Field field : {Field::class_text, Field::class_id}) {
    const std::size_t size = fields.size(field);
    labelled = labelled || size > 0 || fields.mistyped(field);
    if (size > 0 && size != count) {
      report_length(fields, field, size < count ? "labels-short" : "labels-long", sample);
    }
  }
  // A TFDS dataset may call its classes anything: KITTI's are in objects/type.
  if (labelled || count == 0 || fields.layout() == KeyLayout::tfds) return;
  report(sample, "field-missing", "labels",
         fmt::format("the record has {}, but no value in {} or {}", counted(count, "box", "boxes"),
                     fields.key(Field::class_id), fields.key(Field::class_text)));
}

void check_optional_lists(const Fields& fields, Sample& sample) {
  const std::size_t count = fields.object_count();
  const auto check = [&](Field field, std::string_view variant) {
    if (fields.size(field) != 0 && fields.size(field) != count) report_length(fields, field, variant, sample);
  };
  for (const Field field : {Field::difficult, Field::crowd, Field::area, Field::group_of}) {
    check(field, "flags");
  }
  check(Field::weight, "weights");
  const List mask = fields.list(Field::mask);
  const bool pixels_of_each = mask.kind() == ListKind::floats && count > 0 && mask.size() % count == 0;
  if (!pixels_of_each) check(Field::mask, "other");
}

/// How many keypoints each object has. 0 if there are none, or if they cannot be shared out.
std::size_t points_per_object(const Fields& fields) {
  const std::size_t count = fields.object_count();
  const std::size_t xs = fields.size(Field::point_x);
  return count > 0 && xs % count == 0 && xs == fields.size(Field::point_y) ? xs / count : 0;
}

void check_keypoints(const Fields& fields, Sample& sample) {
  if (fields.mistyped(Field::point_x) || fields.mistyped(Field::point_y)) return;
  const std::size_t xs = fields.size(Field::point_x);
  const auto report_unequal = [&](Field other) {
    report(sample, "keypoint-count", {},
           fmt::format("{} has {}, but {} has {}", fields.key(Field::point_x), counted(xs, "value"),
                       fields.key(other), fields.size(other)));
  };
  if (fields.size(Field::point_y) != xs) {
    report_unequal(Field::point_y);
  } else if (xs > 0 && points_per_object(fields) == 0) {
    report(sample, "keypoint-count", {},
           fmt::format("{} cannot be shared equally among {}", counted(xs, "keypoint"),
                       counted(fields.object_count(), "object")));
  }
  const std::size_t flags = fields.size(Field::point_visibility);
  if (flags != 0 && flags != xs) report_unequal(Field::point_visibility);
}

/// Why an object's share of this list cannot be told. Empty if it can.
std::string obstacle_in(const Feature& feature, std::size_t count) {
  const List list(feature.value);
  if (list.kind() == ListKind::malformed) return fmt::format("{} cannot be parsed", in_quotes(feature.key));
  // DensePose gives each object its own number of points, so an even total is an accident.
  if (count > 1 && !list.empty() && feature.key == "image/object/densepose/x") {
    return "its DensePose lists have a different length for each object";
  }
  if (list.size() % count == 0) return {};
  return fmt::format("{} has {} for {}", in_quotes(feature.key), counted(list.size(), "value"),
                     counted(count, "object"));
}

std::string drop_blocker(const Fields& fields) {
  const std::size_t count = fields.object_count();
  if (count == 0) return {};
  if (!fields.boxes_are_whole()) return "its coordinate lists do not give every object a box";
  for (const Feature& feature : fields.example().features) {
    if (!fields.is_object_key(feature.key)) continue;
    std::string obstacle = obstacle_in(feature, count);
    if (!obstacle.empty()) return obstacle;
  }
  return {};
}

/// Adds what is wrong with a record's keys, types and list lengths, at most once a rule. Also sets the
/// sample's drop_blocker, and remarks on a record that has no detection keys.
void check_structure(const Fields& fields, Sample& sample) {
  check_types(fields, sample);
  if (check_coordinates(fields, sample)) {
    check_labels(fields, sample);
    check_optional_lists(fields, sample);
    check_keypoints(fields, sample);
  }
  sample.drop_blocker = drop_blocker(fields);
  const auto has_key = [&](Field field) { return fields.feature(field) != nullptr; };
  if (fields.object_count() == 0 && std::ranges::none_of(coordinate_fields(fields), has_key)) {
    sample.remarks.emplace_back(
        "A record has neither image/object/bbox/* nor objects/bbox, so no box was checked in it: it is a "
        "background image, or not in a detection layout.");
  }
}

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
      for_each_object(Field::mask, [](Object& to, List& from) {
        to.mask = {.usable = !from.pop_front().empty(), .png = true};
      });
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
