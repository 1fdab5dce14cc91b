#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "image/similar.h"
#include "model/dataset.h"
#include "model/sample.h"

namespace dsvalidate {

/// Names a sample within its dataset, the same in every pass: its batch, then its place in the batch.
using SampleKey = std::uint64_t;

/// A record is named by its file and its number instead, which hold wherever and however that file is read.
struct RecordKey {
  static constexpr int kRecordBits = 39;
  static constexpr SampleKey kMark = 1ULL << 63;

  std::uint32_t file = 0;
  std::uint64_t record = 0;

  SampleKey packed() const { return kMark | SampleKey{file} << kRecordBits | record; }
  static RecordKey of(SampleKey key) {
    return {static_cast<std::uint32_t>((key & ~kMark) >> kRecordBits), key & ((1ULL << kRecordBits) - 1)};
  }
};

/// A compact row for each image of a dataset: enough to find copies, and to cite the image once the pass is
/// over. It is the only state of a lint that grows with the data.
struct ImageIndex {
  static constexpr std::uint64_t kNoRecord = std::numeric_limits<std::uint64_t>::max();

  struct Row {
    SampleKey key = 0;
    std::uint64_t record = kNoRecord;
    std::uint64_t content = 0;     ///< Equal for equal images; 0 when the image was not seen.
    std::uint64_t perceptual = 0;  ///< 0 for none.
    std::uint64_t text = 0;        ///< Where its name, its path and its arrangement start in `texts`.
    std::uint32_t name_length = 0;
    std::uint32_t path_length = 0;  ///< Of an image file. Then `content` covers only slices of it.
    std::uint32_t file = 0;
    std::uint32_t line = 0;
    std::uint32_t splits = 0;              ///< A bit for each of `split_names` that lists it.
    SavedAs saved_as;                      ///< Set with `perceptual`.
    std::uint32_t objects = 0;             ///< Without those whose box is empty or not finite.
    std::uint32_t arrangement_length = 0;  ///< Only an image with a name of Roboflow's has one.
  };

  std::deque<Row> rows;
  std::string texts;
  std::vector<std::string> split_names;

  /// Returns the new row's number.
  std::uint64_t add(const Sample& sample, SampleKey key, const Storage& storage,
                    const std::vector<std::string>& dataset_splits);
  /// Appends rows that come later in the dataset.
  void merge(const ImageIndex& later);

  std::string_view name(const Row& row) const {
    return std::string_view(texts).substr(row.text, row.name_length);
  }
  std::string_view path(const Row& row) const {
    return std::string_view(texts).substr(row.text + row.name_length, row.path_length);
  }
  std::string_view arrangement(const Row& row) const {
    return std::string_view(texts).substr(row.text + row.name_length + row.path_length,
                                          row.arrangement_length);
  }
  std::vector<std::string> splits(const Row& row) const;

 private:
  std::uint32_t split_bits(const std::vector<std::string>& names);
};

/// What a report calls one of a dataset's files. A stream goes by the dataset's name.
inline const std::string& file_name(const Dataset& dataset, std::size_t file) {
  return file < dataset.files.size() && dataset.files[file] != "-" ? dataset.files[file] : dataset.path;
}

/// A problem that only shows once a whole dataset, or a whole run, has been read.
struct LateProblem {
  Problem problem;
  std::size_t dataset = 0;
  std::optional<std::uint64_t> row;  ///< Of the dataset's ImageIndex, for a problem of one image.
  std::string file;                  ///< For any other. Empty cites the dataset.
  std::string label;
  std::string individual;
  std::string keypoint;
  /// What a baseline knows the image by, where that is not its name. Which of two copies is the later one
  /// depends on their order.
  std::string identity;
  std::string fix;  ///< Finding::fix, where the problem's repair does not tell it.
};

/// One dataset's part in the search for copies.
struct ImagesOfDataset {
  const Dataset* dataset = nullptr;
  const ImageIndex* index = nullptr;
};

/// Hashes every byte of each of some image files.
using FileHasher = std::function<std::vector<std::uint64_t>(const std::vector<std::string>& paths)>;

/// The variant of a split-leak whose evidence is too weak to drop an image on.
inline constexpr std::string_view kUnsureLeak = "unsure";

/// image-duplicate and split-leak: one problem for each copy but the one to keep, among datasets of one
/// format. Only the files whose cheap keys collide are hashed.
void check_copies(std::span<const ImagesOfDataset> datasets, const FileHasher& hash_files,
                  const std::function<void(const LateProblem&)>& report);

}  // namespace dsvalidate
