// Where each trainer puts an image, and its anchors on it.
#include <algorithm>
#include <cmath>

#include "trainers/anchors.h"

namespace dsvalidate {
namespace {

/// TensorFlow works in float32, which decides how a size rounds and whether an anchor touches an edge.
float f32(double value) { return static_cast<float>(value); }

Size round_up(Size size, double multiple) {
  return {std::ceil(size.width / multiple) * multiple, std::ceil(size.height / multiple) * multiple};
}

Size truncated(Size image, float scale) {
  return {std::trunc(f32(image.width) * scale), std::trunc(f32(image.height) * scale)};
}

Size resized(const Resizer& resizer, Size image) {
  const double shorter = std::min(image.width, image.height);
  const double longer = std::max(image.width, image.height);
  const float to_min = f32(resizer.min_side) / f32(shorter);
  const float to_max = f32(resizer.max_side) / f32(longer);
  switch (resizer.kind) {
    case Resizer::Kind::fixed:
      return resizer.size;
    case Resizer::Kind::keep_aspect: {
      const float scale = std::min(to_min, to_max);
      return {std::nearbyint(f32(image.width) * scale), std::nearbyint(f32(image.height) * scale)};
    }
    case Resizer::Kind::torchvision: {
      const double scale = std::min(resizer.min_side / shorter, resizer.max_side / longer);
      return {std::floor(image.width * scale), std::floor(image.height * scale)};
    }
    case Resizer::Kind::shrink:
      return truncated(image, std::min(to_max, 1.0F));
    case Resizer::Kind::enlarge:
      return truncated(image, std::max(to_min, 1.0F));
    case Resizer::Kind::identity:
      break;
  }
  return image;
}

double inception_v3_cells(double side, std::size_t map) {
  const auto unpadded_halving = [](double n) { return std::floor((n - 3) / 2) + 1; };
  double cells = unpadded_halving(unpadded_halving(unpadded_halving(side) - 2) - 2);
  for (std::size_t i = 1; i <= map; ++i) cells = i <= 2 ? unpadded_halving(cells) : std::ceil(cells / 2);
  return std::max(cells, 0.0);
}

/// In cells.
std::vector<Size> feature_maps(const Extractor& extractor, Size input) {
  const Size padded = round_up(input, extractor.pad_to_multiple);
  std::vector<Size> maps;
  for (const double stride : extractor.strides) {
    const auto cells = [&](double side) {
      return extractor.inception_v3 ? inception_v3_cells(side, maps.size()) : std::ceil(side / stride);
    };
    maps.push_back({cells(padded.width), cells(padded.height)});
  }
  return maps;
}

Size shape_of(double scale, double ratio, Size base) {
  const float root = std::sqrt(f32(ratio));
  return {f32(scale) * root * f32(base.width), f32(scale) / root * f32(base.height)};
}

/// The centres of one feature map's cells, in input pixels.
struct Cells {
  Size count;
  Size stride;
  Size offset;

  AnchorGrid tiled_with(Size shape) const {
    return {{shape.width, offset.width, stride.width, count.width},
            {shape.height, offset.height, stride.height, count.height}};
  }
};

/// Adds the grids of whichever generator it is given.
struct Tiler {
  const AnchorSettings& settings;
  Size input;
  std::vector<Size> maps;
  std::vector<AnchorGrid> grids;

  void operator()(const SsdGenerator& generator) {
    constexpr double kLowestScale = 0.1;  // Fixed in the trainer, whatever min_scale is.
    const double side = std::min(input.width, input.height);
    const Size base{generator.base.width * side, generator.base.height * side};
    const std::vector<double> scales = layer_scales(generator, maps.size());
    for (std::size_t k = 0; k < maps.size(); ++k) {
      Cells cells{maps[k], {input.width / maps[k].width, input.height / maps[k].height}};
      if (!generator.strides.empty()) cells.stride = generator.strides[k];
      cells.offset = {cells.stride.width / 2, cells.stride.height / 2};
      if (!generator.offsets.empty()) cells.offset = generator.offsets[k];
      const auto add = [&](double scale, double ratio) {
        grids.push_back(cells.tiled_with(shape_of(scale, ratio, base)));
      };
      if (k == 0 && generator.reduce_lowest_layer) {
        add(kLowestScale, 1);
        add(scales[0], 2);
        add(scales[0], 0.5);
        continue;
      }
      for (const double ratio : generator.aspect_ratios) add(scales[k], ratio);
      if (generator.interpolated_ratio > 0) {
        add(std::sqrt(scales[k] * scales[k + 1]), generator.interpolated_ratio);
      }
    }
  }

