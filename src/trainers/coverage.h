#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/geometry.h"
#include "trainers/config_writer.h"

namespace dsvalidate {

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

}  // namespace dsvalidate
