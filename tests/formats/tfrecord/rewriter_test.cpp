#include <doctest/doctest.h>

#include <limits>

#include "example.pb.h"
#include "formats/tfrecord/fixtures.h"
#include "support/box_edits.h"

namespace dsvalidate::test {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

template <typename Edits = EditsBySample>
std::string fixed(const std::string& bytes, const Edits& edits) {
  const TempFolder folder;
  const Dataset dataset = tfrecord_format().from_file(local_file_system(), folder.write("a.record", bytes));
  return rewrite(tfrecord_format(), dataset, edits).at(0).value();
}

std::string fixed(const ExampleBuilder& example, const std::vector<Edit>& edits) {
  return fixed(example.record(), {{0, edits}});
}

const Editor drop_damage = [](const Sample& sample, std::size_t) {
  return sample.kind == Sample::Kind::damage ? std::vector<Edit>{DropSample{}} : std::vector<Edit>{};
};

const Editor swap_first_box = [](const Sample& sample, std::size_t) -> std::vector<Edit> {
  if (sample.record != 0 || sample.objects.empty()) return {};
  return swap_x(sample, 0);
};

ExampleBuilder swapped() {
  return two_boxes()
      .floats("image/object/bbox/xmin", {0.5F, 0.5F})
      .floats("image/object/bbox/xmax", {0.125F, 0.625F});
}

TEST_CASE("an edit changes its values, and damage beside it is copied as it is") {
  const std::string rest = with_bit_flipped(two_boxes().record(), 40) + two_boxes().record() + "cut";
  CHECK(fixed(swapped().record() + rest, swap_first_box) == two_boxes().record() + rest);
  CHECK(fixed(swapped().record() + rest, drop_damage) == swapped().record() + two_boxes().record());
}

TEST_CASE("a TFDS box is edited and dropped in its own order") {
  const auto tfds = [](const std::vector<float>& boxes, const std::vector<std::int64_t>& labels) {
    return ExampleBuilder()
        .bytes("image", {"x"})
        .floats("objects/bbox", boxes)
        .ints("objects/label", labels)
        .record();
  };
  const std::string file = tfds({1, 4, 3, 2, 5, 6, 7, 8}, {0, 1});
  CHECK(fixed(file, swap_first_box) == tfds({1, 2, 3, 4, 5, 6, 7, 8}, {0, 1}));
  CHECK(fixed(file, {{1, {DropObject{0}}}}) == tfds({5, 6, 7, 8}, {1}));
}

TEST_CASE("a dropped object leaves every per-object list, which keeps its packing") {
  const auto example = [](const std::vector<RecordBox>& boxes, const std::vector<std::int64_t>& pairs) {
    return ExampleBuilder()
        .floats("gps", {1, 2})
        .ints("image/object/pairs", pairs)
        .floats("image/object/area", {})
        .unpacked()
        .boxes(boxes);
  };
  const ExampleBuilder before = example({{.id = 1}, {.xmin = 0, .text = "dog", .id = 2}}, {-1, 2, 300, -4});
  CHECK(fixed(before, {DropObject{0}, SetClassId{1, 500}}) ==
        example({{.xmin = 0, .text = "dog", .id = 500}}, {300, -4}).record());
  CHECK(fixed(before, {DropObject{0}, DropObject{1}}) == example({}, {}).record());
}

TEST_CASE("sizes and class ids are replaced, or added where the record has none") {
  const SetSize size{Value::computed(20'000), Value::computed(480)};
  CHECK(fixed(two_boxes(), {size}) == two_boxes().ints("image/width", {20'000}).record());
  CHECK(fixed(two_boxes().floats("image/width", {1}), {size}) ==
        two_boxes().ints("image/width", {20'000}).record());

  const ExampleBuilder bare = two_boxes().without("image/width").without("image/object/class/label");
  const Sample sample = load_records(fixed(bare, {size, DropObject{0}, SetClassId{1, 9}})).samples.at(0);
  CHECK(sample.problems.empty());
  CHECK(sample.width.number == 20'000);
  CHECK(sample.objects.at(0).class_id == 9);
}

TEST_CASE("a cleared point becomes NaN and invisible, and is no longer counted") {
  const auto example = [](float x, float y, std::int64_t flag, std::int64_t total, float first_x) {
    return two_boxes()
        .floats("image/object/keypoint/x", {first_x, 2, 3, x})
        .floats("image/object/keypoint/y", {1, 2, 3, y})
        .ints("image/object/keypoint/visibility", {2, 2, 1, flag})
        .ints("image/object/keypoint/num", {2, total});
  };
  CHECK(fixed(example(4, 5, 2, 2, 1),
              {ClearPoint{1, 1}, SetPoint{0, 0, Value::computed(0.5), Value::computed(1)}}) ==
        example(kNan, kNan, 0, 1, 0.5F).record());
}

TEST_CASE("unknown fields and overridden entries survive") {
  const std::string start = two_boxes().payload() + proto_field(7, "unknown");
  const auto ids = [](std::int64_t id) {
    return ExampleBuilder().ints("image/object/class/label", {5, id}).payload();
  };
  CHECK(fixed(record_of(start + ids(6) + "\x10\x01"), {{0, {SetClassId{1, 1000}}}}) ==
        record_of(start + ids(1000) + "\x10\x01"));
}

TEST_CASE("protobuf sees only the drop in a record that TensorFlow wrote") {
  const std::string file = read_bytes(source_path("tests/data/records/masks_extra_swapped.record"));
  const auto second_example = [](const std::string& bytes) {
    const Span span = load_records(bytes).samples.at(1).source;
    oracle::Example example;
    REQUIRE(example.ParseFromString(bytes.substr(span.offset + 12, span.length - 16)));
    return example;
  };
  oracle::Example expected = second_example(file);
  const oracle::Example actual = second_example(fixed(file, {{1, {DropObject{1}}}}));
  CHECK(actual.features().feature_size() == expected.features().feature_size());
  const auto drop = [](auto* list) { list->mutable_value()->erase(list->value().begin() + 1); };
  for (auto& [key, feature] : *expected.mutable_features()->mutable_feature()) {
    if (key.starts_with("image/object/")) {
      if (feature.has_bytes_list()) drop(feature.mutable_bytes_list());
      if (feature.has_float_list()) drop(feature.mutable_float_list());
      if (feature.has_int64_list()) drop(feature.mutable_int64_list());
    }
    CHECK(actual.features().feature().at(key).SerializeAsString() == feature.SerializeAsString());
  }
}

TEST_CASE("a compressed file is written back in its own compression") {
  const std::string rest = two_boxes().bytes("big", {noise(300'000)}).record();
  for (const auto compressed : {gzip_of, zlib_of}) {
    const std::string input = compressed(swapped().record()) + compressed(rest);
    const std::string output = fixed(input, swap_first_box);
    CHECK(output.substr(0, 2) == input.substr(0, 2));
    CHECK(inflated(output).whole);
    CHECK((inflated(output).bytes == two_boxes().record() + rest));
  }
}

TEST_CASE("a damaged stream stays damaged until its damage is dropped") {
  const std::string last = two_boxes().bytes("big", {noise(3000)}).record();
  const std::string whole = gzip_of(swapped().record() + last);
  const std::pair<std::string, std::string> cases[] = {{whole.substr(0, whole.size() - 1000), ""},
                                                       {whole.substr(0, whole.size() - 2), last},
                                                       {with_bit_flipped(whole, whole.size() - 6), last}};
  for (const auto& [input, readable] : cases) {
    const std::string kept = fixed(input, swap_first_box);
    CHECK(rules_of(load_records(kept).samples) == rules_of(load_records(input).samples));
    CHECK(inflated(kept).bytes.size() == inflated(input).bytes.size());
    const Inflated dropped = inflated(fixed(input, drop_damage));
    CHECK(dropped.whole);
    CHECK(dropped.bytes == swapped().record() + readable);
  }
}

TEST_CASE("no fix gives up the bytes behind a stream that cannot be decoded") {
  const std::string input = gzip_of(swapped().record()) + with_bit_flipped(gzip_of(two_boxes().record()), 0);
  CHECK(load_records(input).samples.back().kind == Sample::Kind::notice);
  CHECK_THROWS_WITH_AS(fixed(input, swap_first_box), doctest::Contains("would lose all that follows"), Error);
}

TEST_CASE("a record that changed after it was read gets no new checksum") {
  const TempFolder folder;
  const std::string path = folder.write("a.record", swapped().record());
  const Editor meddle = [&](const Sample& sample, std::size_t index) {
    folder.write("a.record", with_bit_flipped(swapped().record(), 60));
    return swap_first_box(sample, index);
  };
  CHECK_THROWS_WITH_AS(
      rewrite(tfrecord_format(), tfrecord_format().from_file(local_file_system(), path), meddle),
      doctest::Contains("has changed"), Error);
}

TEST_CASE("in a folder, a file goes with its only record") {
  const TempFolder folder;
  for (const char* name : {"a.tfrecord", "b.tfrecord", "c.tfrecord"})
    folder.write(name, two_boxes().record());
  const Rewritten files = rewrite(tfrecord_format(), search(tfrecord_format(), folder.path()).datasets.at(0),
                                  EditsBySample{{0, {SetClassId{0, 3}}}, {2, {DropSample{}}}});
  CHECK(files ==
        Rewritten{{0, two_boxes().ints("image/object/class/label", {3, 2}).record()}, {2, std::nullopt}});
}

}  // namespace
}  // namespace dsvalidate::test
