#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "commands/diagnose/lines.h"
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

enum class Confidence {
  untested,  ///< Nothing points at it, and nothing rules it out.
  possible,
  likely,
};

struct Cause {
  std::string id;
  std::string kind;  ///< "data", "environment", "optimizer" or "config".
  Confidence confidence = Confidence::untested;
  std::string summary;
  std::vector<Quote> quotes;       ///< Lines of the log, or of a file about the machine.
  std::vector<std::string> notes;  ///< Evidence that is no single line.
  std::string advice;
};

struct Diagnosis {
  bool failed = false;
  std::string verdict;
  std::vector<Quote> failure;  ///< The lines that show it.
  std::vector<Cause> causes;   ///< Likeliest first.
  std::string data;            ///< What is known of the data, in a sentence.
  std::vector<std::string> remarks;
};

/// Ranks what could have made the run fail. It claims nothing that `log` and `data` do not show.
Diagnosis weigh(const LogFacts& log, const DataEvidence& data);

}  // namespace dsvalidate::logs

namespace dsvalidate {

/// Reads a training log and the files about its machine, lints `data` if it names any path, and
/// ranks the causes of the failure. A file named "-" is standard input. Throws Error when one cannot be read.
/// `data_arguments` stands for the data in the commands that the advice suggests.
logs::Diagnosis diagnose(const std::string& log, const std::vector<std::string>& environment,
                         const Options& data, const std::string& data_arguments);

std::string diagnosis_text(const logs::Diagnosis& diagnosis, bool colour);
std::string diagnosis_json(const logs::Diagnosis& diagnosis);

}  // namespace dsvalidate
