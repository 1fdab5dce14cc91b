#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "formats/yolo/config.h"
#include "formats/yolo/pairing.h"

namespace dsvalidate::yolo {

/// A text file with an image's path on each line.
struct ImageList {
  std::string file;
  std::vector<std::pair<std::uint64_t, std::size_t>> entry_on_line;
};

/// What a dataset is made of, learnt from listings and without reading its label files.
struct Survey {
  explicit Survey(FileSystem& fs) : pairing(std::make_unique<Pairing>(fs)) {}

  std::string root;
  std::string config_file;  ///< Empty when no data.yaml defines the dataset.
  Config config;            ///< With the problems of its paths added.
  std::vector<std::string> remarks;
  std::vector<std::string> pinned_settings;
  std::vector<ImageList> lists;
  std::vector<std::string> label_folders;
  std::unique_ptr<Pairing> pairing;

  const std::vector<Entry>& entries() const { return pairing->entries(); }
};

Survey survey_config(FileSystem& fs, const std::string& path);
/// The label files in a folder and under its labels/. It has no entries when there are none.
Survey survey_folder(FileSystem& fs, const Folder& folder);
Survey survey_label_file(FileSystem& fs, const std::string& path);

/// Whether a folder's text files are labels. Usually one is opened.
bool holds_label_files(FileSystem& fs, const Folder& folder, bool expected);

}  // namespace dsvalidate::yolo
