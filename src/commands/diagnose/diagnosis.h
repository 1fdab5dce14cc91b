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

/// What linting the run's data found.
struct DataEvidence {
  struct RuleHits {
    std::uint64_t count = 0;
    Finding first;                ///< The first of the most severe.
    std::set<std::string> fixes;  ///< Of all the findings.
  };

  bool checked = false;
  bool model_named = false;  ///< Otherwise the rules that need a model did not run.
  std::uint64_t images = 0;
  std::map<std::string, RuleHits> by_rule;
  std::string paths;  ///< As they would be typed in a command.
};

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

struct LogFacts;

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
