#pragma once

#include <memory>
#include <string>

#include "fs/file_system.h"
#include "model/sample.h"

namespace dsvalidate {

/// Finds the image files that samples name. Each folder is listed once, so a search mostly costs no system
/// call. Safe to use from several threads at once.
class ImageFinder {
 public:
  /// `images_override` is a folder to search before each sample's own, or empty.
  ImageFinder(FileSystem& fs, std::string images_override);
  ~ImageFinder();
  ImageFinder(const ImageFinder&) = delete;
  ImageFinder& operator=(const ImageFinder&) = delete;

  /// The path of a regular file, or nothing. A name may have backslashes, lack its extension, or be a path
  /// from another machine. Unless `exact_names`, another image extension or letter case also matches.
  std::string find(const Sample& sample, bool exact_names);

 private:
  class Listings;
  std::unique_ptr<Listings> listings_;
  std::string override_;
};

}  // namespace dsvalidate
