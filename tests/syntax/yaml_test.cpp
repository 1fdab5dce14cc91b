#include "syntax/yaml.h"

#include <doctest/doctest.h>

#include "dsvalidate/error.h"
#include "support/files.h"

namespace dsvalidate {
namespace {

YamlDocument load(std::string bytes) { return load_yaml(decode_text(std::move(bytes)), "x.yaml"); }

TEST_CASE("YAML entries keep their order, kinds and lines") {
  const YamlNode root = load("z: 1\nnames:\n- a\n- '2'\nnone:\n? C:\\v\\a.avi\n: crop: 0, 1\n").root;
  REQUIRE(root.items.size() == 4);
  CHECK(root.items[0].key == "z");
  CHECK_FALSE(root.items[0].quoted);
  CHECK(root.find("names")->line == 2);
  CHECK(root.find("names")->items.at(1).line == 4);
  CHECK(root.find("names")->items.at(1).quoted);
  CHECK(root.find("none")->is_null());
  CHECK(root.find("C:\\v\\a.avi")->find("crop")->text == "0, 1");
  CHECK(root.find("absent") == nullptr);
}

TEST_CASE("a YAML scalar knows where it is spelled") {
  const std::string text = "猫: é\r\na: ../x y # z\rb: 'it''s'\nc: [\"D:\\\\\", 2]\nd: &n v\ne: *n\n";
  const YamlNode root = load(text).root;
  const auto spelled = [&](const YamlNode& node) { return text.substr(node.span.offset, node.span.length); };
  CHECK(spelled(*root.find("a")) == "../x y");
  CHECK(spelled(*root.find("b")) == "'it''s'");
  CHECK(spelled(root.find("c")->items.at(0)) == R"("D:\\")");
  CHECK(spelled(root.find("c")->items.at(1)) == "2");
  CHECK(spelled(*root.find("e")).empty());
}

TEST_CASE("YAML is read as Windows and old Macs save it") {
  using namespace std::string_literals;
  for (const std::string& bytes :
       {"\xEF\xBB\xBFx: 1\r\ny: 2\r\n"s, "x: 1\ry: 2\r"s, "\xFF\xFEy\0:\0 \0\x32\0"s}) {
    const YamlNode root = load(bytes).root;
    REQUIRE(root.find("y") != nullptr);
    CHECK(root.find("y")->text == "2");
  }
}

TEST_CASE("a YAML map's own entries override merged ones") {
  const YamlNode root = load("base: &b {x: 1, y: 2}\nuse:\n  y: 3\n  <<: *b\n").root;
  CHECK(root.find("use")->find("x")->text == "1");
  CHECK(root.find("use")->find("y")->text == "3");
}

TEST_CASE("a YAML syntax error has its line and cause") {
  const YamlDocument document = load("a: 1\npath: \"C:\\data\"\n");
  CHECK(document.root.is_null());
  CHECK(document.error_line == 2);
  CHECK(document.error.find("single quotes") != std::string::npos);
  CHECK(load("```yaml\na: 1\n```\n").error.find("backticks") != std::string::npos);
}

TEST_CASE("YAML that nests or multiplies without bound is refused") {
  CHECK_THROWS_AS(load(std::string(500, '[') + std::string(500, ']')), Error);
  CHECK_THROWS_AS(load(std::string(50'000, '[') + std::string(50'000, ']')), Error);
  CHECK_THROWS_AS(load("a: &a [*a]\n"), Error);
  CHECK_THROWS_AS(load('[' + std::string(1'000'000, ',') + ']'), Error);
  std::string text = "a: &a " + std::string(100'000, 'x') + "\n";
  for (char name = 'b'; name <= 'z'; ++name) {
    const std::string alias{'*', static_cast<char>(name - 1)};
    text.append({name, ':', ' ', '&', name, ' ', '['}).append(alias).append(", ").append(alias).append("]\n");
  }
  CHECK_THROWS_AS(load(text), Error);
}

}  // namespace
}  // namespace dsvalidate
