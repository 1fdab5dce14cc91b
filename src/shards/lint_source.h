#pragma once

#include <string>
#include <vector>

#include "commands/stats/statistics.h"
#include "model/finding.h"
#include "shards/cache.h"
#include "shards/cluster.h"
#include "shards/merge.h"
#include "shards/settings.h"
#include "shards/stand_ins.h"

namespace dsvalidate::shards {

/// How a lint gets at its record files. By default, it reads them.
struct Access {
  std::string stdin_name;
  std::string cache;
  Cluster* cluster = nullptr;
};

/// The datasets of one run of `lint` or `merge`, found and not yet read.
class LintSource {
 public:
  LintSource(Options options, Access access);
  /// For `merge`. Options::paths, if there are any, say which record files to expect.
  LintSource(Options options, const std::vector<std::string>& partial_results);

  const Workload& workload() const { return workload_; }
  const Options& options() const { return options_; }

  /// `statistics` may be null.
  Summary lint(const FindingSink& sink, StatisticsSurvey* statistics);
  /// Instead of lint(). Returns how many parts the file has.
  std::size_t write_parts(const std::string& file);

 private:
  /// Those of a cache or a cluster. Returns how many the cache had.
  std::size_t make_parts(Environment& environment, const CacheFolder* cache);
  Summary lint_with_cache(LintRun& run, Environment& environment, StatisticsSurvey* statistics);

  Options options_;
  Access access_;
  StandIns fs_;
  Workload workload_;
  PartTable table_;
};

}  // namespace dsvalidate::shards
