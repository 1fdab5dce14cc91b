#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fix/output.h"
#include "fs/file_system.h"

namespace dsvalidate {

/// What the copy of a folder must hold to stand alone. It shares no file with the original, not even an
/// image: trainers save over JPEGs that they find damaged, people resize them in place, and either writes
/// through a link. Nor does a link or a path in a config lead back.
class FolderCopy {
 public:
  struct Item {
    FileKind kind = FileKind::file;  ///< `other` is a link that stays one, as its target is in the copy.
    std::string source;
    std::string real;
    std::string target;
    std::string link;  ///< The text of such a link.
  };

  /// `labels` are copied wherever they lie in it. The real paths in `unwanted` are left out.
  FolderCopy(FileSystem& fs, const Destination& destination, const std::vector<std::string>& labels,
             std::set<std::string> unwanted);

  /// Each folder comes before what it holds.
  const std::vector<Item>& items() const { return items_; }

  /// The text of a config or a list of images, with the paths that lead to the original led into the copy.
  /// Empty when `file` is neither, or has no such path.
  std::optional<std::string> repointed(const std::string& file, const ReadableFile& content,
                                       std::vector<std::string>& remarks) const;

 private:
  bool holds_label(const std::string& path) const;
  bool stands_among_labels(const std::string& file) const;
  bool is_reached(const std::string& real) const;
  void add_folder(const Item& folder, std::vector<std::string>& above);
  std::string counterpart(const std::string& place) const;
  std::string lead_into_copy(const std::string& written, const std::string& from, bool is_base) const;

  FileSystem& fs_;
  const Destination& destination_;
  std::string real_source_;
  std::string real_target_;
  std::set<std::string> labels_;
  std::set<std::string> unwanted_;
  std::vector<Item> items_;
  std::map<std::string, std::string> folders_;  // From real paths to absolute ones in the copy.
};

}  // namespace dsvalidate
