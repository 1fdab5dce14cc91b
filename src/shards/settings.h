#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "fs/file_system.h"
#include "lint/workload.h"

namespace dsvalidate::parts {

/// Gives content to names that are not files on this machine, so that discovery and the readers can treat
/// them as files. Add them all before any other thread uses it.
class StandIns final : public FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;

  void add(const std::string& name, std::string content = {});
  /// The content is that of a real file.
  void redirect(const std::string& name, const std::string& file);
  bool stands_in(const std::string& name) const { return contents_.contains(name) || files_.contains(name); }

  std::optional<FileInfo> info(const std::string& path) override;
  std::unique_ptr<ReadableFile> open(const std::string& path) override;
  /// The folder of a stand-in need not exist.
  std::vector<FolderEntry> list(const std::string& folder) override;
  std::string real_path(const std::string& path) override;

 private:
  std::map<std::string, std::string> contents_;
  std::map<std::string, std::string> files_;
};

std::unique_ptr<ReadableFile> file_holding(std::string content);

}  // namespace dsvalidate::parts

namespace dsvalidate::stored {
class Settings;
}

/// All, besides its bytes, that decides the findings of a record file.
namespace dsvalidate::parts {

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

}  // namespace dsvalidate::parts
