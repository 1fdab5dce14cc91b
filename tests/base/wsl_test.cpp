#include <doctest/doctest.h>

#include <ostream>

#include "base/path.h"

namespace dsvalidate {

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

}  // namespace dsvalidate
