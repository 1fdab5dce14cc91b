#include "formats/layout.h"

#include <doctest/doctest.h>

#include "support/files.h"

namespace dsvalidate::test {
namespace {

using Names = std::vector<std::string>;

/// Makes one folder look as if it held thousands of files, and refuses to list it.
class Crowded : public FileSystemWrapper {
 public:
  explicit Crowded(std::string folder) : FileSystemWrapper(local_file_system()), folder_(std::move(folder)) {}

  std::optional<FileInfo> info(const std::string& path) override {
    auto found = FileSystemWrapper::info(path);
    if (path == folder_) found->size = 1 << 20;
    return found;
  }

  std::vector<FolderEntry> list(const std::string& folder) override {
    CHECK(folder != folder_);
    return FileSystemWrapper::list(folder);
  }

 private:
  std::string folder_;
};

TEST_CASE("splits are told from whole words") {
  CHECK(layout::split_named("Valid") == "val");
  CHECK(layout::split_named("train2017") == "train");
  CHECK(layout::split_named("cat_train").empty());
  CHECK(layout::split_named("trainval").empty());
  CHECK(layout::split_mentioned("test_labels") == "test");
  CHECK(layout::split_mentioned("train_val").empty());
  CHECK(layout::split_mentioned("latest").empty());
}

TEST_CASE("a path's split is its own name's, or that of the folder that it lies in") {
  const auto split_of = [](const std::string& path) { return layout::split_of(local_file_system(), path); };
  CHECK(split_of("/d/test/instances_val2017.json") == "val");
  CHECK(split_of("/d/train/a.csv") == "train");
  CHECK(split_of("/d/train/annotations/a.json") == "train");
  CHECK(split_of("/d/valid/labels") == "val");
  CHECK(split_of("/d/my_test_data/a.csv").empty());
  CHECK(split_of("/d/train/day1/a.csv").empty());
}

TEST_CASE("labels among their images are not matched with namesakes next door") {
  const TempFolder folder;
  for (const char* name : {"day1/a.jpg", "images/b.jpg"}) folder.write(name, "");
  CHECK(layout::image_folders_near(local_file_system(), folder / "day1", "") == Names{folder / "day1"});
}

TEST_CASE("images are found without listing a crowded folder") {
  const TempFolder folder;
  for (const char* name : {"Annotations/a.xml", "JPEGImages/a.jpg"}) folder.write(name, "");
  Crowded fs(folder / "Annotations");
  CHECK(layout::image_folders_near(fs, folder / "Annotations", "") ==
        Names{folder / "Annotations", folder / "JPEGImages"});
}

TEST_CASE("a tree with a loop of links ends") {
  const TempFolder folder;
  folder.write("a/b/c.txt", "");
  FileSystem& fs = local_file_system();
  fs.symbolic_link("..", folder / "a/b/up");
  CHECK(layout::tree(fs, layout::list(fs, folder / "a")).size() == 2);
}

}  // namespace
}  // namespace dsvalidate::test
