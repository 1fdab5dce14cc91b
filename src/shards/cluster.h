#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "dsvalidate/fix.h"
#include "dsvalidate/options.h"
#include "fix/sample_fix.h"
#include "fs/file_system.h"
#include "shards/part.h"

namespace dsvalidate::shards {

/// The Python process that started this one, to lend it fsspec and Dask. It decides nothing: it answers
/// requests on a socket. Both ends ship together, so the protocol is no public interface. The other end is
/// python/dsvalidate/distributed/_session.py.
class Cluster {
 public:
  using Message = std::vector<std::string>;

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
  explicit Cluster(int socket);

  /// URLs, through fsspec, and this machine's files. It serves discovery: a file with a numbered shard's name
  /// opens as empty, which spares a request for each shard.
  FileSystem& files() { return *files_; }

  /// Sends the start of a stored::Task, for many tasks to use.
  std::size_t share(const std::string& bytes);
  /// Runs them all. `done` is told each one's number and where its part is, in any order.
  void run(const std::vector<Task>& tasks, const std::function<void(std::size_t, const PartPlace&)>& done);

  /// One file of a fix's output.
  struct Output {
    std::string file;
    std::string home;
    std::string target;    ///< `file` itself, in place.
    bool changed = false;  ///< A task has made it. Otherwise it is a copy of `file`.
  };
  /// Returns the folders that hold the originals of a fix in place.
  std::vector<std::string> publish(const std::vector<Output>& outputs);

  /// A failure at the other end is an Error with its message.
  Message ask(const Message& request);

 private:
  int socket_;
  std::mutex mutex_;
  std::unique_ptr<FileSystem> files_;
};

/// Turns file:// URLs into paths, and refuses a stream.
void prepare_for_cluster(Options& options);

/// A file:// URL as a path; any other as it is.
std::string without_file_scheme(const std::string& path);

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

/// Lints standard input as the task's record file.
void run_lint_task(const std::string& task, unsigned jobs, const std::string& part);

/// Fixes `input` as the task's record file. It writes `output` only if something changes. The part of the
/// result goes to OUTPUT.part.
void run_fix_task(const std::string& task, const std::string& input, unsigned jobs,
                  const std::string& output);

}  // namespace dsvalidate::shards
