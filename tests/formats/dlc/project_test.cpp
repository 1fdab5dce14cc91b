#include "formats/dlc/labels.h"

namespace dsvalidate::test {
namespace {

constexpr const char* kConfig =
    "scorer: lab\nvideo_sets:\n  C:\\videos\\vid.avi:\n    crop: 0, 9, 0, 9\nbodyparts: [tail, nose, ear]\n";

Loaded load_project(const PandasPair& pair, std::string_view config = kConfig) {
  return load_file(dlc_format(), pair.folder.write("config.yaml", config));
}

TEST_CASE("a project is one dataset, without what DeepLabCut generates") {
  const PandasPair pair("single-fixed");
  pair.folder.write("config.yaml", kConfig);
  pair.folder.copy(pair.csv, "training-datasets/CollectedData_lab.csv");
  pair.folder.write("labeled-data/vid/._CollectedData_lab.csv", "litter");
  pair.folder.write("labeled-data/vid/machinelabels.csv",
                    "scorer,n,n,n\nbodyparts,a,a,a\ncoords,x,y,likelihood\n");
  pair.folder.write("labeled-data/vid_labeled/img000.png", "");
  pair.folder.write("notes.csv", "a,b\n");
  const Found found = search(dlc_format(), pair.folder.path());
  CHECK(found.left == std::vector<std::string>{"notes.csv"});
  REQUIRE(found.datasets.size() == 1);
  CHECK(found.datasets[0].layout == Dataset::Layout::folder);
  CHECK(found.datasets[0].files == std::vector{pair.folder / "config.yaml", pair.csv, pair.h5});
  CHECK(rules_of(load(dlc_format(), found.datasets[0]).samples).empty());
}

TEST_CASE("a named label file comes first, and a fixed copy pairs with a fixed copy") {
  const PandasPair pair("single-fixed");
  pair.folder.write("config.yaml", kConfig);
  const std::string csv = pair.folder.copy(pair.csv, "labeled-data/vid/CollectedData_lab.fixed.csv");
  const std::string h5 = pair.folder.copy(pair.h5, "labeled-data/vid/CollectedData_lab.fixed.h5");
  const Loaded loaded = load_file(dlc_format(), h5);
  CHECK(loaded.dataset->files == std::vector{h5, csv});
  CHECK(rules_of(loaded.samples).empty());
  CHECK(loaded.samples.at(0).file == 1);
}

TEST_CASE("a Lightning Pose table is no DeepLabCut project") {
  const PandasPair pair("single-table");
  const TempFolder other;
  other.copy(pair.csv, "CollectedData.csv");
  other.write("config.yaml", "data:\n  csv_file: CollectedData.csv\n");
  other.write("labeled-data/vid/img000.png", "");
  const Found found = search(dlc_format(), other.path());
  REQUIRE(found.datasets.size() == 1);
  const Loaded loaded = load(dlc_format(), found.datasets[0]);
  CHECK(rules_of(loaded.samples).empty());
  CHECK(loaded.samples.at(0).image_folders->at(0) == other.path());
}

TEST_CASE("labels are held against the config, also when one file is named") {
  const PandasPair pair("single-fixed");
  check_says(load_project(pair, "scorer: lab\nbodyparts: [nose, ear, tails]\n"), "dlc-config-mismatch",
             "did you mean \"tails\"");
  check_says(pair.load(), "dlc-config-mismatch", "lists \"tails\"");
  const Loaded renamed = load_project(pair, "scorer: Ada\nbodyparts: [nose, ear, tail]\n");
  check_says(renamed, "dlc-config-mismatch", "the scorer is \"lab\" here");
  check_says(renamed, "dlc-file-name", "labeled-data/vid/CollectedData_Ada.h5");
  pair.edit_csv("nose,nose", "1,1");
  check_says(load_project(pair), "dlc-config-mismatch", "lacks \"1\"");
}

TEST_CASE("individuals and unique body parts are held against the config") {
  const PandasPair pair("multi-fixed");
  const std::string start =
      "scorer: lab\nmultianimalproject: true\nbodyparts: MULTI!\nmultianimalbodyparts: [nose, ear, tail]\n";
  CHECK(rules_of(load_project(pair, start + "individuals: [m2, m1]\nuniquebodyparts: [corner]\n").samples)
            .empty());
  const Loaded loaded = load_project(pair, start + "individuals: [m1, m2, m3]\nuniquebodyparts: []\n");
  check_says(loaded, "dlc-config-mismatch", "individuals in config.yaml lists \"m3\"");
  check_says(loaded, "dlc-config-mismatch", "uniquebodyparts in config.yaml lacks \"corner\"");
  check_says(load_project(pair), "dlc-config-mismatch", "multianimalproject");
}

TEST_CASE("a broken config is a finding, and the labels are still read") {
  const PandasPair pair("single-fixed");
  const Loaded loaded = load_project(pair, "scorer: lab\nbodyparts: a: b\n");
  CHECK(rules_of(loaded.samples) == Rules{"file-malformed"});
  CHECK(loaded.samples.at(0).line == 2);
  CHECK(frames_of(loaded).size() == 5);
  check_says(pair.load(), "file-malformed", "config.yaml:2");
}

TEST_CASE("labels that DeepLabCut will not see are pointed out") {
  const PandasPair pair("single-fixed");
  const std::string header =
      "scorer,lab,lab,lab,lab,lab,lab\nbodyparts,nose,nose,ear,ear,tail,tail\ncoords,x,y,x,y,x,y\n";
  SUBCASE("no .h5, and no entry in video_sets") {
    pair.folder.write("labeled-data/new/CollectedData_lab.csv",
                      header + "labeled-data/new/a.png,1,2,3,4,5,6\n");
    CHECK(rules_of(load_project(pair).samples) == Rules{"dlc-h5-missing", "dlc-folder-unused"});
    const std::string cropped = std::string(kConfig) + "video_sets_original:\n  /v/new.mp4:\n";
    CHECK(rules_of(load_project(pair, cropped).samples) == Rules{"dlc-h5-missing"});
    const char* placeholder = "scorer: lab\nvideo_sets:\n  WILL BE SET:\nbodyparts: [nose, ear, tail]\n";
    CHECK(rules_of(load_project(pair, placeholder).samples) == Rules{"dlc-h5-missing"});
  }
  SUBCASE("an import with its own name, place and frame numbers") {
    pair.folder.write("labeled-data/Moth_CollectedData_a.csv", header + "1,1,2,3,4,5,6\n");
    check_says(load_project(pair), "dlc-file-name", "labeled-data/vid/CollectedData_lab.h5");
    check_says(load_project(pair), "file-malformed", "path of its image");
  }
  SUBCASE("a backup, which is not counted") {
    pair.folder.copy(pair.csv, "labeled-data/vid/CollectedData_lab - Copy.csv");
    CHECK(rules_of(load_project(pair).samples) == Rules{"dlc-file-name"});
    CHECK(frames_of(load_project(pair)).size() == 5);
  }
  SUBCASE("a renamed folder") {
    check_says(load_file(dlc_format(), pair.folder.copy(pair.csv, "labeled-data/day1/CollectedData.csv")),
               "dlc-file-name", "renamed");
  }
}

TEST_CASE("frames on disk are matched with rows") {
  const PandasPair pair("single-fixed");
  const std::string image = pair.folder.write("labeled-data/vid/img000.png", "");
  for (const char* name : {"vid/img8.png", "vid/img9.png", "vid/Thumbs.db", "todo/img0.png"}) {
    pair.folder.write(std::string("labeled-data/") + name, "");
  }
  const Loaded loaded = load_project(pair);
  CHECK(rules_of(loaded.samples) == Rules{"frame-unlisted", "frame-unlisted"});
  check_says(pair.load(), "frame-unlisted", "2 frames");
  CHECK(frames_of(loaded).at(0).image_file == image);
  CHECK(frames_of(loaded).at(1).image_file.empty());
}

}  // namespace
}  // namespace dsvalidate::test
