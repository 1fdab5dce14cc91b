#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fs/file_system.h"
#include "model/sample.h"

namespace dsvalidate {

/// We find an image under a stale name. A trainer only joins its one image folder and the name as it stands.
/// Threads may share this.
class ImageNames {
 public:
  /// Gives each image's name. It is called only once a name is found to be stale.
  using Lister = std::function<std::vector<std::string>()>;

  /// Where no name works, new ones start from `home`, if that holds the file, and else from one of `folders`.
  ImageNames(FileSystem& fs, const std::vector<std::string>& folders, std::string home, Lister all)
      : fs_(fs), folders_(folders), home_(std::move(home)), all_(std::move(all)) {}

  /// image-path, with no repair yet, for a sample whose file was found, if no folder makes its name lead
  /// there.
  std::optional<Problem> check(const Sample& sample, std::string_view field) const;
  /// What to write in its place. Empty where the file may be another image's.
  std::string working_name(const Sample& sample) const;

 private:
  /// What the other images' names say.
  struct Others {
    std::optional<std::string> root;  ///< The folder that the names which do work start from.
    std::vector<std::string> keys;    ///< Sorted. See key_of().
  };

  const Others& others() const;
  bool leads_to(const std::string& name, const std::string& file) const;

  FileSystem& fs_;
  const std::vector<std::string>& folders_;
  std::string home_;
  Lister all_;
  mutable std::once_flag surveyed_;
  mutable Others others_;
};

}  // namespace dsvalidate
