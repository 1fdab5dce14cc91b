#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fs/file_system.h"

namespace dsvalidate::shards {

class HeldFile final : public ReadableFile {
 public:
  explicit HeldFile(std::string content) : content_(std::move(content)) {}

  std::uint64_t size() const override { return content_.size(); }
  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const override {
    return offset < content_.size() ? content_.copy(buffer.data(), buffer.size(), offset) : 0;
  }

 private:
  std::string content_;
};

/// Gives content to names that are not files on this machine, so that discovery and the readers can treat
/// them as files. Add them all before any other thread uses it.
class StandIns final : public FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;

  void add(const std::string& name, std::string content = {}) { contents_[name] = std::move(content); }
  /// The content is that of a real file.
  void redirect(const std::string& name, const std::string& file) { files_[name] = file; }
  bool stands_in(const std::string& name) const { return contents_.contains(name) || files_.contains(name); }

  std::optional<FileInfo> info(const std::string& path) override {
    if (const auto held = contents_.find(path); held != contents_.end())
      return FileInfo{.kind = FileKind::file, .size = held->second.size()};
    const auto other = files_.find(path);
    return FileSystemWrapper::info(other == files_.end() ? path : other->second);
  }

  std::unique_ptr<ReadableFile> open(const std::string& path) override {
    if (const auto held = contents_.find(path); held != contents_.end())
      return std::make_unique<HeldFile>(held->second);
    const auto other = files_.find(path);
    return FileSystemWrapper::open(other == files_.end() ? path : other->second);
  }

  /// The folder of a stand-in need not exist.
  std::vector<FolderEntry> list(const std::string& folder) override {
    return is_folder(*this, folder) ? FileSystemWrapper::list(folder) : std::vector<FolderEntry>();
  }

  std::string real_path(const std::string& path) override {
    return stands_in(path) ? path : FileSystemWrapper::real_path(path);
  }

 private:
  std::map<std::string, std::string> contents_;
  std::map<std::string, std::string> files_;
};

}  // namespace dsvalidate::shards
