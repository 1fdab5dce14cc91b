#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "dsvalidate/fix.h"
#include "fs/transaction_set.h"
#include "lint/workload.h"

namespace dsvalidate {

/// Where a fix puts one dataset, or several that share a folder.
struct Destination {
  Dataset::Layout layout = Dataset::Layout::file;
  std::string source;  ///< The first file, or the root.
  std::string path;    ///< Empty in place.
  std::string home;    ///< The folder that its transaction runs in.
  std::vector<std::size_t> jobs;
  bool always = false;  ///< Written even when nothing changes: -o asks for it, or --force must renew it.

  /// Where one of the datasets' files goes. One that lies outside the root is an Error.
  std::string target(const std::string& file) const;
  /// Whether a file goes wherever the datasets' own do.
  bool takes(const std::string& file) const;
  /// What to train on afterwards. It is `path`, unless that is a whole archive's copy.
  std::string place_of(const Dataset& dataset) const;
};

/// An Error when -o is given for several datasets, or would overwrite an input.
std::vector<Destination> plan_destinations(FileSystem& fs, const Workload& workload,
                                           const FixOptions& options);

/// For a list of classes that lies outside its dataset.
Destination destination_of_list(const std::string& file, const FixOptions& options);

/// Each job's. They point into `destinations`.
std::vector<const Destination*> destinations_by_job(const std::vector<Destination>& destinations);

/// The files and folders that the copies take, for an OutputGuard.
std::vector<std::string> files_written(const std::vector<Destination>& destinations,
                                       const Workload& workload);

class FolderCopy;
class OutputGuard;

/// The output of one fix, from the first changed file until it appears. Nothing is written until a file
/// changes.
class FixOutput {
 public:
  /// Notes the state of every input, so that commit() can refuse one that changed meanwhile.
  FixOutput(FileSystem& fs, const Workload& workload, const std::vector<Destination>& destinations,
            const FixOptions& options, OutputGuard& guard);
  ~FixOutput();
  FixOutput(const FixOutput&) = delete;
  FixOutput& operator=(const FixOutput&) = delete;

  const Destination& destination_of(std::size_t job) const { return *by_job_[job]; }
  std::unique_ptr<Output> output_for(std::size_t job);
  /// Leaves a file in a job's folder out of the copy, or moves it to the backup.
  void remove(std::size_t job, const std::string& file);
  /// Gives a job's list of classes new content, also after its rewriter has.
  void replace_list(std::size_t job, const std::string& file, std::string_view bytes);

  /// The input as it will be: each changed file is read from where it is staged, under its old name.
  FileSystem& preview();
  bool is_removed(const std::string& file) const { return removed_.contains(file); }
  /// What the preview calls a file, which may have moved.
  std::string place_of(const std::string& file) const;

  /// Adds the untouched files to each copy, which ends the preview. Returns what the user should know.
  std::vector<std::string> complete();
  /// Returns the folders that hold the originals.
  std::vector<std::string> commit();

 private:
  class JobOutput;
  class Preview;
  /// What became of a file that is now known by its real path.
  struct Change {
    const Transaction* by = nullptr;
    std::string staged;  ///< Empty when it was removed.
  };

  /// Starts the destination on first use.
  Transaction& transaction_for(const Destination& destination);
  std::unique_ptr<WritableFile> move(std::size_t job, const std::string& file, const std::string& place);
  /// Starts `folder` and those above it, where the input lacks them.
  void add_folders(const Destination& destination, const std::string& folder, const std::string& like);
  std::vector<std::string> inputs_of(const Destination& destination) const;
  std::string real_name(const std::string& file) const;
  void fill(const Destination& destination, const FolderCopy& copy, std::vector<std::string>& remarks);
  void drop_caches(const Destination& destination);

  FileSystem& fs_;
  const Workload& workload_;
  const std::vector<Destination>& destinations_;
  std::vector<const Destination*> by_job_;
  const FixOptions& options_;
  OutputGuard& guard_;
  std::map<std::string, FileInfo> inputs_;
  TransactionSet transactions_;
  std::deque<Destination> lists_;  // Those outside their datasets.
  std::map<const Destination*, Transaction*> started_;
  std::map<const Destination*, std::unique_ptr<FolderCopy>> copies_;
  std::map<std::string, std::string> staged_;  // By input path.
  std::set<std::string> removed_;
  std::map<std::string, std::string> places_;  // Of the files that moved, by input path.
  std::map<std::string, std::string>
      added_;  // Where new files and folders are staged, by their real paths to be.
  std::map<std::string, Change> changes_;  // By real_name().
  std::set<std::string> far_caches_;
  std::unique_ptr<Preview> preview_;
};

}  // namespace dsvalidate
