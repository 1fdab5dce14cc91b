#include <algorithm>

#include "formats/dlc/labels.h"

namespace dsvalidate::test {
namespace {

std::string with_header(std::string_view rows) {
  return std::string("scorer,me,me,me,me\nbodyparts,nose,nose,ear,ear\ncoords,x,y,x,y\n").append(rows);
}

Loaded load_text(std::string_view text) {
  const TempFolder folder;
  return load_file(dlc_format(), folder.write("CollectedData.csv", text));
}

/// With the edit made on each sample that starts on `line`.
std::string edited(std::string_view text, std::uint64_t line, const Edit& edit) {
  const TempFolder folder;
  const Dataset dataset =
      dlc_format().from_file(local_file_system(), folder.write("CollectedData.csv", text));
  const Editor editor = [&](const Sample& sample, std::size_t) {
    return std::vector<Edit>(sample.line == line ? 1 : 0, edit);
  };
  return rewrite(dlc_format(), dataset, editor).at(0).value();
}

TEST_CASE("a DeepLabCut row is a frame, and an individual an object") {
  const Loaded loaded = load_text(
      "scorer,,,me,me,me,me\nindividuals,,,m1,m1,single,single\nbodyparts,,,nose,nose,corner,corner\n"
      "coords,,,y,x,x,y\nlabeled-data,v 1,a.png,,,,\nlabeled-data,v 1,b.png,1.5,2,3\n");
  REQUIRE(loaded.samples.size() == 2);
  CHECK(rules_of(loaded.samples).empty());
  const Sample& frame = loaded.samples[1];
  CHECK(frame.image == "labeled-data/v 1/b.png");
  CHECK(frame.line == 6);
  REQUIRE(frame.objects.size() == 2);
  CHECK(frame.objects[0].individual == "m1");
  CHECK(frame.objects[0].keypoints.at(0).x.number == 2);
  CHECK(frame.objects[0].keypoints.at(0).y.number == 1.5);
  CHECK(frame.objects[0].schema->one_body);
  CHECK_FALSE(frame.objects[1].schema->one_body);
  CHECK(frame.objects[1].schema->names == std::vector<std::string>{"corner"});
  CHECK(frame.objects[1].keypoints.at(0).y.state == Value::State::missing);
}

TEST_CASE("DeepLabCut cells mean what they mean to pandas") {
  const Loaded loaded = load_text(with_header("a.png,#N/A,None,#VALUE!,-INF\n"));
  const std::vector<Keypoint>& points = loaded.samples.at(0).objects.at(0).keypoints;
  CHECK(points[0].x.state == Value::State::missing);
  CHECK(points[0].y.state == Value::State::missing);
  CHECK(points[1].x.state == Value::State::unparsable);
  CHECK(std::isinf(points[1].y.number));
}

TEST_CASE("a DeepLabCut CSV from Excel reads the same, draws one finding, and keeps its form") {
  const std::string head =
      "\xEF\xBB\xBFMy "
      "labels\r\nScorer;me;me;me;me;\r\nbodyparts;nose;nose;ear;ear;\r\ncoords;x;y;x;y;\r\n;;;;;\r\n";
  const std::string text = head + "v\\a.png;1,50;\"2,5\";3,25;4;\r\n";
  const Loaded loaded = load_text(text);
  CHECK(rules_of(loaded.samples) == Rules{"text-syntax"});
  const Sample frame = frames_of(loaded).at(0);
  CHECK(frame.image == "v/a.png");
  CHECK(frame.objects.at(0).keypoints.at(0).y.number == 2.5);
  CHECK(edited(text, 6, ClearPoint{0, 0}) == head + "v\\a.png;;\"\";3,25;4;\r\n");
  CHECK(edited(text, 6, SetPoint{0, 1, Value::computed(7.5, 1), Value::computed(4)}) ==
        head + "v\\a.png;1,50;\"2,5\";7,5;4;\r\n");
  CHECK(edited(text, 6, DropSample{}) == head);
}

TEST_CASE("a damaged DeepLabCut row is reported, the rest is read, and it can be dropped") {
  for (const std::string row : {"a.png,1,2,3,4,5\n", ",1,2,3,4\n", "a.png,\"1,2,3,4\n"}) {
    const std::string text = with_header(row + "b.png,1,2,3,4\n");
    const Loaded loaded = load_text(text);
    CHECK(rules_of(loaded.samples) == Rules{"file-malformed"});
    CHECK(frames_of(loaded).size() == 1);
    CHECK(edited(text, 4, DropSample{}) == with_header("b.png,1,2,3,4\n"));
  }
  check_says(load_text(with_header("a.png,1,2,3,4\nb.png,1,2")), "file-malformed", "ends in the middle");
}

TEST_CASE("a damaged DeepLabCut header names its cause") {
  check_says(load_text(""), "file-malformed", "empty");
  check_says(load_text("a,b\n1,2\n"), "file-malformed", "scorer");
  check_says(load_text("scorer,me,me\nbodyparts,a,a\n"), "file-malformed", "ends inside its header");
  check_says(load_text("scorer,me,me\nbodyparts,a,a\na.png,1,2\n"), "file-malformed", "coords");
  check_says(load_text("scorer,me,me\nbodyparts,a,b\ncoords,x,y\n"), "file-malformed", "no y column");
  check_says(load_text("scorer,me,me\nbodyparts,a,a\ncoords,x,x\n"), "file-malformed", "two x columns");
  check_says(load_text("scorer,me,me\nbodyparts,a,Unnamed: 2_level_1\ncoords,x,y\n"), "file-malformed",
             "Unnamed");
}

TEST_CASE("likelihood columns are named as predictions") {
  const std::string header = "scorer,me,me,me\nbodyparts,a,a,a\ncoords,x,y,likelihood\n";
  const Loaded refined = load_text(header + "a.png,1,2,0.9\n");
  CHECK(rules_of(refined.samples) == Rules{"dlc-predictions"});
  CHECK(frames_of(refined).size() == 1);
  const Loaded video = load_text(header + "0,1,2,0.9\n1,1,2,0.8\n");
  CHECK(rules_of(video.samples) == Rules{"dlc-predictions"});
  CHECK(frames_of(video).empty());
}

TEST_CASE("a frame's second row is the duplicate, whichever slash it has") {
  const Loaded loaded = load_text(with_header("v/a.png,1,2,3,4\nv\\a.png,1,2,3,5\n"));
  CHECK(rules_of(loaded.samples.at(0)).empty());
  check_says(loaded, "frame-duplicate", "line 4");
}

}  // namespace
}  // namespace dsvalidate::test
