#pragma once

#include <string>
#include <vector>

#include "lint/workload.h"

namespace dsvalidate::stored {
class Settings;
}

/// All, besides its bytes, that decides the findings of a record file.
namespace dsvalidate::shards {

/// A stored::Settings, serialised.
struct JobSettings {
  std::string for_part;  ///< The pipeline config and the label map are digests.
  std::string for_task;  ///< They are whole, since a worker may not see the files.
};

JobSettings settings_of(FileSystem& fs, const Job& job, const Options& options);

/// Why a part that was made with `theirs` cannot stand for a reading with `ours`: the end of a sentence that
/// starts "it was made". Empty when it can. It may have looked for more rules than we do.
std::string mismatch(const std::string& theirs, const std::string& ours);

/// The rules that `ours` has on, and that the release which made `theirs` did not have.
std::vector<std::string> rules_unknown_to(const std::string& theirs, const std::string& ours);

/// What a worker reads a file with. `settings` is as in a task, and is left as in a part.
struct WorkerSetup {
  Options options;
  Job job;
};
WorkerSetup setup_from(stored::Settings& settings, const std::string& file);

}  // namespace dsvalidate::shards
