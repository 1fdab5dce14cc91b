#include "base/path.h"

#include <doctest/doctest.h>

#include <ostream>

namespace dsvalidate {
namespace {

TEST_CASE("paths are joined and taken apart") {
  CHECK(path::join("a", "b") == "a/b");
  CHECK(path::join("/", "b") == "/b");
  CHECK(path::join(".", "b") == "b");
  CHECK(path::join("a", "/b") == "/b");
  CHECK(path::parent("a//b/") == "a");
  CHECK(path::parent("a") == ".");
  CHECK(path::parent("/a") == "/");
  CHECK(path::parent("/") == "/");
  CHECK(path::parent(".") == "..");
  CHECK(path::parent("..") == "../..");
  CHECK(path::name("a/b.c/") == "b.c");
  CHECK(path::stem("a.d/b.tar.gz") == "b.tar");
  CHECK(path::stem(".hidden") == ".hidden");
  CHECK(path::extension("a/B.XML") == ".xml");
  CHECK(path::extension("a.d/b").empty());
  CHECK(path::extension("..").empty());
}

TEST_CASE("no path leads out of a URL's bucket") {
  CHECK(path::parent("s3://b/x/y") == "s3://b/x");
  CHECK(path::parent("s3://b/x") == "s3://b");
  CHECK(path::parent("s3://b/") == "s3://b");
  CHECK(path::normal("s3://b//x/./y/") == "s3://b/x/y");
  CHECK(path::normal("s3://b/x/../../other") == "s3://b/other");
  CHECK(path::normal("s3://b/..") == "s3://b");
}

TEST_CASE("paths are made normal and relative") {
  CHECK(path::normal("") == ".");
  CHECK(path::normal("./a//b/../c/") == "a/c");
  CHECK(path::normal("a/../..") == "..");
  CHECK(path::forward_slashes("C:\\a\\b") == "C:/a/b");
  CHECK(path::relative("/a/b/c", "/a/d") == "../b/c");
  CHECK(path::relative("a/b", ".") == "a/b");
  CHECK(path::within("a", "a/"));
  CHECK(path::within("a/..b", "a"));
  CHECK_FALSE(path::within("ab", "a"));
  CHECK_FALSE(path::within("a/../b", "a"));
  CHECK_FALSE(path::within("/a", "a"));
}

TEST_CASE("a drive is its folder under /mnt") {
  CHECK(path::under_wsl("C:\\Users\\Me\\a.record") == "/mnt/c/Users/Me/a.record");
  CHECK(path::under_wsl("d:/Data") == "/mnt/d/Data");
  CHECK(path::under_wsl("E:") == "/mnt/e");
}

TEST_CASE("a path without a drive only has its backslashes turned") {
  CHECK(path::under_wsl("data\\a.record") == "data/a.record");
  for (const char* other : {"", "C", "c:d.png", "1:/a", "gs://bucket/a", "/data/C:/a"}) {
    CHECK(path::under_wsl(other) == other);
  }
}

}  // namespace
}  // namespace dsvalidate
