#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "formats/coco/contents.h"

namespace dsvalidate::coco {

/// We find an image under a stale name. A trainer only joins its one image folder and the name as it stands.
/// Threads may share this.
class ImageNames {
 public:
  ImageNames(const Contents& contents, FileSystem& fs, const std::vector<std::string>& folders)
      : contents_(contents), fs_(fs), folders_(folders) {}

  /// Adds image-path to a sample whose file was found, if no folder makes its name lead there.
  void check(Sample& sample) const;

 private:
  /// What the other images' names say.
  struct Others {
    std::optional<std::string> root;  ///< The folder that the names which do work start from.
    std::vector<std::string> keys;    ///< Sorted. See key_of().
  };

  const Others& others() const;
  bool leads_to(const std::string& name, const std::string& file) const;
  /// Empty where the file may be another image's.
  std::string working_name(const Sample& sample) const;

  const Contents& contents_;
  FileSystem& fs_;
  const std::vector<std::string>& folders_;
  mutable std::once_flag surveyed_;
  mutable Others others_;
};

}  // namespace dsvalidate::coco
