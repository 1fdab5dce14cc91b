#pragma once

#include <string>
#include <vector>

#include "commands/diagnose/evidence.h"
#include "commands/diagnose/lines.h"
#include "dsvalidate/options.h"

namespace dsvalidate::logs {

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
