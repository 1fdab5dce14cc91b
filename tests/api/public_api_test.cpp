// A user's program: nothing of the library is included but its public header.
#include <doctest/doctest.h>
#include <dsvalidate/dsvalidate.h>

#include <algorithm>

#include "support/files.h"

namespace dsvalidate::test {
namespace {

constexpr std::string_view kHeader = "filename,width,height,class,xmin,ymin,xmax,ymax\n";

std::string table(std::string_view row) { return std::string(kHeader).append(row); }

TEST_CASE("the public API lints a dataset") {
  const TempFolder folder;
  Options options;
  options.paths = {folder.write("boxes.csv", table("a.png,200,100,cat,150,20,50,80\n"))};
  options.select = {"box-"};
  const Report report = lint(options);
  REQUIRE(report.findings.size() == 1);
  const Finding& finding = report.findings[0];
  CHECK(finding.rule == "box-swapped");
  CHECK(name_of(finding.severity) == "error");
  CHECK(finding.line == 2);
  CHECK(finding.image == "a.png");
  CHECK(finding.fix == "--swap-coords");
  CHECK(report.summary.datasets.at(0).format == "csv");
  CHECK(report.summary.reaches(Severity::error));

  options.levels["box-swapped"] = Severity::warning;
  std::size_t streamed = 0;
  CHECK_FALSE(lint(options, [&](const Finding&) { ++streamed; }).reaches(Severity::error));
  CHECK(streamed == 1);
}

TEST_CASE("a file that crashes the HDF5 library is a finding, and the caller lives") {
  const TempFolder folder;
  std::string bytes =
      read_bytes(source_path("tests/data/dlc/old-table/labeled-data/vid/CollectedData_lab.h5"));
  // A layout message: version 3, chunked, two dimensions. Given none, HDF5 1.10 divides by zero.
  bytes.at(bytes.find("\3\2\2\xf0\x11") + 2) = 0;
  Options options;
  options.paths = {folder.write("CollectedData_lab.h5", bytes),
                   folder.write("boxes.csv", table("a.png,200,100,cat,150,20,50,80\n"))};
  const Summary summary = lint(options).summary;
  CHECK(summary.by_rule.at("file-malformed") == 1);
  CHECK(summary.by_rule.at("box-swapped") == 1);
}

TEST_CASE("the public API fixes a dataset and tells each change") {
  const TempFolder folder;
  FixOptions options;
  options.lint.paths = {folder.write("boxes.csv", table("a.png,200,100,cat,150,20,50,80\n"))};
  std::vector<std::string> actions;
  const FixResult result = fix(options, [&](const Change& change) { actions.push_back(change.action); });
  CHECK(actions == std::vector<std::string>{"swap-coords"});
  CHECK(result.outputs == std::vector{folder / "boxes.fixed.csv"});
  CHECK(result.remaining.errors == 0);
  CHECK(read_bytes(folder / "boxes.fixed.csv") == table("a.png,200,100,cat,50,20,150,80\n"));
  CHECK_THROWS_AS(fix(options), Error);
}

TEST_CASE("the public API throws Error for a job that cannot be done") {
  const TempFolder folder;
  CHECK_THROWS_AS(lint({.paths = {folder / "absent.record"}}), Error);
  CHECK_THROWS_AS(MinSize::parse("16"), Error);
}

TEST_CASE("the public API lists the rules and the version") {
  CHECK(std::ranges::is_sorted(rules(), {}, &Rule::id));
  REQUIRE(find_rule("box-swapped") != nullptr);
  CHECK(find_rule("box-swapped")->effect == Effect::nan_loss);
  CHECK(find_rule("no-such-rule") == nullptr);
  CHECK(std::ranges::count(version(), '.') == 2);
}

}  // namespace
}  // namespace dsvalidate::test
