#include "shards/stand_ins.h"

#include <utility>

namespace dsvalidate::shards {
namespace {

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

}  // namespace

void StandIns::add(const std::string& name, std::string content) { contents_[name] = std::move(content); }

void StandIns::redirect(const std::string& name, const std::string& file) { files_[name] = file; }

std::optional<FileInfo> StandIns::info(const std::string& path) {
  if (const auto held = contents_.find(path); held != contents_.end())
    return FileInfo{.kind = FileKind::file, .size = held->second.size()};
  const auto other = files_.find(path);
  return FileSystemWrapper::info(other == files_.end() ? path : other->second);
}

std::unique_ptr<ReadableFile> StandIns::open(const std::string& path) {
  if (const auto held = contents_.find(path); held != contents_.end()) return file_holding(held->second);
  const auto other = files_.find(path);
  return FileSystemWrapper::open(other == files_.end() ? path : other->second);
}

std::vector<FolderEntry> StandIns::list(const std::string& folder) {
  return is_folder(*this, folder) ? FileSystemWrapper::list(folder) : std::vector<FolderEntry>();
}

std::string StandIns::real_path(const std::string& path) {
  return stands_in(path) ? path : FileSystemWrapper::real_path(path);
}

std::unique_ptr<ReadableFile> file_holding(std::string content) {
  return std::make_unique<HeldFile>(std::move(content));
}

}  // namespace dsvalidate::shards
