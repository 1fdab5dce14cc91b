#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "dsvalidate/fix.h"
#include "fixes/sample_fix.h"

namespace dsvalidate {

/// Counts what a fix does to one dataset into its result, and tells the sink.
class FixTally {
 public:
  FixTally(const Dataset& dataset, FixResult& result, const ChangeSink& sink)
      : dataset_(dataset), result_(result), sink_(sink) {}

  void add(const Sample& sample, const SampleFix& fix);

  bool changed() const { return changed_; }
  std::uint64_t boxes_dropped() const { return boxes_dropped_; }

  /// Warns when a class or over a tenth of the objects went. Returns whether size alone accounts for such a
  /// loss. `before` counts the objects of each class.
  bool judge_losses(const std::map<std::string, std::uint64_t>& before);

 private:
  const Dataset& dataset_;
  FixResult& result_;
  const ChangeSink& sink_;
  bool changed_ = false;
  std::uint64_t boxes_dropped_ = 0;
  std::map<std::string, std::uint64_t> dropped_;
  std::map<std::string, std::uint64_t> dropped_for_size_;
};

/// How an object's class is named in counts: its text, else its id.
std::string class_name(const Object& object);

}  // namespace dsvalidate
