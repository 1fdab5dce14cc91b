#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "dsvalidate/fix.h"
#include "dsvalidate/options.h"
#include "fix/sample_fix.h"
#include "fs/file_system.h"
#include "image/source.h"
#include "shards/part.h"

namespace dsvalidate::shards {

/// What Dask does for this process. Python decides nothing about the data: it answers requests, in
/// python/dsvalidate/distributed/_session.py.
class Cluster {
 public:
  /// One record file's work.
  struct Task {
    std::string command;  ///< "lint" or "fix".
    std::string file;
    std::size_t shared = 0;  ///< From share().
    std::string own;         ///< The rest of its stored::Task.
    /// The folder in which a fixed file waits for publish(). Empty when none is to be kept.
    std::string home;
  };

  /// Null unless this process was started so.
  static std::unique_ptr<Cluster> from_environment();
  Cluster();

  /// Call it first. On the client, it mostly does not return: the command starts again on a worker, where
  /// the client's own files are those of `options` and `own`.
  void settle(const Options& options, const std::vector<std::string>& own);
  /// Ends this process, and has the client run the command without a cluster.
  [[noreturn]] void hand_back();
  /// The workers' threads. 0 where they would be those of the client's own process.
  unsigned threads();

  /// For discovery: a URL with a numbered shard's name opens as empty, which spares a request for each shard.
  /// It has the root of every URL, such as s3://, as a sign that it may reach and write them.
  FileSystem& files() { return *files_; }

  /// Sends the start of a stored::Task, for one dataset's tasks to use.
  std::size_t share(const std::string& bytes);

  enum class Parts {
    apart,
    merged,  ///< Those of consecutive tasks of one dataset come as one, under the first one's number.
  };
  /// Runs them all, in any order. `read` is told the number of each, and `done` where the parts are.
  void run(const std::vector<Task>& tasks, Parts parts, const std::function<void(std::size_t)>& read,
           const std::function<void(std::size_t, const PartPlace&)>& done);

  /// One file of a fix's output.
  struct Output {
    std::string file;
    std::string home;
    std::string target;    ///< `file` itself, in place.
    bool changed = false;  ///< A task has made it. Otherwise it is a copy of `file`.
  };
  /// Returns the folders that hold the originals of a fix in place.
  std::vector<std::string> publish(const std::vector<Output>& outputs);

 private:
  std::unique_ptr<FileSystem> files_;
};

/// Has the workers look at image files. Those that they do not see, such as an archive's, are read here.
class ClusterImages final : public ImageSource {
 public:
  explicit ClusterImages(FileSystem& fs);

  std::vector<ImageInfo> files(const Dataset& dataset, std::span<const std::string> paths,
                               Look look) override;
  /// Whether the workers turned out not to share this machine's disk.
  bool disk_unseen() const { return disk_unseen_; }

 private:
  const std::string here_;
  std::atomic<bool> disk_unseen_ = false;
};

/// fix(), with a task for each record file. One round tries the repairs and gives the plan; a second rewrites
/// the files that need it. Nothing appears before the whole output has been checked.
FixResult fix_on(Cluster& cluster, FixOptions options, const ChangeSink& changed, const FindingSink& remains);

// Both ends of a cluster's tasks.

/// The start of the tasks of one dataset. `settings` is JobSettings::for_task. A lint tries the plan, if
/// there is one, and a fix carries it out.
std::string shared_task(const std::string& settings, const FixPlan* plan = nullptr, bool dry_run = false);

/// The rest of one task. `late` has the record numbers and problems of FixPlan::late for this file.
using LateDrops = std::vector<std::pair<std::uint64_t, Problem>>;
std::string own_task(FileSystem& fs, const std::string& file, const LateDrops& late = {});

/// An Error unless a task of that release is for this one.
void require_same_release(const std::string& release);

/// Looks at the files of a stored::Looks.
void run_image_task(const std::string& task, const std::string& output);

/// Makes one part of those of the task's record file and the files that follow it.
void run_merge_task(const std::string& task, const std::vector<std::string>& parts,
                    const std::string& output);

/// Lints standard input as the task's record file.
void run_lint_task(const std::string& task, unsigned jobs, const std::string& part);

/// Fixes `input` as the task's record file. It writes `output` only if something changes. The part of the
/// result goes to OUTPUT.part.
void run_fix_task(const std::string& task, const std::string& input, unsigned jobs,
                  const std::string& output);

}  // namespace dsvalidate::shards
