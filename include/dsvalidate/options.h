#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dsvalidate/finding.h"

namespace dsvalidate {

/// A least width and height for a box.
struct MinSize {
  double value = 2;
  bool in_pixels = true;  ///< Otherwise a share of the image's width or height.

  /// From "0.15", "15%" or "16px". Throws Error for anything else, a bare number of 1 or more included.
  static MinSize parse(std::string_view text);
  /// "15%" or "16px".
  std::string text() const;
};

enum class ImageCheck {
  none,
  header,  ///< Format, size, orientation and a cut-off tail.
  decode,  ///< Also every pixel, and copies that were resized or encoded again.
};

/// What to check, and against what.
struct Options {
  /// Files, folders, globs, shard specs or pipeline configs. None means the current folder.
  std::vector<std::string> paths;
  std::string input_format;          ///< Empty tells it from the content.
  std::vector<std::string> exclude;  ///< Globs for what the search of a folder passes over.

  std::vector<std::string> select;  ///< Rule ids, prefixes or globs. None means all.
  std::vector<std::string> ignore;
  std::map<std::string, std::optional<Severity>> levels;  ///< By rule id. No severity turns the rule off.

  std::string baseline;  ///< A file of known findings. Those are counted, and not reported.
  /// Accepts this run's findings and writes them here, as a new baseline. `baseline` is then not read.
  std::string write_baseline;
  bool baseline_all = false;  ///< Also accepts those whose effect is nan-loss or crash.
  std::string config;         ///< The file that these options came from, for the summary. It is not read.

  MinSize min_size;
  double min_iou = 0.3;
  std::string pipeline;   ///< An Object Detection API config, applied to every dataset.
  std::string model;      ///< A preset's name.
  std::string label_map;  ///< Empty takes the config's, or the one beside the records.
  std::string images;     ///< A folder to look in first.
  ImageCheck image_check = ImageCheck::header;

  unsigned jobs = 0;  ///< 0 uses every core. The result is the same for any number.
  /// Told how many bytes of the input have been read, by one thread at a time.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress;

  std::string encoding;  ///< That of a dataset's text files which state none, such as "gbk". Empty is UTF-8.
};

}  // namespace dsvalidate
