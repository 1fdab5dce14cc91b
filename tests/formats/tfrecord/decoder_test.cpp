#include <doctest/doctest.h>

#include <cmath>

#include "formats/tfrecord/fixtures.h"

namespace dsvalidate::test {
namespace {

Sample sample_of(const std::string& payload) { return load_records(record_of(payload)).samples.back(); }

Loaded golden(const std::string& name) {
  return load_file(tfrecord_format(), source_path("tests/data/records/" + name));
}

/// Each problem as "rule" or "rule/variant".
Rules variants_of(const std::vector<Sample>& samples) {
  Rules result;
  for (const Sample& sample : samples) {
    for (const Problem& problem : sample.problems) {
      result.emplace_back(problem.rule);
      if (!problem.variant.empty()) result.back().append("/").append(problem.variant);
    }
  }
  return result;
}

Rules variants_of(const ExampleBuilder& example) { return variants_of({sample_of(example.payload())}); }

Rect corners(const Object& object) { return corners_of(object.box.value(), Convention::corners); }

TEST_CASE("a record gives its image, size, boxes and labels") {
  const ExampleBuilder example = two_boxes()
                                     .floats("image/object/weight", {1, 0.5F})
                                     .ints("image/object/is_crowd", {0, 1})
                                     .bytes("image/object/mask", {"png", ""});
  const Loaded loaded = load_records(example.record());
  const Sample& sample = loaded.samples.at(0);
  CHECK(sample.problems.empty());
  CHECK(sample.remarks.empty());
  CHECK(sample.drop_blocker.empty());
  CHECK(sample.image == "a.jpg");
  CHECK(sample.embedded_image == "image bytes");
  CHECK(sample.embedded_crc == reference_crc32c("image bytes"));
  CHECK(Size{sample.width.number, sample.height.number} == Size{640, 480});
  REQUIRE(sample.objects.size() == 2);
  const Object& dog = sample.objects[1];
  CHECK(corners(dog) == Rect{0.5, 0.375, 0.625, 1});
  CHECK(dog.label == "dog");
  CHECK(dog.class_id == 2);
  CHECK(dog.weight.number == 0.5);
  CHECK((dog.crowd && !sample.objects[0].crowd));
  CHECK((!dog.mask.usable && sample.objects[0].mask.usable));
  CHECK(sample_of(two_boxes().bytes("image/format", {"RAW"}).payload()).raw_pixels);
}

TEST_CASE("TensorFlow's own files give the same boxes in either layout and any compression") {
  const Loaded clean = golden("clean.record");
  REQUIRE(clean.samples.size() == 6);
  for (const std::string name : {"clean_gzip.record.gz", "clean_zlib.record.zlib", "tfds_style.record"}) {
    const Loaded other = golden(name);
    const bool tfds = name.starts_with("tfds");
    CHECK(rules_of(other.samples) == Rules{tfds ? "record-layout" : "record-compressed"});
    REQUIRE(other.samples.size() == (tfds ? 4 : 7));
    for (std::size_t i = 1; i < other.samples.size(); ++i) {
      const Object& expected = clean.samples[i - 1].objects.at(2);
      CHECK(corners(other.samples[i].objects.at(2)) == corners(expected));
      CHECK(other.samples[i].objects[2].class_id == *expected.class_id - (tfds ? 1 : 0));
      CHECK(other.samples[i].ids_from_zero == tfds);
      CHECK(other.samples[i].embedded_crc == reference_crc32c(other.samples[i].embedded_image));
    }
  }
}

TEST_CASE("each planted defect of structure is one finding") {
  const std::pair<std::string, Rules> cases[] = {
      {"length_xmax_short", {"list-length-mismatch/coordinates"}},
      {"length_labels_short", {"list-length-mismatch/labels-short"}},
      {"length_text_short", {"list-length-mismatch/labels-short"}},
      {"length_labels_long", {"list-length-mismatch/labels-long"}},
      {"length_difficult_short", {"list-length-mismatch/flags"}},
      {"length_weight_short", {"list-length-mismatch/weights"}},
      {"missing_ymin", {"field-missing/coordinate"}},
      {"missing_all_bbox", {"field-missing/boxes"}},
      {"missing_labels", {"field-missing/labels"}},
      {"type_bbox_int64", {"field-type"}},
      {"type_label_float", {"field-type"}},
      {"type_height_float", {"field-type"}},
      {"type_source_id_int64", {"field-type"}},
      {"not_an_example", {"record-corrupt"}},
      {"damaged_payload", {"record-corrupt"}},
      {"damaged_length", {"record-corrupt"}},
      {"damaged_tail", {"record-truncated"}},
      {"missing_label_ids", {}},
      {"missing_size", {}},
      {"missing_image", {}},
      {"no_boxes", {}},
      {"keypoints_nan", {}},
      {"masks_extra_swapped", {}}};
  for (const auto& [name, expected] : cases) {
    INFO(name);
    CHECK(variants_of(golden(name + ".record").samples) == expected);
  }
}

TEST_CASE("keypoints are shared out object by object") {
  const Loaded loaded = golden("keypoints_nan.record");
  const Keypoint& point = loaded.samples.at(2).objects.at(1).keypoints.at(1);
  CHECK(std::isnan(point.x.number));
  CHECK(point.visibility.number == 2);
  CHECK(!loaded.samples.at(3).objects.at(1).keypoints.at(1).visibility.present());

  ExampleBuilder example = two_boxes().floats("image/object/keypoint/x", {0, 0, 0});
  CHECK(variants_of(example) == Rules{"keypoint-count"});
  CHECK(variants_of(example.floats("image/object/keypoint/y", {0, 0, 0})) == Rules{"keypoint-count"});
  example.floats("image/object/keypoint/x", {0, 0}).floats("image/object/keypoint/y", {0, 0});
  CHECK(variants_of(example).empty());
  CHECK(variants_of(example.ints("image/object/keypoint/visibility", {2})) == Rules{"keypoint-count"});
}

TEST_CASE("types are judged as TensorFlow's parser judges them") {
  CHECK(variants_of(two_boxes().floats("image/object/difficult", {})) == Rules{"field-type"});
  CHECK(variants_of(two_boxes().ints("image/width", {})) == Rules{"field-type"});
  CHECK(variants_of(two_boxes().ints("image/width", {1, 2}).ints("image/format", {1})) ==
        Rules{"field-type"});
  CHECK(variants_of(two_boxes().raw("image/object/area", proto_field(4, ""))) == Rules{"field-type"});
  CHECK(variants_of(two_boxes().raw("image/width", "").raw("image/object/area", "")).empty());
  CHECK(variants_of(two_boxes().raw("never/read", "\xff")).empty());
}

TEST_CASE("the last entry of a key counts, but one with no kind displaces nothing") {
  const std::string later = ExampleBuilder()
                                .unpacked()
                                .ints("image/object/class/label", {-7, 300})
                                .raw("image/object/class/text", "")
                                .raw("image/width", "")
                                .payload();
  const Sample sample = sample_of(two_boxes().payload() + proto_field(9, "unknown") + later);
  CHECK(sample.problems.empty());
  CHECK(sample.objects.at(0).class_id == -7);
  CHECK(sample.objects.at(1).class_id == 300);
  CHECK(sample.objects[0].label == "cat");
  CHECK(sample.width.number == 640);
}

TEST_CASE("a map entry is a key and a value, in either order, and nothing else") {
  const std::string key = proto_field(1, "image/filename");
  const std::string value = proto_field(2, proto_field(1, proto_field(1, "b.jpg")));
  const auto with_entry = [](const std::string& entry) {
    return sample_of(proto_field(1, proto_field(1, entry)));
  };
  CHECK(with_entry(value + key).image == "b.jpg");
  CHECK(with_entry(key).kind == Sample::Kind::damage);
  CHECK(with_entry(key + value + proto_field(3, "")).kind == Sample::Kind::damage);
}

TEST_CASE("a list that cannot be shared out blocks drops, and one of the wrong length gives no values") {
  const Sample unknown = sample_of(two_boxes().ints("image/object/custom", {1, 2, 3}).payload());
  CHECK(unknown.problems.empty());
  CHECK(unknown.drop_blocker.find("image/object/custom") != std::string::npos);
  CHECK(sample_of(two_boxes().ints("custom", {1, 2, 3}).payload()).drop_blocker.empty());
  CHECK(!sample_of(two_boxes().ints("image/object/class/label", {2}).payload()).objects.at(0).class_id);
}

TEST_CASE("a record without detection keys says that no box was checked") {
  const ExampleBuilder classification =
      ExampleBuilder().image("a.jpg", "x", 8, 8).ints("image/class/label", {3});
  CHECK(sample_of(classification.payload()).remarks.size() == 1);
  CHECK(sample_of(two_boxes().boxes({}).payload()).remarks.empty());
}

}  // namespace
}  // namespace dsvalidate::test
