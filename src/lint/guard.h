#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "fs/file_system.h"
#include "lint/workload.h"

namespace dsvalidate {

/// Keeps the outputs of any command off its inputs: labels, configs, lists of classes and images. Only
/// reading a dataset shows where its images are, so a file that is opened through this counts as an input
/// too.
class OutputGuard final : public FileSystemWrapper {
 public:
  /// Files or folders. Those that do not exist need no guard.
  OutputGuard(FileSystem& fs, const std::vector<std::string>& outputs);

  std::unique_ptr<ReadableFile> open(const std::string& path) override;
  void note(const std::string& input);
  /// All that is known before reading.
  void note(const Workload& workload, const Options& options);
  /// An Error if an output is an input, or holds one.
  void check() const;

 private:
  struct Guarded {
    std::string path;
    FileInfo info;
  };

  std::map<std::string, std::string> by_real_path_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Guarded> by_inode_;  // And device.
  std::mutex mutex_;
  std::string refusal_;
};

/// An Error if `output` is an input of the run. For a command that writes neither labels nor images.
void refuse_to_replace_input(FileSystem& fs, const std::string& output, const Workload& workload,
                             const Options& options);

}  // namespace dsvalidate
