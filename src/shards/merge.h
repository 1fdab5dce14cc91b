#pragma once

#include <string>
#include <vector>

#include "commands/stats/statistics.h"
#include "lint/run.h"
#include "shards/part.h"
#include "shards/settings.h"
#include "shards/stand_ins.h"

namespace dsvalidate::shards {

/// By job, then by file. A job that is to be read has none. A part of several files stands at the first.
using PartTable = std::vector<std::vector<PartPlace>>;

/// Only record files make parts: what is found in the other formats depends on image files and on each other.
bool has_parts(const Job& job);
/// An Error unless it has. `doing` ends "only TFRecord files can be".
void require_parts(const Job& job, std::string_view doing);

/// Gives `run` each dataset of the workload, from its parts or by reading it. The result is that of reading
/// them all. `statistics` may be null.
void add_datasets(LintRun& run, const Workload& workload, const PartTable& table,
                  StatisticsSurvey* statistics);

/// The parts in these files, and in the files of these folders. Two of one record file are an Error, as are
/// parts from different releases.
std::vector<StoredPart> gather_parts(const std::vector<std::string>& paths);

/// Gives each record file its part. One that is missing, left over, or made from other settings or data is an
/// Error.
PartTable assign_parts(const std::vector<StoredPart>& parts, const Workload& workload, const Options& options,
                       std::vector<std::string>& remarks);

/// The paths to lint: those `expected`, or with none, the parts' own. Files that are not at hand get
/// stand-ins. It is an Error if their numbers promise shards that have no part.
std::vector<std::string> stand_in_for_records(StandIns& fs, const std::vector<std::string>& expected,
                                              const std::vector<StoredPart>& parts);

}  // namespace dsvalidate::shards
