#include "dsvalidate/rules.h"

#include <doctest/doctest.h>

#include <filesystem>
#include <set>
#include <string>

#include "base/text.h"
#include "support/files.h"

namespace dsvalidate {
namespace {

std::string_view family_of(std::string_view id) { return id.substr(0, id.find('-')); }

bool has_shape_of_id(std::string_view text) {
  return text.find('-') != std::string_view::npos && !text.ends_with('-') &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz5-") == std::string_view::npos;
}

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

TEST_CASE("every rule id that readers and checks name has a page") {
  std::set<std::string_view> families;
  for (const Rule& rule : rules()) families.insert(family_of(rule.id));
  for (const char* folder : {"src/formats", "src/checks", "src/fix", "src/lint"}) {
    if (!std::filesystem::exists(test::source_path(folder))) continue;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(test::source_path(folder))) {
      if (!entry.is_regular_file()) continue;
      const std::string source = test::read_bytes(entry.path());
      for (const std::string_view literal : split(source, '"')) {
        if (literal.starts_with("dlc-models")) continue;  // a folder of a DeepLabCut project
        if (!has_shape_of_id(literal) || !families.contains(family_of(literal))) continue;
        CHECK_MESSAGE(find_rule(literal) != nullptr, entry.path().string(), " names ", literal);
      }
    }
  }
}

}  // namespace
}  // namespace dsvalidate
