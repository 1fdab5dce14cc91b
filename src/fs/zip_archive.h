#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "fs/file_system.h"

namespace dsvalidate {

/// The files and folders that a ZIP archive unpacks to. No name in it is empty, "." or "..", or has a slash,
/// and none is a link. Safe to read from several threads at once.
class ZipArchive {
 public:
  struct Node {
    FileKind kind = FileKind::folder;
    std::uint64_t number = 0;  ///< Its own in this archive. The top folder's is 0.
    std::uint64_t member = 0;  ///< A file's, in the archive's directory.
    std::uint64_t size = 0;
    Node* parent = nullptr;
    std::map<std::string, Node*, std::less<>> children;

    /// One step along a path, which may be "." or "..". Null when it leads nowhere, or out of the archive.
    const Node* step(std::string_view name) const;
  };

  /// Reads the archive's directory. An Error if that is damaged, or past a limit. `path` is for messages.
  ZipArchive(std::shared_ptr<const ReadableFile> file, std::string path);
  ~ZipArchive();
  ZipArchive(const ZipArchive&) = delete;
  ZipArchive& operator=(const ZipArchive&) = delete;

  const Node& top() const { return nodes_.front(); }
  /// An Error for a member that is encrypted, damaged or packed in a rare way. `path` is for messages.
  std::unique_ptr<ReadableFile> open(const Node& file, const std::string& path) const;
  /// Sentences on the members that are not here, or not where their names say.
  std::vector<std::string> remarks() const;

 private:
  class Library;
  struct Oddity {
    std::uint64_t count = 0;
    std::string first;
  };

  Node* add(std::uint64_t member);
  Node& child(Node& folder, std::string_view name);
  void follow(Node& link, const std::vector<bool>& is_link);
  void charge(std::uint64_t bytes);
  void note(std::string_view what, std::uint64_t member);

  std::shared_ptr<const ReadableFile> file_;
  std::string path_;
  std::unique_ptr<Library> library_;
  std::deque<Node> nodes_;
  std::uint64_t unpacked_ = 0;
  std::map<std::string_view, Oddity> oddities_;
};

}  // namespace dsvalidate
