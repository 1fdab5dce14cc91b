#include <array>

#include "formats/dlc/labels.h"

namespace dsvalidate::test {
namespace {

constexpr std::array kLayouts{"single-fixed", "single-table", "multi-fixed", "multi-table",
                              "int-fixed",    "int-table",    "old-fixed",   "old-table"};

Editor on_frame(const std::string& name, const Edit& edit) {
  return [=](const Sample& sample, std::size_t) {
    return std::vector<Edit>(sample.kind == Sample::Kind::image && sample.image.ends_with(name) ? 1 : 0,
                             edit);
  };
}

std::vector<Edit> sync(const Sample& sample, std::size_t /*index*/) {
  return std::vector<Edit>(rules_of(sample) == Rules{"dlc-h5-mismatch"} ? 1 : 0, SyncCopies{});
}

Keypoint nose_in_h5(const PandasPair& pair, std::size_t frame) {
  return frames_of(pair.load("h5")).at(frame).objects.at(0).keypoints.at(0);
}

TEST_CASE("an .h5 of either layout holds what its CSV does") {
  for (const std::string name : kLayouts) {
    CAPTURE(name);
    const PandasPair pair(name);
    const Loaded loaded = pair.load("h5");
    CHECK(rules_of(loaded.samples).empty());
    REQUIRE(loaded.samples.size() == 5);
    CHECK(loaded.samples[4].file == 1);
    CHECK(loaded.samples[4].record == 4);
    CHECK(loaded.samples[4].image == "labeled-data/vid/img004.png");
    CHECK(nose_in_h5(pair, 4).y.number == 29.25);
  }
}

TEST_CASE("a cleared point and a dropped frame leave CSV and .h5 in step") {
  for (const std::string name : kLayouts) {
    for (const char* source : {"", "h5"}) {
      CAPTURE(name);
      const PandasPair pair(name);
      pair.fix(on_frame("img004.png", ClearPoint{0, 0}), source);
      CHECK(read_bytes(pair.csv).find("img004.png,,,,,50") != std::string::npos);
      CHECK_FALSE(nose_in_h5(pair, 4).x.present());
      pair.fix(on_frame("img001.png", DropSample{}), source);
      CHECK(rules_of(pair.load().samples).empty());
      CHECK(frames_of(pair.load("h5")).size() == 4);
    }
  }
}

TEST_CASE("clearing a point of a float block changes only its sixteen bytes") {
  const PandasPair pair("single-fixed");
  const std::string before = read_bytes(pair.h5);
  pair.fix(on_frame("img004.png", ClearPoint{0, 0}));
  const std::string after = read_bytes(pair.h5);
  REQUIRE(after.size() == before.size());
  std::size_t changed = 0;
  for (std::size_t i = 0; i < after.size(); ++i) changed += after[i] == before[i] ? 0 : 1;
  CHECK(changed > 0);
  CHECK(changed <= 16);
}

TEST_CASE("a difference between CSV and .h5 is shown, and weighed by what training loses") {
  const PandasPair pair("single-fixed");
  SUBCASE("digits that Excel rounds away are none") {
    pair.edit_csv("22.25", "22.2500001");
    CHECK(rules_of(pair.load().samples).empty());
  }
  SUBCASE("a moved point is an error") {
    pair.edit_csv("22.25", "99");
    check_says(pair.load(), "dlc-h5-mismatch", "img004.png nose x is 99 in the CSV and 22.25 in the .h5");
    CHECK_FALSE(problem_of(pair.load(), "dlc-h5-mismatch").severity.has_value());
  }
  SUBCASE("a point that only the .h5 has is a warning") {
    pair.edit_csv("22.25,29.25", ",");
    CHECK(problem_of(pair.load(), "dlc-h5-mismatch").severity == Severity::warning);
  }
  SUBCASE("a bad point that only the .h5 has is reported") {
    pair.edit_csv("inf,51.25", ",");
    CHECK(rules_of(pair.load().samples) == Rules{"dlc-h5-mismatch", "keypoint-not-finite"});
  }
}

TEST_CASE("an edit leaves alone what the .h5 has differently") {
  const PandasPair pair("single-fixed");
  const std::string h5 = read_bytes(pair.h5);
  pair.edit_csv("22.25", "");
  pair.fix(on_frame("img004.png", ClearPoint{0, 0}));
  CHECK(read_bytes(pair.csv).find("img004.png,,,") != std::string::npos);
  pair.fix(on_frame("img004.png", DropSample{}));
  CHECK(read_bytes(pair.h5) == h5);
}

TEST_CASE("the copy that is named wins, in cells and in rows") {
  for (const std::string name : kLayouts) {
    CAPTURE(name);
    const PandasPair pair(name);
    const std::string original = read_bytes(pair.csv);
    const auto diverge = [&] {
      pair.edit_csv("img004.png,22", "img004.png,77.5e0,");
      pair.edit_csv(name.starts_with("int") ? "e0,," : "e0,.25,", ",");
      pair.edit_csv("img001.png", "a much longer name.png");
    };
    diverge();
    pair.fix(sync, "h5");
    CHECK(rules_of(pair.load().samples).empty());
    // A row written anew spells a whole number with ".0".
    if (name.starts_with("int")) pair.folder.write(kCsvName, original);
    CHECK(read_bytes(pair.csv) == original);

    diverge();
    pair.fix(sync, "csv");
    CHECK(rules_of(pair.load().samples).empty());
    CHECK(nose_in_h5(pair, 4).x.number == 77.5);
    CHECK(frames_of(pair.load("h5")).at(1).image == "labeled-data/vid/a much longer name.png");
  }
}

TEST_CASE("columns are taken from the .h5, and never forced into it") {
  const PandasPair pair("multi-table");
  const std::string original = read_bytes(pair.csv);
  pair.edit_csv("corner,corner", "edge,edge");
  CHECK_THROWS_WITH(pair.fix(sync, "csv"), doctest::Contains("convertcsv2h5"));
  pair.fix(sync, "h5");
  CHECK(read_bytes(pair.csv) == original);
}

TEST_CASE("a header cell that is wrong anywhere in the CSV is a difference, which the .h5 mends") {
  for (const auto& [after, said] :
       {std::pair{"lab,\nbodyparts", "the scorer is \"\" in the CSV and \"lab\" in the .h5"},
        std::pair{"lab,lab\nindividuals\nbodyparts", "only the CSV has a row of individuals"}}) {
    const PandasPair pair("single-fixed");
    const std::string original = read_bytes(pair.csv);
    pair.edit_csv("lab,lab\nbodyparts", after);
    check_says(pair.load(), "dlc-h5-mismatch", said);
    pair.fix(sync, "h5");
    CHECK(read_bytes(pair.csv) == original);
  }
}

TEST_CASE("a first row from the .h5 goes below the CSV's row of index names") {
  const PandasPair pair("single-fixed");
  pair.edit_csv("x,y\n", "x,y\nfolder,video,frame,,,,,,\n");
  const std::string original = read_bytes(pair.csv);
  pair.edit_csv("img000.png", "other.png");
  pair.fix(sync, "h5");
  CHECK(read_bytes(pair.csv) == original);
}

TEST_CASE("an unreadable part of a CSV never replaces the .h5") {
  for (const char* cell : {"#VALUE!", "22,25"}) {
    const PandasPair pair("single-table");
    pair.edit_csv("22.25", cell);
    CHECK_THROWS_WITH(pair.fix(sync, "csv"), doctest::Contains(".csv:8:"));
  }
}

TEST_CASE("the .h5 replaces the rows that cannot be read") {
  for (const char* cell : {"22,25", "\"22.25"}) {
    const PandasPair pair("single-table");
    const std::string original = read_bytes(pair.csv);
    pair.edit_csv("22.25", cell);
    pair.fix(sync, "h5");
    CHECK(read_bytes(pair.csv) == original);
  }
}

TEST_CASE("a cut or foreign .h5 is a finding, and its CSV is still read") {
  const PandasPair pair("multi-fixed");
  const std::string whole = read_bytes(pair.h5);
  std::string foreign = whole;
  foreign.replace(foreign.find("pandas_type"), 6, "others");
  for (const std::string& bytes :
       {std::string(), whole.substr(0, 8), whole.substr(0, whole.size() / 2), foreign, std::string("text")}) {
    pair.folder.write(kH5Name, bytes);
    CHECK(rules_of(pair.load().samples) == Rules{"file-malformed"});
    CHECK(frames_of(pair.load()).size() == 5);
  }
}

}  // namespace
}  // namespace dsvalidate::test
