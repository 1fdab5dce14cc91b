#include "trainers/anchors.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "dsvalidate/error.h"

namespace dsvalidate {
namespace {

constexpr double kMostShapes = 5000;
constexpr double kMostAnchors = 20e6;  // The largest published model has under half a million.
constexpr double kLongestImageSide = 1e6;
constexpr std::size_t kCachedSets = 1024;
/// Keeps rounding from making a bound tighter than the value that it bounds.
constexpr double kSlack = 1 - 1e-9;

struct Stretch {
  double from = 0;
  double to = 0;
};

/// The last stretch whose centre is not past `position`, or else the first.
double index_before(const AnchorRow& row, double position) {
  const double index = std::min((position - row.first) / row.stride, row.count - 1);
  return index > 0 ? static_cast<double>(static_cast<std::int64_t>(index)) : 0;
}

Stretch stretch_at(const AnchorRow& row, double index) {
  const double centre = row.first + index * row.stride;
  return {centre - row.length / 2, centre + row.length / 2};
}

Stretch nearest_stretch(const AnchorRow& row, double from, double to) {
  return stretch_at(row, index_before(row, (from + to + row.stride) / 2));
}

Stretch clip(Stretch stretch, double side) {
  return {std::max(stretch.from, 0.0), std::min(stretch.to, side)};
}

/// The clipped stretches among which a box's best one lies. As a stretch slides, IoU only turns where one of
/// its ends passes the box's or the input's, so the best is next to one of those four places.
class Candidates {
 public:
  Candidates(const AnchorRow& row, double from, double to, double side) {
    if (from >= row.length && to + row.length <= side) {
      stretches_[count_++] = clip(nearest_stretch(row, from, to), side);
      return;
    }
    const double half = row.length / 2;
    for (const double centre : {half, from + half, to - half, side - half}) {
      const double index = index_before(row, centre);
      for (const double near : {index, std::min(index + 1, row.count - 1)}) {
        const Stretch stretch = clip(stretch_at(row, near), side);
        if (stretch.from < to && stretch.to > from) stretches_[count_++] = stretch;
      }
    }
  }

  const Stretch* begin() const { return stretches_.data(); }
  const Stretch* end() const { return stretches_.data() + count_; }

