#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/destination.h"
#include "engine/output_guard.h"
#include "io/transaction.h"

namespace dsvalidate {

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
