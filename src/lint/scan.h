#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "checks/checks.h"
#include "checks/geometry.h"
#include "checks/images.h"
#include "dsvalidate/lint.h"
#include "image/finder.h"
#include "image/source.h"
#include "lint/workload.h"
#include "syntax/text_file.h"

namespace dsvalidate {

/// What every pass over a workload shares.
class Environment {
 public:
  Environment(FileSystem& file_system, const Options& given, const Workload& workload,
              std::string winner = {});

  /// Moves the progress bar. Safe from any thread.
  void advance(std::uint64_t bytes);

  EncodedFileSystem fs;
  const Options& options;
  const unsigned jobs;
  const std::string sync_from;
  ImageFinder finder;
  ImageSource* images = nullptr;  ///< A cache or a cluster. Without one, each is read as its sample comes.

 private:
  std::mutex mutex_;
  std::uint64_t done_ = 0;
  std::uint64_t total_ = 0;
};

/// Takes the samples of one batch.
class BatchHandler {
 public:
  virtual ~BatchHandler() = default;
  /// On any thread, beside the handlers of other batches.
  virtual void add(Sample& sample, SampleKey key) = 0;
  /// After the last sample: alone, and in dataset order.
  virtual void commit() = 0;
};

/// One parallel pass over one dataset: read, find and probe each image, hand over.
class Scan {
 public:
  Scan(Job& job, Environment& environment);

  Reader& reader() { return *reader_; }
  /// For this dataset's checks. `check_anchors` starts out true.
  CheckContext& context() { return context_; }

  void run(const std::function<std::unique_ptr<BatchHandler>()>& make_handler);

 private:
  /// Deals with an embedded image. Returns whether there is an image file, which is still to be looked at.
  bool find_image(Sample& sample) const;
  /// Visits each sample once its image has been looked at.
  void read(const Batch& batch, const SampleVisitor& visit) const;

  const Dataset& dataset_;
  Environment& environment_;
  ReadContext read_context_;
  std::unique_ptr<Reader> reader_;
  std::optional<ClassTable> own_classes_;
  CheckContext context_;
};

/// One sample as a lint sees it. All of it, the embedded image too, is valid only during Survey::add().
struct SampleView {
  FileSystem& fs;
  const Job& job;
  std::size_t dataset;  ///< Index into Summary::datasets.
  const Sample& sample;
  const Canvas& canvas;
  /// Those of this sample alone. Findings that span samples, such as duplicates, reach only the sink; and
  /// only there is Finding::fix emptied when a whole-dataset cause stands.
  std::span<const Finding> findings;
  const CheckContext& context;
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