  void operator()(const MultiscaleGenerator& generator) {
    // Only SSD tells the generator its input's size, and only when that is the same for every image.
    const bool knows_size = settings.edge == EdgeAnchors::kept &&
                            (settings.resizer.kind == Resizer::Kind::fixed || settings.resizer.pad_to_square);
    double stride = std::exp2(generator.min_level);
    for (const Size& map : maps) {
      const auto offset = [&](double side) {
        return knows_size && std::fmod(side, stride) != 0 ? 0 : stride / 2;
      };
      const Cells cells{map, {stride, stride}, {offset(input.width), offset(input.height)}};
      const double base = generator.anchor_scale * stride;
      for (int k = 0; k < generator.scales_per_octave; ++k) {
        const double scale = std::exp2(static_cast<double>(k) / generator.scales_per_octave);
        for (const double ratio : generator.aspect_ratios) {
          grids.push_back(cells.tiled_with(shape_of(scale, ratio, {base, base})));
        }
      }
      stride *= 2;
    }
  }

  void operator()(const GridGenerator& generator) {
    const Cells cells{maps.front(), generator.stride, generator.offset};
    for (const double scale : generator.scales) {
      for (const double ratio : generator.aspect_ratios) {
        grids.push_back(cells.tiled_with(shape_of(scale, ratio, generator.base)));
      }
    }
  }

  void operator()(const TorchvisionGenerator& generator) {
    // It rounds the distance from the centre to each edge.
    const auto even = [](double length) { return 2 * std::nearbyint(length / 2); };
    for (std::size_t k = 0; k < maps.size(); ++k) {
      const Cells cells{maps[k],
                        {std::floor(input.width / maps[k].width), std::floor(input.height / maps[k].height)}};
      for (const double size : generator.sizes[k]) {
        for (const double ratio : generator.aspect_ratios) {
          grids.push_back(cells.tiled_with({even(size / std::sqrt(ratio)), even(size * std::sqrt(ratio))}));
        }
      }
    }
  }
};

/// How many sizes one ratio has on one map.
struct SizesOnAMap {
  double operator()(const SsdGenerator& /*generator*/) const { return 1; }
  double operator()(const MultiscaleGenerator& generator) const { return generator.scales_per_octave; }
  double operator()(const GridGenerator& generator) const {
    return static_cast<double>(generator.scales.size());
  }
  double operator()(const TorchvisionGenerator& generator) const {
    return static_cast<double>(generator.sizes.front().size());
  }
};

}  // namespace

Placement placement_for(const Resizer& resizer, Size image) {
  const Size size = resized(resizer, image);
  const Size content{std::max(size.width, 1.0), std::max(size.height, 1.0)};
  if (resizer.pad_to_square) return {content, {resizer.max_side, resizer.max_side}};
  return {content, round_up(content, resizer.pad_to_multiple)};
}

std::vector<AnchorGrid> lay_out_anchors(const AnchorSettings& settings, Size input) {
  Tiler tiler{settings, input, feature_maps(settings.extractor, input)};
  std::visit(tiler, settings.generator);
  return std::move(tiler.grids);
}

double shape_bound(const AnchorSettings& settings) {
  constexpr double kSsdExtraShapes = 3;
  const double ratios =
      std::visit([](const auto& generator) { return static_cast<double>(generator.aspect_ratios.size()); },
                 settings.generator);
  const double extra = std::holds_alternative<SsdGenerator>(settings.generator) ? kSsdExtraShapes : 0;
  return (ratios * std::visit(SizesOnAMap{}, settings.generator) + extra) *
         static_cast<double>(settings.extractor.strides.size());
}

std::vector<double> layer_scales(const SsdGenerator& generator, std::size_t layers) {
  std::vector<double> scales = generator.scales;
  if (scales.empty()) {
    const double step = (generator.max_scale - generator.min_scale) / static_cast<double>(layers - 1);
    for (std::size_t k = 0; k < layers; ++k)
      scales.push_back(generator.min_scale + step * static_cast<double>(k));
  }
  scales.push_back(1);
  scales.resize(layers + 1);
  return scales;
}

}  // namespace dsvalidate
