#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "image/source.h"
#include "shards/part.h"

namespace dsvalidate::shards {

/// The folder of `--cache`. An entry is replaced whole or not at all, so runs may share it.
class CacheFolder {
 public:
  /// Makes the folder if it is not there.
  explicit CacheFolder(std::string folder);

  /// The file that is kept for `key`.
  std::string entry(const std::string& key, std::string_view extension) const;
  static void write(const std::string& entry, const std::function<void(ChunkWriter&)>& fill);
  /// Tells this program from others that have used the folder.
  const std::string& build() const { return build_; }

  // A part for each record file and settings. A changed file's part replaces its old one.

  /// Empty unless the part is whole, and the file is as it was.
  std::optional<PartPlace> find_part(FileSystem& fs, const std::string& file,
                                     const std::string& settings) const;
  /// Where to write() it.
  std::string part_entry(FileSystem& fs, const std::string& file, const std::string& settings) const;

 private:
  std::string folder_;
  std::string build_;
};

/// A table for each dataset and kind of look. It knows a file by its path and stamp, and an embedded image by
/// its bytes. What it lacks, it asks of `source`.
class ImageCache final : public ImageSource {
 public:
  ImageCache(FileSystem& fs, const CacheFolder& folder, ImageSource& source);
  ~ImageCache() override;

  std::vector<ImageInfo> files(const Dataset& dataset, std::span<const std::string> paths,
                               Look look) override;
  ImageInfo decoded(const Dataset& dataset, std::string_view bytes) override;

  /// After a whole run, each table that it used is left with only what it asked for.
  void save(bool whole_run);

  /// How many images were read, and how many were known. A second look, at a likely copy, is not counted.
  std::uint64_t read() const { return read_; }
  std::uint64_t known() const { return known_; }

 private:
  class Table;
  Table& table_of(const Dataset& dataset, Look look);

  const CacheFolder& folder_;
  ImageSource& source_;
  const std::string here_;
  std::mutex mutex_;
  std::map<std::pair<std::string, Look>, std::unique_ptr<Table>> tables_;
  std::atomic<std::uint64_t> read_ = 0;
  std::atomic<std::uint64_t> known_ = 0;
};

}  // namespace dsvalidate::shards
