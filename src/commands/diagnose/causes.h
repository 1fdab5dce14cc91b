#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "commands/diagnose/diagnosis.h"
#include "commands/diagnose/scan.h"
#include "commands/diagnose/signatures.h"

namespace dsvalidate::logs {

/// How strongly the evidence points at a cause, weakest first.
enum class Weight {
  aside,       ///< Real, but not what stopped the run.
  unlikely,    ///< Untested, and a poor fit for the way the run failed.
  open,        ///< Untested.
  first_test,  ///< Untested, and the best fit for the way the run failed.
  hinted,      ///< A weak sign points at it.
  suspected,   ///< It fits, but part of the evidence is missing.
  indicated,   ///< The log shows its usual pattern.
  shown,       ///< The log names it, or shows all that it takes.
  found,       ///< The defect is in the data.
};

struct Candidate : Cause {
  Weight weight = Weight::open;
  bool borne_out = false;  ///< By a finding in the data.
};

/// The causes under consideration.
class Candidates {
 public:
  /// Null quotes are left out. The reference is good until the next call.
  Candidate& add(const Explanation& explanation, Weight weight, std::initializer_list<const Quote*> quotes);
  bool any_reaches(Weight weight) const;
  /// Where nothing else went wrong, what was an aside is the cause, if the data bears it out.
  void settle_asides();
  /// Heaviest first; among equals, in the order added.
  std::vector<Cause> ranked() &&;

 private:
  std::vector<Candidate> all_;
};

/// The GPU, held against the framework's build. Each Fact points into the LogFacts, and is null when nothing
/// shows it.
struct Machine {
  const Fact* new_gpu = nullptr;  ///< One that builds for CUDA 10 and earlier do not know.
  const Fact* old_gpu = nullptr;
  const Fact* old_build = nullptr;  ///< Too old for `new_gpu`; without one, for CUDA 10 or earlier.
  const Fact* new_build = nullptr;
  std::string advice;  ///< Which build this GPU needs. Where none is named, which GPU needs which.
};

Machine machine_of(const LogFacts& log);

/// The exception that ended the run, or null. One that training outlived, or that follows Ctrl-C, did not.
const Quote* final_exception(const LogFacts& log);

/// The failures that a line of the log names, held against the data. Returns whether one points at the data
/// and is not borne out there.
bool add_named_failures(const LogFacts& log, const DataEvidence& data, bool loss_broke,
                        Candidates& candidates);

/// Defects in the data that could give a NaN loss.
void add_nan_defects(const LogFacts& log, const DataEvidence& data, Candidates& candidates);

/// Defects in the data that could give a crash that no signature knows.
void add_crash_defects(const LogFacts& log, const Quote& crash, const DataEvidence& data,
                       Candidates& candidates);

/// What the log itself says of a loss that broke at `failure`, and the experiments if that settles nothing.
void add_run_causes(const LogFacts& log, const Quote& failure, const DataEvidence& data,
                    Candidates& candidates);

}  // namespace dsvalidate::logs
