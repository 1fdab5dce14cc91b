#pragma once

#include <vector>

#include "trainers/anchor_settings.h"
#include "trainers/anchors.h"

/// Where the trainers put an image and its anchors.
namespace dsvalidate {

InputFrame frame_for(const Resizer& resizer, Size image);

/// Before any is pruned or clipped.
std::vector<AnchorGrid> lay_out_anchors(const AnchorSettings& settings, Size input);

/// How many grids lay_out_anchors() gives at most, without making them.
double shape_bound(const AnchorSettings& settings);

/// The scale of each of `layers` feature maps, and the one after the last.
std::vector<double> layer_scales(const SsdGenerator& generator, std::size_t layers);

}  // namespace dsvalidate
