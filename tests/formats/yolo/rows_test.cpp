#include <doctest/doctest.h>

#include "formats/format.h"
#include "support/box_edits.h"
#include "support/files.h"
#include "support/formats.h"

namespace dsvalidate::test {
namespace {

/// One label file, under a data.yaml with the given kpt_shape if there is one.
class Labels {
 public:
  explicit Labels(const std::string& text, const std::string& shape = "")
      : path_(folder_.write("labels/a.txt", text)) {
    if (!shape.empty()) folder_.write("data.yaml", "train: images\nval: images\nnc: 3\nkpt_shape: " + shape);
    sample = load_file(yolo_format(), path_).samples.at(0);
  }

  std::string edited(const std::vector<Edit>& edits) const {
    const Dataset dataset = yolo_format().from_file(local_file_system(), path_);
    return rewrite(yolo_format(), dataset, EditsBySample{{0, edits}}).at(0).value();
  }

  Sample sample;

 private:
  TempFolder folder_;
  std::string path_;
};

TEST_CASE("a YOLO row is a class, a centre and a size") {
  const Sample sample = Labels("\n2 0.5 .25 1e-1 0.2\r\n\r\n1.0\t0.1  0.2 nan x ").sample;
  CHECK(sample.problems.empty());
  CHECK(sample.remarks.empty());
  CHECK(sample.image == "a");
  REQUIRE(sample.objects.size() == 2);
  CHECK(sample.objects[0].class_id == 2);
  CHECK(numbers_of(sample.objects[0]) == Numbers{0.5, 0.25, 0.1, 0.2});
  CHECK(sample.objects[1].class_id == 1);
  CHECK(sample.objects[1].line == 4);
  CHECK(sample.objects[1].box->at(3).state == Value::State::unparsable);
  CHECK(Labels("").sample.kind == Sample::Kind::image);
}

TEST_CASE("YOLO rows that trainers cannot read are read, with one finding") {
  for (const char* row : {"0 0,5 0,25 0,1 0,2", "0,0.5,0.25,0.1,0.2", "0, 0.5, 0.25, 0.1, 0.2"}) {
    const Sample sample = Labels(row).sample;
    CHECK(rules_of(sample) == Rules{"text-syntax"});
    CHECK(numbers_of(sample.objects.at(0)) == Numbers{0.5, 0.25, 0.1, 0.2});
  }
}

TEST_CASE("a bad YOLO row is reported on its own object") {
  const std::vector<std::pair<std::string, std::string_view>> cases{
      {"0 0.5 0.5 0.1", "field-missing"},      {"0 0.5 0.5 0.1 0.1 0.9", "file-malformed"},
      {"cat 0.5 0.5 0.1 0.1", "field-type"},   {"0.5 0.5 0.5 0.1 0.1", "field-type"},
      {"some words", "file-malformed"},        {"0 .1 .1 .2 .2 .3 .3 .4", "mask-invalid"},
      {"0 .1 .1 .2 nan .3 .3", "mask-invalid"}};
  for (const auto& [row, rule] : cases) {
    const Sample sample = Labels("0 0.5 0.5 0.1 0.1\n" + row).sample;
    CHECK(sample.problems.at(0).rule == std::string_view(rule));
    CHECK(sample.problems[0].object == 1);
  }
  const Sample prose = Labels("some\nwords\n").sample;
  CHECK(rules_of(prose) == Rules{"file-malformed"});
  CHECK(prose.objects.empty());
}

TEST_CASE("YOLO rows that end in a written line end are read, with one finding") {
  const Labels labels("0 .1 .2 .3 .4\\n\n1 .5 .5 .2 .2\\r\\n2 .6 .6 .1 .3\\n");
  REQUIRE(labels.sample.objects.size() == 3);
  CHECK(numbers_of(labels.sample.objects[0]) == Numbers{0.1, 0.2, 0.3, 0.4});
  CHECK(labels.sample.objects[2].class_id == 2);
  CHECK(labels.sample.objects[2].line == 2);
  REQUIRE(labels.sample.problems.size() == 1);
  CHECK_FALSE(labels.sample.problems[0].object);
  CHECK(labels.edited({DropObject{1}, set_value(labels.sample, 2, 3, Value::computed(0.25, 2))}) ==
        "0 .1 .2 .3 .4\\n\n2 .6 .6 .1 0.25\\n");
}

TEST_CASE("a YOLO row that may be no upright box is in doubt") {
  CHECK(Labels("0 .9 .5 .3 .1").sample.objects.at(0).doubt.empty());
  CHECK_FALSE(Labels("0 .9 .5 .3 .1 90").sample.objects.at(0).doubt.empty());
  CHECK_FALSE(Labels(".9 .5 .3 .1 1").sample.objects.at(0).doubt.empty());
  CHECK_FALSE(Labels("0 .9 .9 .5 .5 .7 .2 .1 .1", "[3, 3]").sample.objects.at(0).doubt.empty());
}

TEST_CASE("a YOLO polygon gives its extent as the box") {
  const Object object = Labels("0 0.25 0.5 0.75 0.5 0.75 1 0.25 1").sample.objects.at(0);
  CHECK_FALSE(object.box);
  CHECK(object.vertices().size() == 4);
  CHECK(object.mask.usable);
  CHECK(numbers_of(object) == Numbers{0.5, 0.75, 0.5, 0.5});
  // Its zero and its one stand where a pose has flags.
  CHECK(Labels("0 .1 .1 .5 .1 .5 .5 0 .5 .2 1").sample.objects.at(0).outline_box);
  CHECK(Labels("0 0 .4 .5 .5 1 .4 1 0 0 0").sample.objects.at(0).outline_box);
  CHECK(Labels("0 0.0 0.4 0.5 0.5 1.0 0.4 1.0 0.0 0.0 0.0").sample.objects.at(0).outline_box);
  CHECK(rules_of(Labels("0 .1 .1 .5 .1 .5 .5\n0 .5 .5 .1 .1").sample) == Rules{"mask-invalid"});
}

TEST_CASE("a YOLO pose is told by kpt_shape, or by its flags") {
  const std::string row = "0 .5 .5 .2 .2 .45 .4 2 0 0 0\n";
  CHECK(Labels(row).sample.objects.at(0).keypoints.size() == 2);
  CHECK(Labels(row, "[2, 3]").sample.objects.at(0).keypoints.at(0).visibility.number == 2);
  CHECK(rules_of(Labels(row, "[3, 3]").sample) == Rules{"keypoint-count"});
  const Object flat = Labels("0 .5 .5 .2 .2 .45 .4 0 0", "[2, 2]").sample.objects.at(0);
  CHECK_FALSE(flat.keypoints.at(0).visibility.present());
  CHECK(flat.keypoints.at(1).visibility.number == 0);
}

TEST_CASE("a YOLO fix changes only the values and rows that it names") {
  const Labels boxes("0  .5 .5 .2 .2 \r\n\r\n1 .1 .1 .1 .1\r\ncat .9 .5 .4 .2");
  CHECK(boxes.edited({set_value(boxes.sample, 0, 2, Value::computed(0.25, 6)), DropObject{1},
                      SetClassId{2, 7}}) == "0  .5 .5 0.250000 .2 \r\n\r\n7 .9 .5 .4 .2");
  const Labels commas("0 0,9 0,5 0,4 0,2");
  CHECK(commas.edited({set_value(commas.sample, 0, 0, Value::computed(0.85, 2))}) == "0 0,85 0,5 0,4 0,2");
  CHECK(Labels("0 .5 .5 .2 .2 nan .4 2 9 9 1\n")
            .edited({ClearPoint{0, 0}, SetPoint{0, 1, Value::computed(0.5, 1), Value::computed(9)}}) ==
        "0 .5 .5 .2 .2 0.000000 0.000000 0 0.5 9 1\n");
  CHECK(Labels("0 .5 .5 .2 .2 nan .4", "[1, 2]").edited({ClearPoint{0, 0}}) ==
        "0 .5 .5 .2 .2 -0.001000 -0.001000");
}

}  // namespace
}  // namespace dsvalidate::test
