#include <doctest/doctest.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/file_system.h"
#include "support/files.h"

namespace dsvalidate::test {
namespace {

using doctest::Contains;
using namespace std::string_literals;

struct Disk {
  TempFolder folder;
  FileSystem& fs = local_file_system();
};

TEST_CASE_FIXTURE(Disk, "a file that shrinks once it is open does not pass for a shorter one") {
  folder.write("a", "0123456789");
  const auto file = fs.open(folder / "a");
  CHECK(read_range(*file, 8, 4) == "89");
  REQUIRE(truncate((folder / "a").c_str(), 6) == 0);
  CHECK(read_range(*file, 2, 4) == "2345");
  CHECK_THROWS_WITH(read_range(*file, 4, 4), Contains("a became shorter"));
  CHECK_THROWS_WITH(read_range(*file, 6, 4), Contains("a became shorter"));
}

TEST_CASE_FIXTURE(Disk, "a listing is sorted, and tells links, loops and FIFOs apart without blocking") {
  REQUIRE(mkfifo((folder / "d").c_str(), 0600) == 0);
  fs.symbolic_link("c", folder / "c");
  fs.symbolic_link("a", folder / "b");
  folder.write("a/file", "x");
  std::string seen;
  for (const FolderEntry& entry : fs.list(folder.path())) {
    seen += entry.name + (entry.is_link ? "@" : "") + (entry.kind == FileKind::folder ? "/" : "") +
            (entry.kind == FileKind::other ? "?" : "");
  }
  CHECK(seen == "a/b@/c@?d?");
  CHECK(fs.is_link(folder / "c"));
  CHECK_FALSE(fs.is_link(folder / "a"));
  CHECK_THROWS_AS(fs.open(folder / "d"), IoError);
  CHECK_THROWS_WITH(fs.open(folder / "a"), Contains("Is a directory"));
  CHECK(fs.real_path(folder / "b/file") == fs.real_path(folder.path()) + "/a/file");
}

TEST_CASE_FIXTURE(Disk, "an impossible name is absent, not an error") {
  const std::string file = folder.write("a", "x");
  CHECK(fs.info(file)->size == 1);
  for (const std::string& name : {file + "/b", file + "\0b"s, file + std::string(5000, 'b')}) {
    CHECK_FALSE(fs.info(name));
    CHECK_THROWS_AS(fs.open(name), IoError);
  }
}

TEST_CASE_FIXTURE(Disk, "reads stop at the end of the file, and at the limit") {
  const std::string file = folder.write("a", "abcdef");
  CHECK(read_range(*fs.open(file), 4, ~0ULL) == "ef");
  CHECK(read_range(*fs.open(file), 9, 1).empty());
  CHECK(read_file(fs, file, 6) == "abcdef");
  CHECK_THROWS_WITH(read_file(fs, file, 5), Contains("limit"));
}

TEST_CASE_FIXTURE(Disk, "small, large and copied writes keep their order") {
  std::string large;
  for (int i = 0; i < 50000; ++i) large += std::to_string(i);
  const auto source = fs.open(folder.write("source", large));
  const auto file = fs.create(folder / "a", 0640);
  file->append("<");
  file->append_from(*source, 7, 100000);
  file->append_from(*source, 1, 3);
  file->append(large);
  file->append(">");
  file->close();
  fs.sync(folder / "a");
  CHECK(read_bytes(folder / "a") == "<" + large.substr(7, 100000) + "123" + large + ">");
  CHECK(fs.info(folder / "a")->permissions == 0640);
  CHECK_THROWS_WITH(fs.create(folder / "a", {}), Contains("exists"));
  CHECK_THROWS_WITH(fs.create(folder / "b", {})->append_from(*source, 1, large.size()), Contains("shorter"));
}

TEST_CASE_FIXTURE(Disk, "a lock has one holder at a time") {
  auto lock = fs.try_lock(folder.path());
  CHECK(lock.get() != nullptr);
  CHECK(fs.try_lock(folder.path()).get() == nullptr);
  lock.reset();
  CHECK(fs.try_lock(folder.path()).get() != nullptr);
}

}  // namespace
}  // namespace dsvalidate::test
