#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "dsvalidate/fix.h"
#include "fs/transaction.h"
#include "lint/workload.h"

namespace dsvalidate {

/// Where a fix puts one dataset, or several that share a folder.
struct Destination {
  Dataset::Layout layout = Dataset::Layout::file;
  std::string source;  ///< The first file, or the root.
  std::string path;    ///< Empty in place.
  std::string home;    ///< The folder that its transaction runs in.
  std::vector<std::size_t> jobs;

  /// Where one of the datasets' files goes. One that lies outside the root is an Error.
  std::string target(const std::string& file) const;
};

/// An Error when -o is given for several datasets, or would overwrite an input.
std::vector<Destination> plan_destinations(FileSystem& fs, const Workload& workload,
                                           const FixOptions& options);

const Destination& destination_of(const std::vector<Destination>& destinations, std::size_t job);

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

/// The output of one fix, from the first changed file until it appears. Nothing is written until a file
/// changes.
class FixOutput {
 public:
  /// Notes the state of every input, so that commit() can refuse one that changed meanwhile.
  FixOutput(FileSystem& fs, const Workload& workload, const std::vector<Destination>& destinations,
            const FixOptions& options);
  ~FixOutput();
  FixOutput(const FixOutput&) = delete;
  FixOutput& operator=(const FixOutput&) = delete;

  std::unique_ptr<Output> output_for(std::size_t job);

  /// Adds the untouched files to each copy that has a change, or that -o asks for.
  void complete(OutputGuard& guard);

  /// The input as it will be: each changed file is read from where it is staged, under its old name.
  FileSystem& preview();
  bool is_removed(const std::string& file) const { return removed_.contains(file); }

  /// Returns the folders that hold the originals.
  std::vector<std::string> commit();

 private:
  class JobOutput;
  class Preview;

  /// Starts the destination on first use.
  Transaction& transaction_for(const Destination& destination);
  void make_folders(const Destination& destination, const std::string& folder);
  void copy(const Destination& destination, const std::string& file);
  void mirror(const Destination& destination, const std::string& folder, const std::set<std::string>& labels,
              OutputGuard& guard, std::vector<std::string>& ancestors);

  FileSystem& fs_;
  const Workload& workload_;
  const std::vector<Destination>& destinations_;
  const FixOptions& options_;
  std::map<std::string, FileInfo> inputs_;
  std::map<std::string, std::unique_ptr<Transaction>> transactions_;  // By the real path of their home.
  std::map<const Destination*, Transaction*> started_;
  std::set<std::string> folders_;
  std::map<std::string, std::string> staged_;  // By input path.
  std::set<std::string> removed_;
  std::unique_ptr<Preview> preview_;
};

}  // namespace dsvalidate
