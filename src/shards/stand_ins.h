#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fs/file_system.h"

namespace dsvalidate::shards {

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

}  // namespace dsvalidate::shards
