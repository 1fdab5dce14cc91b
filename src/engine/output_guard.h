#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "engine/destination.h"

namespace dsvalidate {

/// Keeps --force, which makes no backup, off what the labels depend on: configs, label maps and images.
/// Only reading a dataset shows where its images are, so read through this, and then call check().
class OutputGuard final : public FileSystemWrapper {
 public:
  OutputGuard(FileSystem& fs, const Workload& workload, const std::vector<Destination>& destinations,
              const Options& options);

  std::unique_ptr<ReadableFile> open(const std::string& path) override;
  /// Takes a file or folder as an input.
  void note(const std::string& input);
  /// An Error if an output is an input, or holds one.
  void check() const;

 private:
  std::vector<std::pair<std::string, std::string>> outputs_;  // Those that exist: as written, then real.
  std::mutex mutex_;
  std::string refusal_;
};

}  // namespace dsvalidate
