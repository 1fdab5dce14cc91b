#include "syntax/json.h"

#include <doctest/doctest.h>

#include <array>
#include <cstdlib>
#include <ostream>
#include <random>
#include <span>
#include <string>

#include "dsvalidate/error.h"

namespace dsvalidate::test {
namespace {

TEST_CASE("JSON values know their bytes, and the last member of a name counts") {
  const std::string text = " {\"a\": 1, \"\\u0061\": [2.50, \"x\\ty\", null]}\n";
  const json::Members members = json::parse(text, "a.json").root.members();
  const std::vector<json::Node> items = members["a"].items();
  REQUIRE(items.size() == 3);
  CHECK(items[0].number().span() == Span{text.find("2.50"), 4});
  CHECK(items[1].text() == "x\ty");
  CHECK(items[2].is_null());
  CHECK(members["b"].number().state == Value::State::missing);
}

TEST_CASE("numbers that are read a word at a time are strtod's, and end where they do byte by byte") {
  constexpr std::string_view kBytes = "00112233445566778899....,,,,,,] eE-/:\xAE\xB9";
  std::mt19937 random(1);
  std::size_t taken = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text(40, ' ');
    for (char& c : text) c = kBytes[random() % kBytes.size()];
    json::Scanner quick(text.c_str(), text.c_str() + text.size());
    json::Scanner plain(text.c_str());
    std::array<double, 3> numbers{};
    for (const double number : std::span(numbers).first(quick.short_numbers(numbers))) {
      const double exact = std::strtod(std::string(plain.skip()).c_str(), nullptr);
      if (number != exact || !plain.take(',')) FAIL(text);
      ++taken;
    }
    if (quick.peek() != plain.peek() || quick.position() != plain.position()) FAIL(text);
  }
  CHECK(taken > 3000);
}

TEST_CASE("JSON that Python refuses has a fault at its place") {
  CHECK(json::parse("[1, 2,]", "a.json").fault_offset == 6);
  CHECK(json::parse("{} {}", "a.json").fault_offset == 3);
  CHECK(json::parse(std::string("{}\0", 3), "a.json").fault_offset == 2);
  CHECK(json::parse("[1", "a.json").fault == "the file is cut off where ',' or ']' should come");
  CHECK_THROWS_AS(json::parse(std::string(101, '['), "a.json"), Error);
}

TEST_CASE("any choice of items can be removed from a JSON list") {
  const std::string text = "[\n  0,\n  1,\n  2,\n  3\n]";
  const std::vector<json::Node> items = json::parse(text, "a.json").root.items();
  for (unsigned choice = 0; choice < 16; ++choice) {
    std::vector<Span> removed;
    std::string kept;
    for (unsigned i = 0; i < 4; ++i) {
      if ((choice >> i & 1U) != 0) {
        removed.push_back(items[i].span());
      } else {
        kept += (kept.empty() ? "\n  " : ",\n  ") + std::to_string(i);
      }
    }
    const auto at = [&](std::uint64_t offset) { return text[offset]; };
    CHECK(apply_splices(text, json::remove(at, removed)) == "[" + kept + "\n]");
  }
}

}  // namespace
}  // namespace dsvalidate::test
