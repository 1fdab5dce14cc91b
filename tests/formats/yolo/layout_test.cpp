#include <doctest/doctest.h>

#include <initializer_list>

#include "formats/format.h"
#include "support/files.h"
#include "support/formats.h"

namespace dsvalidate::test {
namespace {

using Names = std::vector<std::string>;

constexpr std::string_view kRow = "0 0.5 0.5 0.2 0.2\n";

void write_all(const TempFolder& folder, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) folder.write(name, name.ends_with(".txt") ? kRow : "");
}

/// Two splits, with a background image in train.
void write_splits(const TempFolder& folder) {
  write_all(folder, {"train/images/a.jpg", "train/images/empty.png", "train/labels/a.txt",
                     "valid/images/b.JPG", "valid/labels/b.txt"});
}

Loaded load_config(const TempFolder& folder, const std::string& yaml) {
  return load_file(yolo_format(), folder.write("data.yaml", yaml));
}

/// "image split objects" for each image.
Names summary_of(const Loaded& loaded) {
  Names found;
  for (const Sample& sample : loaded.samples) {
    if (sample.kind != Sample::Kind::image) continue;
    found.push_back(sample.image);
    for (const std::string& split : sample.splits) found.back().append(" ").append(split);
    found.back().append(" ").append(std::to_string(sample.objects.size()));
  }
  return found;
}

Loaded load_folder(const std::string& folder) {
  const Found found = search(yolo_format(), folder);
  REQUIRE(found.datasets.size() == 1);
  return load(yolo_format(), found.datasets[0]);
}

const Names kSplits{"a.jpg train 1", "empty.png train 0", "b.JPG val 1"};

TEST_CASE("a data.yaml's paths are found however they are written") {
  const TempFolder folder;
  write_splits(folder);
  // With how many of them the trainer would not find.
  const std::vector<std::pair<std::string, std::size_t>> cases{
      {"train: train/images\nval: [valid]", 0},
      {"train: ../train/images\nval: ../valid/images", 0},
      {"path: /no/such/place\ntrain: train/images\nval: valid/images\ntest:", 1},
      {"path: " + folder.path() + "\ntrain: train/images\nval: valid/images", 0},
      {"train: C:\\Users\\me\\set\\train\\images\nval: valid\\images\\", 2}};
  for (const auto& [paths, lost] : cases) {
    const Loaded loaded = load_config(folder, paths + "\nnames: [cat]");
    CHECK(rules_of(loaded.samples) == Rules(lost, "config-path-missing"));
    CHECK(summary_of(loaded) == kSplits);
    CHECK(loaded.samples.back().image_file == folder / "valid/images/b.JPG");
    CHECK(loaded.dataset->root == folder.path());
    CHECK(yolo_format().next_step(*loaded.dataset, "out") == "Train with out/data.yaml.");
  }
}

TEST_CASE("a data.yaml's faults are reported with their lines") {
  const TempFolder folder;
  write_splits(folder);
  write_all(folder, {"images/c.jpg"});
  const std::vector<std::pair<std::string, std::string_view>> cases{
      {"val: val/images\nnc: 1", "config-path-missing"},
      {"val: images\nnc: 1", "config-path-missing"},
      {"nc: 2\nnames: [cat]", "class-count"},
      {"names: {1: cat}", "label-map-invalid"},
      {"names: cat dog", "label-map-invalid"},
      {"kpt_shape: [3]\nnc: 1", "field-type"},
      {"a: b: c", "file-malformed"}};
  for (const auto& [rest, rule] : cases) {
    const Loaded loaded =
        load_config(folder, "train: train/images\n" + rest + (rest.starts_with("val") ? "" : "\nval: valid"));
    REQUIRE(rules_of(loaded.samples) == Rules{std::string(rule)});
    CHECK(loaded.samples[0].problems[0].line == 2);
  }
  const Loaded no_test =
      load_config(folder, "train: train/images\nval: valid\ntest: test/images\nnames: {1: b, 0: a}");
  CHECK(no_test.samples.at(0).problems.at(0).variant == "test");
  CHECK(no_test.dataset->classes.classes.at(1).name == "b");
}

TEST_CASE("YOLO labels are read when their images are not there") {
  const TempFolder folder;
  write_all(folder, {"labels/train/a.txt"});
  CHECK(summary_of(load_config(folder, "train: images/train\nval: images/train\nnc: 1")) ==
        Names{"a train val 1"});
}

TEST_CASE("YOLO lists choose the images, and lose those that are dropped") {
  const TempFolder folder;
  write_all(folder, {"images/a.jpg", "images/b.jpg", "images/c.jpg", "images/d.jpg", "labels/a.txt",
                     "labels/b.txt", "labels/d.txt"});
  folder.write("train.txt", "./images/a.jpg\r\n./images/c.jpg\r\n./images/gone.jpg\r\n");
  folder.write("val.txt", "/old/set/images/b.jpg\n\nD:\\set\\images\\a.jpg");
  const Loaded loaded = load_config(folder, "train: train.txt\nval: val.txt\nnc: 1");
  CHECK(summary_of(loaded) == Names{"a.jpg train val 1", "c.jpg train 0", "gone.jpg train 0", "b.jpg val 1"});
  CHECK(rules_of(loaded.samples.at(0)) == Rules{"config-path-missing"});
  CHECK(loaded.samples.at(3).image_file.empty());
  CHECK(rewrite(yolo_format(), *loaded.dataset, EditsBySample{{1, {DropSample{}}}, {3, {DropSample{}}}}) ==
        Rewritten{{1, "./images/c.jpg\r\n"}, {2, "/old/set/images/b.jpg\n\n"}, {3, std::nullopt}});
}

TEST_CASE("a config that lies apart from its labels makes their folder the root") {
  const TempFolder folder;
  write_all(folder, {"sets/pets/images/train/a.jpg", "sets/pets/labels/train/a.txt"});
  const Loaded loaded = load_file(
      yolo_format(), folder.write("cfg/pets.yaml", "path: ../sets/pets\ntrain: images/train\nnc: 1"));
  CHECK(summary_of(loaded) == Names{"a.jpg train 1"});
  CHECK(loaded.dataset->root.ends_with("/sets/pets"));
  CHECK(yolo_format().next_step(*loaded.dataset, "out").starts_with("Change the paths in "));
}

TEST_CASE("a search takes a data.yaml's labels once") {
  const TempFolder folder;
  write_splits(folder);
  for (const char* name : {"copy.yaml", "data.yaml"}) folder.write(name, "train: train\nval: valid\nnc: 1");
  folder.write("coco.yaml", "train: nowhere\nnc: 80");
  folder.write("README.roboflow.txt", "About this set");
  CHECK(summary_of(load_folder(folder.path())) == kSplits);
  CHECK(search(yolo_format(), folder.path()).left == Names{"README.roboflow.txt", "coco.yaml", "copy.yaml"});
}

TEST_CASE("a labels folder needs no config") {
  const TempFolder folder;
  write_all(folder,
            {"images/train/A.jpg", "images/train/empty.png", "labels/train/a.txt", "labels/val/b.txt"});
  folder.write("classes.txt", "cat\r\ndog\r\n\r\n");
  const Loaded loaded = load_folder(folder.path());
  CHECK(summary_of(loaded) == Names{"A.jpg train 1", "empty.png train 0", "b val 1"});
  CHECK(loaded.dataset->classes.classes.size() == 2);
  CHECK_FALSE(loaded.dataset->classes.classes[1].may_be_unused);
  const Loaded part = load_folder(folder / "labels/train");
  CHECK(part.samples.at(0).image_file == folder / "images/train/A.jpg");
  CHECK(part.dataset->classes.classes.at(1).may_be_unused);
}

TEST_CASE("notes, lists and other tables are not YOLO labels") {
  const TempFolder folder;
  folder.write("flat/results.txt", "1 20.5 31 4 5\n");
  folder.write("flat/train.txt", "a.jpg\n");
  CHECK(search(yolo_format(), folder / "flat").datasets.empty());
  folder.write("flat/results.txt", "all is well\n");
  folder.write("flat/a.txt", "0 120 80 30 40\n");
  folder.write("flat/b.txt", "junk\n");
  folder.write("flat/README.txt", "");
  write_all(folder, {"flat/a.jpg", "flat/b.jpg", "flat/test.jpg", "flat/test.txt"});
  const Loaded loaded = load_folder(folder / "flat");
  CHECK(summary_of(loaded) == Names{"a.jpg 1", "b.jpg 0", "test.jpg 1"});
  CHECK(rules_of(loaded.samples) == Rules{"file-malformed"});
}

}  // namespace
}  // namespace dsvalidate::test
