#include "dsvalidate/rules.h"

#include <doctest/doctest.h>

#include <string>

namespace dsvalidate {
namespace {

TEST_CASE("every page has its header and its sections") {
  REQUIRE(!rules().empty());
  for (const Rule& rule : rules()) {
    const std::string page(rule.page);
    CAPTURE(page);
    CHECK(find_rule(rule.id) == &rule);
    CHECK(page.starts_with("# " + std::string(rule.id) + "\n"));
    for (const char* heading : {"\n## What it finds\n", "\n## What trainers do\n", "\n## The way out\n"}) {
      CHECK(page.find(heading) != std::string::npos);
    }
    CHECK(!rule.summary.empty());
    CHECK(!rule.consequence.empty());
    CHECK(rule.consequence.find('"') == std::string_view::npos);
    CHECK(page.find("--min-size 0.15") == std::string::npos);
  }
}

TEST_CASE("only errors are said to give a NaN loss") {
  for (const Rule& rule : rules()) {
    if (rule.effect == Effect::nan_loss) CHECK(rule.severity == Severity::error);
  }
  CHECK(find_rule("box-too-small")->effect == Effect::advice);
  CHECK(find_rule("box-no-anchor")->effect == Effect::advice);
}

}  // namespace
}  // namespace dsvalidate
