#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dsvalidate/options.h"
#include "fs/file_system.h"
#include "model/geometry.h"
#include "trainers/anchors.h"

namespace dsvalidate {

/// A valid box, with the size of its image where that is known.
struct SizedBox {
  Rect fractions;
  std::optional<Size> image;
};

/// Looks for generator settings under which more of `boxes` reach `threshold`, with at most twice the anchors
/// on an image of size `usual`. The resizer and the network stay as they are. The result is the best that was
/// found, which may be no better than the model's own, and each of its numbers survives being written to a
/// config. `model` must have anchors for `usual` and for each box. The time grows with the boxes, so give a
/// sample.
AnchorSettings search_anchors(const AnchorModel& model, std::span<const SizedBox> boxes, double threshold,
                              std::optional<Size> usual);

/// One field of an anchor generator that is to change, with its values as the trainer spells them.
struct SettingChange {
  std::string field;
  bool is_list = false;
  std::vector<std::string> before;  ///< Empty for a list that was not given.
  std::vector<std::string> after;
};

/// Where two settings of one kind of generator differ, among the fields that search_anchors() moves.
std::vector<SettingChange> changed_settings(const AnchorSettings& before, const AnchorSettings& after);

/// The bytes of the pipeline config `original`, with the changes made in its anchor generator. Every other
/// value, the comments, the layout and the encoding stay. `path` is for messages.
std::string rewrite_config(const std::string& path, const std::string& original,
                           const std::vector<SettingChange>& changes);

/// How many boxes of one kind reach the matcher's threshold.
struct MatchTally {
  std::string name;
  std::uint64_t boxes = 0;
  std::uint64_t matched = 0;
  std::uint64_t matched_after = 0;  ///< With the proposal.
};

/// One choice of anchors, on the commonest image size.
struct AnchorFigures {
  std::uint64_t count = 0;
  std::optional<Size> smallest_box;  ///< In input pixels. Empty when every anchor is pruned.
};

/// The boxes that stay unmatched because they fall between the anchors of the finest feature map.
struct BetweenAnchors {
  std::uint64_t boxes = 0;
  double stride = 0;       ///< In input pixels.
  double enlargement = 0;  ///< Of the input, as the median such box needs it.
};

/// How well a model's anchors cover some datasets, and what would cover them better.
struct AnchorCoverage {
  std::vector<std::string> datasets;
  std::string model;
  bool model_assumed = false;
  std::string config;  ///< The pipeline config that the model came from. Empty for a preset.
  double threshold = 0;

  std::optional<Size> usual_image;  ///< The commonest size, where any is known.
  Size content;                     ///< What it is resized to.
  Size input;                       ///< The same with padding.

  MatchTally total;
  std::vector<MatchTally> by_class;  ///< Largest first.
  std::vector<MatchTally> by_size;   ///< Smallest boxes first.
  std::uint64_t invalid = 0;         ///< Boxes left out because they have an error.
  std::uint64_t unsized = 0;         ///< Boxes left out because their image's size is needed and unknown.
  std::vector<double> best_iou;      ///< On request: one a box in dataset order, NaN for one left out.

  AnchorFigures before;
  std::vector<SettingChange> changes;  ///< The proposal. Empty when nothing matches more.
  AnchorFigures after;
  BetweenAnchors between;

  std::vector<std::string> remarks;
  std::string written;  ///< The config that was written with the changes, if any.
};

struct AnchorRequest {
  bool per_box = false;
  std::string write_config;  ///< Where the user's config goes, with the proposal in it. Empty writes none.
  bool force = false;        ///< That file may exist.
};

/// Holds the datasets' boxes against their model's anchors, and searches for better ones. With no model
/// named, it takes the default's. A model without anchors, or no box to measure, is an Error.
AnchorCoverage measure_anchors(FileSystem& fs, const Options& options, const AnchorRequest& request);

std::string anchors_text(const AnchorCoverage& coverage, bool colour);
std::string anchors_json(const AnchorCoverage& coverage);

}  // namespace dsvalidate
