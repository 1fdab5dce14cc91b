#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fs/file_system.h"
#include "model/dataset.h"
#include "model/sample.h"

namespace dsvalidate {

/// What is asked of an image file.
enum class Look : std::uint8_t {
  header,
  checksums,  ///< The header, and a PNG's checksums.
  decode,
  hash,  ///< Only ImageInfo::key, which then covers every byte.
};

ImageInfo look_at(FileSystem& fs, const std::string& file, Look look);

/// Tells what images hold, by reading them. A cache and a cluster have other ways to the same answers.
/// Safe from any thread.
class ImageSource {
 public:
  explicit ImageSource(FileSystem& fs) : fs_(fs) {}
  virtual ~ImageSource() = default;

  /// look_at() each of some files of a dataset.
  virtual std::vector<ImageInfo> files(const Dataset& dataset, std::span<const std::string> paths, Look look);
  /// decode_image() of one that lies within a label file.
  virtual ImageInfo decoded(const Dataset& dataset, std::string_view bytes);

 protected:
  FileSystem& fs() const { return fs_; }

 private:
  FileSystem& fs_;
};

}  // namespace dsvalidate
