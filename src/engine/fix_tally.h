#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "dsvalidate/fix.h"
#include "fixes/sample_fix.h"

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

  /// Counts all but `before`, and tells the sink, which may be empty.
  void add(const Dataset& dataset, const Sample& sample, const SampleFix& fix, const ChangeSink& sink);
  void merge(const FixCounts& later);
};

/// Adds a whole dataset's counts to `result`, with a warning when a class or over a tenth of the objects
/// went. Returns whether size alone accounts for such a loss.
bool add_to_result(const Dataset& dataset, const FixCounts& counts, FixResult& result);

}  // namespace dsvalidate
