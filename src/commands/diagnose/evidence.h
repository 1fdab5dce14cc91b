#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "dsvalidate/finding.h"
#include "dsvalidate/options.h"

namespace dsvalidate::logs {

struct LogFacts;

/// What linting the run's data found, and what it could not have found.
struct DataEvidence {
  struct RuleHits {
    std::uint64_t count = 0;
    Finding first;                ///< The first of the most severe.
    std::set<std::string> fixes;  ///< Of all the findings.
  };

  bool checked = false;
  std::string model;           ///< The title of the trainer that it was held against. Empty for none.
  std::string model_from_log;  ///< The presets that the log chose, as --model takes them.
  bool screens_boxes = false;  ///< That trainer lets no bad box reach its loss.
  bool images_seen = true;
  bool decoded = false;        ///< Otherwise only the images' headers were read.
  std::uint64_t unopened = 0;  ///< Images whose bytes were not looked at.
  bool narrowed = false;       ///< The user turned rules off, or changed their levels.
  std::uint64_t images = 0;
  std::map<std::string, RuleHits> by_rule;
  std::map<std::string, std::string> unchecked;  ///< By rule: why it did not run, to follow "since".
  std::vector<std::string> remarks;              ///< The lint's.
  std::string paths;                             ///< As they would be typed in a command.
};

/// Lints what `options` names, if anything: as the log's trainer loads it, unless they name a model.
DataEvidence check_data(const LogFacts& log, Options options, const std::string& arguments);

/// What is known of the data. With `in_doubt`, the log speaks against it, so it is not called clean.
std::string describe_data(const DataEvidence& data, bool in_doubt);

}  // namespace dsvalidate::logs