 private:
  std::array<Stretch, 8> stretches_;
  std::size_t count_ = 0;
};

AnchorMatch match(const Rect& box, Stretch x, Stretch y) {
  const Rect anchor{x.from, y.from, x.to, y.to};
  return {iou(box, anchor), anchor};
}

/// Leaves the stretches that lie within [0, side]. The trainer decides that in float32.
void prune(AnchorRow& row, double side) {
  const auto half = static_cast<float>(row.length / 2);
  const auto centre = [&](double index) { return static_cast<float>(row.first + index * row.stride); };
  double first = index_before(row, half);
  if (centre(first) - half < 0) ++first;
  double last = std::min(index_before(row, side - half) + 1, row.count - 1);
  while (last >= first && centre(last) + half > side) --last;
  row.first += first * row.stride;
  row.count = std::max(last - first + 1, 0.0);
}

double area_of(const AnchorGrid& grid) { return grid.x.length * grid.y.length; }

/// Whether an anchor of this shape could reach `iou` with the box, wherever it lay. Clipping can only shrink
/// it, which may help.
bool could_reach(const AnchorGrid& grid, const Rect& box, double iou, bool clipped) {
  const double overlap = std::min(grid.x.length, box.width()) * std::min(grid.y.length, box.height());
  const double united = box.width() * box.height() + (clipped ? 0 : area_of(grid) - overlap);
  return overlap >= iou * kSlack * united;
}

bool has_area(const Rect& box) {
  return box.width() > 0 && box.height() > 0 && std::isfinite(box.width() * box.height());
}

/// An image that gets about the most anchors.
Size largest_usual_image(const Resizer& resizer) { return {resizer.max_side, resizer.min_side}; }

}  // namespace

AnchorSet::AnchorSet(InputFrame frame, std::vector<AnchorGrid> grids, EdgeAnchors edge)
    : frame_(frame), grids_(std::move(grids)), clipped_(edge == EdgeAnchors::clipped) {
  const auto is_empty = [](const AnchorGrid& grid) { return grid.x.count < 1 || grid.y.count < 1; };
  std::erase_if(grids_, is_empty);
  if (edge == EdgeAnchors::pruned) {
    for (AnchorGrid& grid : grids_) {
      prune(grid.x, frame_.input.width);
      prune(grid.y, frame_.input.height);
    }
    std::erase_if(grids_, is_empty);
  }
  std::ranges::sort(grids_, {}, area_of);
  double count = 0;
  for (const AnchorGrid& grid : grids_) {
    areas_.push_back(area_of(grid));
    count += grid.x.count * grid.y.count;
  }
  count_ = static_cast<std::uint64_t>(std::min(count, 1e18));
}

AnchorMatch AnchorSet::nearest_of(const AnchorGrid& grid, const Rect& box) const {
  const Stretch x = nearest_stretch(grid.x, box.xmin, box.xmax);
  const Stretch y = nearest_stretch(grid.y, box.ymin, box.ymax);
  return clipped_ ? match(box, clip(x, frame_.input.width), clip(y, frame_.input.height)) : match(box, x, y);
}

AnchorMatch AnchorSet::best_clipped_of(const AnchorGrid& grid, const Rect& box) const {
  const Candidates rows(grid.y, box.ymin, box.ymax, frame_.input.height);
  AnchorMatch best;
  for (const Stretch x : Candidates(grid.x, box.xmin, box.xmax, frame_.input.width)) {
    for (const Stretch y : rows) {
      if (const AnchorMatch found = match(box, x, y); found.iou > best.iou) best = found;
    }
  }
  return best;
}

AnchorMatch AnchorSet::best(const Rect& fractions) const {
  const Rect box = fractions.scaled(frame_.content.width, frame_.content.height);
  AnchorMatch best;
  if (!has_area(box)) return best;
  for (const AnchorGrid& grid : grids_) {
    if (!could_reach(grid, box, best.iou, clipped_)) continue;
    const AnchorMatch found = clipped_ ? best_clipped_of(grid, box) : nearest_of(grid, box);
    if (found.iou > best.iou) best = found;
  }
  best.anchor = best.anchor.scaled(1 / frame_.content.width, 1 / frame_.content.height);
  return best;
}

bool AnchorSet::reaches(const Rect& fractions, double iou) const {
  const Rect box = fractions.scaled(frame_.content.width, frame_.content.height);
  if (iou <= 0 || !has_area(box)) return iou <= 0;
  const auto hits = [&](std::size_t i) {
    return could_reach(grids_[i], box, iou, clipped_) && nearest_of(grids_[i], box).iou >= iou;
  };
  // IoU is at most the ratio of the two areas. So start at the box's own, and go outwards while there is
  // hope.
  const double area = box.width() * box.height();
  const double least = iou * kSlack;
  auto above = static_cast<std::size_t>(std::ranges::lower_bound(areas_, area) - areas_.begin());
  std::size_t below = above;
  for (bool more = true; more;) {
    const bool up = above < areas_.size() && areas_[above] * least <= area;
    const bool down = below > 0 && areas_[below - 1] >= area * least;
    if ((up && hits(above++)) || (down && hits(--below))) return true;
    more = up || down;
  }
  return clipped_ && std::ranges::any_of(grids_, [&](const AnchorGrid& grid) {
           return could_reach(grid, box, iou, true) && best_clipped_of(grid, box).iou >= iou;
         });
}

AnchorModel::AnchorModel(AnchorSettings settings) : settings_(std::move(settings)) {
  if (const double shapes = shape_bound(settings_); shapes > kMostShapes) {
    throw Error(
        fmt::format("these settings give {:.0f} anchor shapes; the limit is {}", shapes, kMostShapes));
  }
  const InputFrame frame = frame_for(settings_.resizer, largest_usual_image(settings_.resizer));
  std::vector<AnchorGrid> grids = lay_out_anchors(settings_, frame.input);
  if (grids.empty())
    throw Error("these settings give no anchors: a list of scales or aspect_ratios is missing");
  double count = 0;
  for (const AnchorGrid& grid : grids) count += grid.x.count * grid.y.count;
  if (count > kMostAnchors) {
    throw Error(
        fmt::format("these settings give {:.0f} anchors an image; the limit is {:.0f}", count, kMostAnchors));
  }
  if (settings_.resizer.kind == Resizer::Kind::fixed) {
    fixed_ = std::make_shared<const AnchorSet>(frame, std::move(grids), settings_.edge);
  }
}

std::shared_ptr<const AnchorSet> AnchorModel::for_image(std::optional<Size> image) const {
  if (fixed_) return fixed_;
  const auto is_real = [](double side) { return side >= 1 && side <= kLongestImageSide; };
  if (!image || !is_real(image->width) || !is_real(image->height)) return nullptr;
  const InputFrame frame = frame_for(settings_.resizer, *image);
  const std::pair key(frame.content.width, frame.content.height);
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = cache_.find(key); found != cache_.end()) return found->second;
  }
  auto set =
      std::make_shared<const AnchorSet>(frame, lay_out_anchors(settings_, frame.input), settings_.edge);
  const std::scoped_lock lock(mutex_);
  if (cache_.size() >= kCachedSets) cache_.clear();
  cache_.emplace(key, set);
  return set;
}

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

InputFrame frame_for(const Resizer& resizer, Size image) {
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
