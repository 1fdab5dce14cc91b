#pragma once

#include <map>
#include <set>
#include <string>

#include "formats/yolo/inventory.h"

namespace dsvalidate::yolo {

/// Finds what a data.yaml and its lists mean, whether or not the trainer would, and notes what is used.
class Locator {
 public:
  /// `home` is the config's folder.
  Locator(FileSystem& fs, std::string home, Inventory& inventory);

  const std::string& real_home() const { return real_home_; }
  std::string absolute(const std::string& found) const;
  /// A path under the config's folder is spelled from there, however it was written.
  std::string respelled(const std::string& found) const;
  /// As written from `from`, then ever shorter ends of it under the config's folder. Empty for nothing.
  std::string locate(const std::string& written, const std::string& from);

  /// Settles where the labels of the images in `folder` are read from, given the trainer's spelling of that
  /// folder. False when the trainer looks elsewhere.
  bool pair(const std::string& folder, const std::string& spelled);
  /// Reports those of `entries` that lose their labels so. `spelled` is as for pair().
  void report_unpaired(std::span<const std::size_t> entries, const std::string& spelled,
                       const Source& source);

  void use(const std::string& labels, const std::string& images);
  void use(const std::string& folder) { places_.insert(folder); }
  /// The folders that a copy of the dataset needs.
  const std::set<std::string>& places() const { return places_; }

 private:
  bool exists(const std::string& candidate);

  FileSystem& fs_;
  std::string home_;
  std::string real_home_;
  Inventory& inventory_;
  Pairing& pairing_;
  std::set<std::string> places_;
  std::set<std::string> used_labels_;
  std::map<const Source*, std::size_t> unpaired_;  // Into Inventory::misplaced.
};

/// For folders that cannot be listed: asks for each image that the lists name and for its labels, and has
/// `pairing` take what is there for all that the folders hold.
void find_listed_files(FileSystem& fs, const std::vector<std::string>& lists, Locator& locator,
                       Pairing& pairing);

/// Adds the images that a list names, and the list with its problems.
void add_list(FileSystem& fs, const std::string& file, const Source& source, Locator& locator,
              Inventory& inventory);

}  // namespace dsvalidate::yolo
