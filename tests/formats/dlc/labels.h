#pragma once

#include <doctest/doctest.h>

#include <string>
#include <string_view>

#include "formats/format.h"
#include "support/files.h"
#include "support/formats.h"

namespace dsvalidate::test {

inline constexpr const char* kCsvName = "labeled-data/vid/CollectedData_lab.csv";
inline constexpr const char* kH5Name = "labeled-data/vid/CollectedData_lab.h5";

/// A scratch copy of one of the pairs that pandas wrote into tests/data/dlc.
struct PandasPair {
  TempFolder folder;
  std::string csv;
  std::string h5;

  explicit PandasPair(const std::string& name)
      : csv(folder.copy(source_path("tests/data/dlc/" + name + "/" + kCsvName), kCsvName)),
        h5(folder.copy(source_path("tests/data/dlc/" + name + "/" + kH5Name), kH5Name)) {}

  /// Replaces the first `before` in the CSV.
  void edit_csv(std::string_view before, std::string_view after) const {
    std::string text = read_bytes(csv);
    REQUIRE(text.find(before) != std::string::npos);
    folder.write(kCsvName, text.replace(text.find(before), before.size(), after));
  }

  Loaded load(const std::string& sync_from = {}) const {
    return load_file(dlc_format(), csv, {.sync_from = sync_from});
  }

  void fix(const Editor& editor, const std::string& sync_from = {}) const {
    const Dataset dataset = dlc_format().from_file(local_file_system(), csv);
    for (const auto& [file, bytes] : rewrite(dlc_format(), dataset, editor, {.sync_from = sync_from})) {
      folder.write(file == 0 ? kCsvName : kH5Name, bytes.value());
    }
  }
};

inline std::vector<Sample> frames_of(const Loaded& loaded) {
  std::vector<Sample> frames = loaded.samples;
  std::erase_if(frames, [](const Sample& sample) { return sample.kind != Sample::Kind::image; });
  return frames;
}

/// The first problem with this rule, which must be there.
inline Problem problem_of(const Loaded& loaded, std::string_view rule) {
  for (const Sample& sample : loaded.samples) {
    for (const Problem& problem : sample.problems) {
      if (problem.rule == rule) return problem;
    }
  }
  FAIL("no ", std::string(rule));
  return {};
}

inline void check_says(const Loaded& loaded, std::string_view rule, const char* words) {
  CHECK(problem_of(loaded, rule).message.c_str() == doctest::Contains(words));
}

}  // namespace dsvalidate::test
