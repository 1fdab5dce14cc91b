#pragma once

#include <memory>
#include <span>

#include "checks/frame.h"
#include "dsvalidate/lint.h"
#include "engine/workload.h"

namespace dsvalidate {

/// One sample as a lint sees it. All of it, the embedded image too, is valid only during Survey::add().
struct SampleView {
  FileSystem& fs;
  const Job& job;
  std::size_t dataset;  ///< Index into Summary::datasets.
  const Sample& sample;
  const Frame& frame;
  /// Those of this sample alone. Findings that span samples, such as duplicates, reach only the sink; and
  /// only there is Finding::fix emptied when a whole-dataset cause stands.
  std::span<const Finding> findings;
};

/// Gathers something of its own from every sample of a lint: statistics, pictures, anchor coverage.
class Survey {
 public:
  virtual ~Survey() = default;
  /// An empty survey for one batch. Called on any thread, while merge() may be running.
  virtual std::unique_ptr<Survey> fork() const = 0;
  /// Called on a fork, for each sample of its batch in turn.
  virtual void add(const SampleView& view) = 0;
  /// Takes in a fork: alone, and in dataset order.
  virtual void merge(Survey& part) = 0;
};

/// lint(), with a survey riding along. The sink may be empty.
Summary lint(const Options& options, const FindingSink& sink, Survey& survey);

}  // namespace dsvalidate
