#include "image/finder.h"

#include <doctest/doctest.h>

#include "support/files.h"

namespace dsvalidate::test {
namespace {

class CountingFileSystem : public FileSystemWrapper {
 public:
  CountingFileSystem() : FileSystemWrapper(local_file_system()) {}
  std::optional<FileInfo> info(const std::string& path) override {
    ++calls;
    return FileSystemWrapper::info(path);
  }
  std::vector<FolderEntry> list(const std::string& folder) override {
    ++calls;
    return FileSystemWrapper::list(folder);
  }

  int calls = 0;
};

struct Images {
  Images() {
    for (const char* name : {"a/one.jpg", "a/Two.PNG", "a/v1.2.jpg", "a/video/img.png", "a/folder.jpg/x",
                             "a/both.png", "b/both.jpg", "b/img.png", "elsewhere/one.jpg"}) {
      root.write(name, "");
    }
  }

  /// Relative to the root.
  std::string find(const std::string& name, bool exact, const std::string& images_override = {}) {
    ImageFinder finder(fs, images_override);
    const std::string found =
        finder.find({.image = name, .image_folders = &folders, .image_aliases = aliases}, exact);
    return found.empty() ? found : found.substr(root.path().size() + 1);
  }

  TempFolder root;
  CountingFileSystem fs;
  std::vector<std::string> folders{root / "absent", root / "a", root / "b"};
  std::vector<std::string> aliases;
};

TEST_CASE_FIXTURE(Images, "an image is found by its name, with or without an extension") {
  CHECK(find("one.jpg", true) == "a/one.jpg");
  CHECK(find("./one", true) == "a/one.jpg");
  CHECK(find("v1.2", true) == "a/v1.2.jpg");
  CHECK(find("video\\img.png", true) == "a/video/img.png");
  CHECK(find("../elsewhere/one.jpg", true) == "a/../elsewhere/one.jpg");
  CHECK(find("folder.jpg", false) == "");
  CHECK(find("", false) == "");
}

TEST_CASE_FIXTURE(Images, "another extension or letter case is a last resort") {
  CHECK(find("two.jpg", false) == "a/Two.PNG");
  CHECK(find("VIDEO/IMG.png", false) == "a/video/img.png");
  CHECK(find("both.jpg", false) == "b/both.jpg");
  CHECK(find("two.png", true) == "");
  CHECK(find("one.png", true) == "");
}

TEST_CASE_FIXTURE(Images, "an absolute path is tried as it is, then by its longest ending") {
  CHECK(find(root / "elsewhere/one.jpg", true) == "elsewhere/one.jpg");
  CHECK(find("/no such home/video/img.png", true) == "a/video/img.png");
  CHECK(find("C:\\Users\\me\\img.png", true) == "b/img.png");
}

TEST_CASE_FIXTURE(Images, "with exact names, a relative path keeps its folders") {
  CHECK(find("other video/img.png", true) == "");
  CHECK(find("other video/img.png", false) == "b/img.png");
}

TEST_CASE_FIXTURE(Images, "the override comes first, and aliases after the name") {
  CHECK(find("one.jpg", true, root / "elsewhere") == "elsewhere/one.jpg");
  CHECK(find("img.png", true, root / "elsewhere") == "b/img.png");
  aliases = {"both"};
  CHECK(find("one.jpg", true) == "a/one.jpg");
  CHECK(find("renamed.jpg", true) == "a/both.png");
}

TEST_CASE_FIXTURE(Images, "missing images cost one listing a folder") {
  ImageFinder finder(fs, "");
  for (int i = 0; i < 50; ++i) {
    const Sample sample{.image = "clip" + std::to_string(i) + "/none.jpg", .image_folders = &folders};
    CHECK(finder.find(sample, false) == "");
  }
  CHECK(fs.calls == 3);
}

}  // namespace
}  // namespace dsvalidate::test
