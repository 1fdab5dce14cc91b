#include "trainers/label_map.h"

#include <doctest/doctest.h>

#include "trainers/configs.h"

namespace dsvalidate::test {
namespace {

LabelMap map_from(std::string_view bytes) {
  const TempFolder folder;
  return read_label_map(local_file_system(), folder.write("map.pbtxt", bytes));
}

Problem only_problem(const LabelMap& map) {
  REQUIRE(map.problems.size() == 1);
  CHECK(map.problems[0].rule == RuleId("label-map-invalid"));
  return map.problems[0];
}

TEST_CASE("every legal spelling of a label map is read") {
  constexpr std::string_view kText = R"(# classes
item { id: 0 name: 'background' }
item: { name: "/m/01", id: 1; display_name: 'caf\303\251' }
item < id: 5 name: "b" keypoints { id: 0 label: "nose" } frequency: RARE instance_count: 3 >
item: [{ id: 6 name: "c" descendant_ids: [7] }, { id: 7 name: "d" ancestor_ids: 6 }])";
  CHECK(looks_like_label_map(kText));
  const LabelMap map = map_from(kText);
  CHECK(map.usable);
  CHECK(map.problems.empty());
  REQUIRE(map.classes.classes.size() == 5);
  CHECK(map.classes.classes[0].may_be_unused);
  CHECK(map.classes.classes[1].display_name == "café");
  CHECK_FALSE(map.classes.classes[1].may_be_unused);
  CHECK(map.classes.classes[4].id == 7);
}

TEST_CASE("ids that the trainer refuses are errors") {
  for (const std::string item :
       {"item { id: 0 name: 'a' }", "item { name: 'a' }", "item { id: -1 name: 'a' }"}) {
    const LabelMap map = map_from("item { id: 1 name: 'b' }\n" + item);
    CHECK(only_problem(map).line == 2);
    CHECK_FALSE(only_problem(map).severity);
    CHECK(map.usable);
  }
}

TEST_CASE("repeats, which the trainer lets pass, are warnings") {
  for (const std::string item : {"item { id: 1 name: 'a' }", "item { id: 2 name: 'b' }"}) {
    const Problem problem = only_problem(map_from("item { id: 1 name: 'b' }\n\n" + item));
    CHECK(problem.line == 3);
    CHECK(problem.severity == Severity::warning);
    CHECK(problem.message.find("line 1") != std::string::npos);
  }
}

TEST_CASE("a label map's syntax error names its line") {
  for (const std::string field : {"name: cat", "name: ‘cat’", "id: '2'", "colour: 'red'", "name: 'cat"}) {
    CAPTURE(field);
    const LabelMap map = map_from("item {\n  id: 1\n  " + field + "\n}\n");
    CHECK(only_problem(map).line == 3);
    CHECK_FALSE(map.usable);
  }
  CHECK(only_problem(map_from("# nothing\n")).message == "the label map has no item");
}

TEST_CASE("an encoding that the trainer refuses is an error, and the classes are still read") {
  const std::string text = "item {\r\n  id: 1\r\n  name: 'a'\r\n}\r\n";
  CHECK(map_from(text).problems.empty());
  for (const std::string& bytes : {"\xEF\xBB\xBF" + text, as_utf16(text)}) {
    CHECK(looks_like_label_map(bytes));
    const LabelMap map = map_from(bytes);
    CHECK(only_problem(map).line == 1);
    CHECK(map.classes.classes.at(0).name == "a");
  }
}

TEST_CASE("other protobuf text is not a label map") {
  for (const char* other : {"", "node { name: 'x' op: 'Add' }", "item { name: 'a' label: 1 }", "item: 3"}) {
    CHECK_FALSE(looks_like_label_map(other));
  }
}

}  // namespace
}  // namespace dsvalidate::test
