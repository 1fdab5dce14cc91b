#pragma once

#include <functional>
#include <optional>
#include <string>

#include "parts/part.h"

namespace dsvalidate::parts {

/// A folder with a part for each record file and settings. A changed file's part replaces its old one.
class PartCache {
 public:
  /// Makes the folder if it is not there.
  explicit PartCache(std::string folder);

  /// Empty unless the part is whole, and the file is as it was.
  std::optional<PartPlace> find(FileSystem& fs, const std::string& file, const std::string& settings) const;
  /// `fill` writes one part.
  PartPlace put(FileSystem& fs, const std::string& file, const std::string& settings,
                const std::function<void(FrameWriter&)>& fill) const;

 private:
  std::string entry_for(FileSystem& fs, const std::string& file, const std::string& settings) const;

  std::string folder_;
  std::string build_;
};

}  // namespace dsvalidate::parts
