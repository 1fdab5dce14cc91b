#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/dlc/config.h"
#include "formats/dlc/csv_labels.h"
#include "formats/dlc/h5_labels.h"
#include "formats/format.h"
#include "fs/file_system.h"
#include "model/dataset.h"

namespace dsvalidate::dlc {

/// A CSV and the .h5 of the same stem, as indices into Dataset::files. One of them may be absent.
struct PairFiles {
  std::optional<std::uint32_t> csv;
  std::optional<std::uint32_t> h5;

  std::uint32_t first() const { return csv ? *csv : *h5; }
};

bool has_h5_extension(std::string_view path);
bool has_yaml_extension(std::string_view path);

/// All of a dataset's files but its config, in order.
std::vector<PairFiles> pair_files(FileSystem& fs, const Dataset& dataset);

/// The two copies of one folder's labels, as far as they can be read.
struct LabelPair {
  struct Fault {
    std::uint32_t file = 0;
    std::string cause;
    std::uint64_t line = 0;
  };

  PairFiles files;
  std::optional<CsvLabels> csv;
  std::optional<H5Labels> h5;
  std::string h5_bytes;
  std::vector<Fault> faults;
  bool from_h5 = false;  ///< Samples come from the .h5, and the CSV is the twin.

  LabelPair(const Dataset& dataset, const ReadContext& context, PairFiles pair, hdf5::Extractor& extractor);

  bool readable() const { return csv || h5; }
  bool both() const { return csv && h5; }
  std::uint32_t source_file() const { return from_h5 ? *files.h5 : *files.csv; }
  const Table& source() const { return from_h5 ? h5->table : csv->table; }
  const Table& twin() const { return from_h5 ? csv->table : h5->table; }
};

inline constexpr std::string_view kLabeledData = "labeled-data";

/// Where a label file lies.
struct Location {
  std::string folder;
  std::string root;         ///< What its frames' paths start from: the project, or else `folder`.
  std::string video;        ///< The folder's name, when that is labeled-data/VIDEO.
  bool in_project = false;  ///< It lies in labeled-data, or in a folder there.

  Location(FileSystem& fs, const std::string& file);
};

/// What all the label files of a dataset are held against.
struct Project {
  std::optional<Config> config;
  std::optional<std::uint32_t> config_file;  ///< Its index, when it is among the dataset's files.
  /// Empty when DeepLabCut trains on every folder, as it does when no entry of video_sets has labels.
  std::set<std::string> accounted_videos;

  Project(FileSystem& fs, const Dataset& dataset);

  bool has_usable_config() const { return config && config->fault.empty(); }
};

/// A file's name without its extension, and without the ".fixed" of a fixed copy.
std::string_view original_stem(std::string_view file);

bool has_label_name(std::string_view file);

/// Gives a batch for each CSV with its .h5: notices about the files, then a sample a frame.
std::unique_ptr<Reader> open_reader(const Dataset& dataset, const ReadContext& context);

/// Makes each edit in the copy that was read, and in its twin wherever the two agreed beforehand. Only
/// SyncCopies overwrites what they disagree on. The arguments outlive the rewriter.
std::unique_ptr<Rewriter> make_rewriter(const Dataset& dataset, const ReadContext& context,
                                        const std::vector<PairFiles>& pairs, Output& output);

}  // namespace dsvalidate::dlc
