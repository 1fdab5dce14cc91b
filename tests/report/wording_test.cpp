#include "report/wording.h"

#include <doctest/doctest.h>

namespace dsvalidate {
namespace {

/// What is suggested after a lint of `paths` has found swapped corners in `datasets`. Nothing is read.
std::string suggestion(const std::vector<std::string>& paths, const std::vector<std::string>& datasets) {
  Summary summary;
  summary.errors = summary.errors_by_fix["--swap-coords"] = 1;
  for (const std::string& path : datasets) summary.datasets.push_back({.path = path, .format = "coco"});
  return fix_command(summary, {.paths = paths});
}

TEST_CASE("the datasets of one archive at a URL share a copy") {
  CHECK(suggestion({"s3://b/a.zip"}, {"s3://b/a.zip/train.json", "s3://b/a.zip/val.json"}) ==
        "dsvalidate fix s3://b/a.zip --swap-coords -o fixed");
}

TEST_CASE("each archive at a URL has a copy of its own") {
  const std::vector<std::string> datasets{"s3://b/a.zip/train.json", "s3://b/a.zip/val.json",
                                          "s3://b/c.ZIP/x.json"};
  const std::string expected =
      "dsvalidate fix s3://b/a.zip/train.json s3://b/a.zip/val.json --swap-coords -o fixed-1; "
      "dsvalidate fix s3://b/c.ZIP/x.json --swap-coords -o fixed-3";
  CHECK(suggestion({"s3://b/a.zip", "s3://b/c.ZIP"}, datasets) == expected);
  CHECK(suggestion({"s3://b/*.zip"}, datasets) == expected);
}

}  // namespace
}  // namespace dsvalidate
