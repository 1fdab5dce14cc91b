#include "formats/coco/document.h"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <random>

#include "coco_text.h"

namespace dsvalidate::test {
namespace {

/// All that a document holds, as text.
std::string read_in_pieces(const std::string& path, std::uint64_t piece_bytes, unsigned jobs) {
  coco::Source source(local_file_system(), path);
  std::uint64_t reported = 0;
  const ReadContext context{
      .fs = local_file_system(), .jobs = jobs, .advance = [&](std::uint64_t bytes) { reported += bytes; }};
  const coco::Document document = coco::read_document(source, context, piece_bytes);
  CHECK(reported == source.stored_size());
  std::string text;
  for (const coco::List& list : document.lists) {
    text += fmt::format("list {} {}\n", list.present, list.damaged);
    for (const coco::Row& row : list.table.rows()) {
      text += fmt::format("{} {} {} {}\n", row.offset, row.length, row.line,
                          std::string_view(row.packed, row.packed_size));
    }
  }
  for (const coco::Damage& damage : document.damage) {
    text += fmt::format("{} {} {}\n", damage.problem.line, damage.entries.length, damage.problem.message);
  }
  return text;
}

std::string three_with(const std::string& middle) {
  return coco_text(coco_annotation(1) + ",\n" + middle + ",\n" + coco_annotation(3));
}

TEST_CASE("coco: pieces never change what is read, whatever the damage") {
  std::string annotations = coco_annotation(1);
  for (int id = 2; id < 12; ++id) {
    annotations += ",\r\n" + coco_annotation(
                                 id, R"("x": [{"image_id": 9}, {"image_id": 8}], "y": "},{\"image_id\":7}")");
  }
  const std::string healthy = coco_text(annotations);
  const TempFolder folder;
  std::mt19937 random(7);
  for (int round = 0; round < 150; ++round) {
    std::string text = healthy;
    for (int hits = round % 4; hits > 0; --hits)
      text[random() % text.size()] = "{}[],:\"\\ \n0x"[random() % 12];
    if (round % 10 == 9) text.resize(random() % text.size());
    CAPTURE(text);
    const std::string path = folder.write("a.json", text);
    CHECK(read_in_pieces(path, 1 + random() % 400, 2) == read_in_pieces(path, 1 << 20, 1));
  }
}

TEST_CASE("coco: what Python's json accepts is read") {
  for (const std::string value :
       {"NaN", "-Infinity", "Infinity", "123456789012345678901234567890", "-0", "1E+400", "0.5e-3",
        R"("\ud800 \/ \u00e9")", "\"\x7f\"", R"({"a": 1, "a": [[], {}]})", "null"}) {
    CAPTURE(value);
    CHECK(coco_rules(three_with(coco_annotation(2, "\"x\": " + value))).empty());
  }
}

TEST_CASE("coco: what Python's json refuses is one finding, even in a member that is not checked") {
  for (const std::string value : {"nan",         "-NaN",        "+1",        "01",   "1.",
                                  ".5",          "1e",          "-",         "None", "'a'",
                                  "tru",         "[1,]",        "[1 2]",     "[1",   "1]",
                                  "{\"a\" 1}",   "{\"a\": 1,}", "{\"a\": 1", "\"a",  R"("C:\data")",
                                  R"("\u12g4")", "\"a\tb\"",    "1 /* c */", ""}) {
    CAPTURE(value);
    const Loaded loaded = load_coco(three_with(coco_annotation(2, "\"x\": " + value)));
    REQUIRE(rules_of(loaded.samples) == Rules{"file-malformed"});
    CHECK(loaded.samples[0].kind == Sample::Kind::damage);
    CHECK(loaded.samples[0].source.length == coco_annotation(2, "\"x\": " + value).size());
    REQUIRE(loaded.samples[1].objects.size() == 2);
    CHECK(loaded.samples[1].objects[1].line == 5);
  }
}

TEST_CASE("coco: each damaged neighbour is a finding, at its offset") {
  const std::string text = three_with(coco_annotation(2, "\"x\": ?") + ", " + coco_annotation(4, "\"x\": !"));
  const Loaded loaded = load_coco(text);
  REQUIRE(rules_of(loaded.samples) == Rules{"file-malformed", "file-malformed"});
  CHECK(loaded.samples[0].problems[0].line == 4);
  CHECK(loaded.samples[0].problems[0].offset == text.find('?'));
  CHECK(loaded.samples[1].problems[0].offset == text.find('!'));
}

TEST_CASE("coco: faults in the outline lose no annotation, and cannot be dropped") {
  const std::string one = coco_annotation(1);
  const std::string two = coco_annotation(2);
  const std::string healthy = coco_text(one + ", " + two);
  const auto without = [&](std::string_view part) {
    return std::string(healthy).erase(healthy.find(part), 1);
  };
  const std::vector<std::string> texts{coco_text(one + " " + two),
                                       coco_text(one + ", " + two + ","),
                                       coco_text(one + ",, " + two),
                                       coco_text(one + ", // note\n" + two),
                                       healthy + " x",
                                       healthy + healthy,
                                       coco_text(one + "], " + two),
                                       coco_text(one + ",]" + two),
                                       "{\"info\": {oops}, " + healthy.substr(1),
                                       without("],\n\"categories"),
                                       without(",\n\"annotations"),
                                       without("}],\n\"categories"),
                                       coco_text(one + ", " + two, R"({"id": 1, "file_name": "a\b\c.jpg"})")};
  for (const std::string& text : texts) {
    CAPTURE(text);
    const Loaded loaded = load_coco(text);
    CHECK(rules_of(loaded.samples) == Rules{"file-malformed"});
    CHECK(loaded.samples.front().kind == Sample::Kind::notice);
    CHECK(loaded.samples.back().objects.size() == 2);
  }
}

TEST_CASE("coco: a file cut at any byte is one finding") {
  const std::string text = "{\"annotations\": [" + coco_annotation(1) + "], " + coco_text("").substr(1, 110);
  for (std::size_t size = 0; size < text.size(); ++size) {
    CAPTURE(size);
    CHECK(coco_rules(text.substr(0, size)) == Rules{"file-malformed"});
  }
}

TEST_CASE("coco: an entry larger than any buffer is read") {
  std::string polygon = "\"segmentation\": [[";
  for (int i = 0; i < 40000; ++i) polygon += "1.25, 2.5, ";
  const Loaded loaded = load_coco(three_with(coco_annotation(2, polygon + "7, 9]]")));
  CHECK(rules_of(loaded.samples).empty());
  CHECK(loaded.samples[0].objects.at(1).mask.extent == Rect{1.25, 2.5, 7, 9});
}

TEST_CASE("coco: nesting past the limit is refused") {
  CHECK_THROWS_AS(load_coco(three_with(coco_annotation(2, "\"x\": " + std::string(5000, '[')))), Error);
}

}  // namespace
}  // namespace dsvalidate::test
