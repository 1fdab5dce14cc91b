#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/format.h"

namespace dsvalidate {

/// A kind of file that holds labels, or may, and that no format reads.
struct UnreadKind {
  std::string_view name;
  std::string_view advice = "export the labels as COCO, YOLO or Pascal VOC";
};

/// For a file that no format recognises. `head` is its start, as stored. Null when it is of no known kind.
const UnreadKind* unread_kind_of(const std::string& path, std::string_view head);

/// The same for one that the user named, which may also be sound JSON, XML or HDF5 that is plainly not ours.
const UnreadKind* unread_kind_of_named(FileSystem& fs, const std::string& path, std::string_view head);

/// Gathers such files during a search.
class UnreadFiles {
 public:
  void note(const std::string& file, const UnreadKind& kind);
  /// Goes by names alone, so it suits every listing.
  void note_names(const std::string& folder, const std::vector<FolderEntry>& entries);
  /// Takes out of a listing the rows of numbers that would pass for broken YOLO labels.
  void take_lookalikes(FileSystem& fs, const std::string& folder, std::vector<FolderEntry>& entries);
  /// Looks into the files that no format took.
  void note_contents(FileSystem& fs, const Folder& folder);
  /// For one that is read after all.
  void forget(const std::string& file);

  /// One for each kind.
  std::vector<std::string> sentences() const;

 private:
  std::map<std::string, const UnreadKind*> files_;
};

}  // namespace dsvalidate
