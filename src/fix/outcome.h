#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "dsvalidate/fix.h"
#include "fix/output.h"
#include "fix/plan.h"
#include "fix/sample_fix.h"
#include "lint/run.h"

namespace dsvalidate {

/// Objects by their class's text, else its id.
using ClassCounts = std::map<std::string, std::uint64_t>;

void count_classes(const Sample& sample, ClassCounts& counts);
void add_counts(ClassCounts& into, const ClassCounts& from);

/// What a fix did to a stretch of one dataset.
struct FixCounts {
  bool changed = false;
  std::uint64_t boxes_dropped = 0;
  std::uint64_t images_left_empty = 0;
  std::uint64_t images_partly_labelled = 0;
  std::map<std::string, std::uint64_t> changes;  ///< By action.
  ClassCounts before;
  ClassCounts dropped;
  ClassCounts dropped_for_size;
  std::vector<LeftAlone> left_alone;
  std::vector<std::string> removed_images;  ///< The files. A cluster removes none.

  /// Counts all but `before`, and tells the sink, which may be empty.
  void add(const Dataset& dataset, const Sample& sample, const SampleFix& fix, const ChangeSink& sink);
  void merge(const FixCounts& later);
};

/// An Error for options that contradict each other.
FixOptions checked_request(FixOptions options);

/// Builds the result of a fix, here or on a cluster, and stops one whose output must not appear. Call it in
/// this order. The arguments outlive it.
class FixOutcome {
 public:
  FixOutcome(const Workload& workload, const std::vector<Destination>& destinations,
             const FixOptions& options, const FixPlans& plans);

  /// For each dataset in turn.
  void add_dataset(const FixCounts& counts);
  bool is_written(const Destination& destination) const;

  /// For the lint of the output: passes each finding on, under the name that its file will have.
  FindingSink renaming(const FindingSink& sink) const;
  void check_output(Summary remaining, const std::vector<DatasetState>& states);

  /// Once the output has appeared.
  FixResult finish(FileSystem& fs, std::vector<std::string> backups);

 private:
  std::string name_in_output(std::size_t job, const std::string& name) const;
  void describe(FileSystem& fs, const Destination& destination);

  const Workload& workload_;
  const std::vector<Destination>& destinations_;
  std::vector<const Destination*> by_job_;
  const FixOptions& options_;
  const FixPlans& plans_;
  std::vector<bool> changed_;                 // By job.
  std::vector<std::uint64_t> boxes_dropped_;  // By job.
  std::set<const Destination*> changed_destinations_;
  // With their jobs, where the copy is no folder's.
  std::set<std::pair<std::size_t, std::string>> own_files_;
  FixResult result_;
};

}  // namespace dsvalidate
