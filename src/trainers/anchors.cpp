// Finds a box's best anchor without visiting the anchors one by one.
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

AnchorSet::AnchorSet(Placement placement, std::vector<AnchorGrid> grids, EdgeAnchors edge)
    : placement_(placement), grids_(std::move(grids)), clipped_(edge == EdgeAnchors::clipped) {
  const auto is_empty = [](const AnchorGrid& grid) { return grid.x.count < 1 || grid.y.count < 1; };
  std::erase_if(grids_, is_empty);
  if (edge == EdgeAnchors::pruned) {
    for (AnchorGrid& grid : grids_) {
      prune(grid.x, placement_.input.width);
      prune(grid.y, placement_.input.height);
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
  return clipped_ ? match(box, clip(x, placement_.input.width), clip(y, placement_.input.height))
                  : match(box, x, y);
}

AnchorMatch AnchorSet::best_clipped_of(const AnchorGrid& grid, const Rect& box) const {
  const Candidates rows(grid.y, box.ymin, box.ymax, placement_.input.height);
  AnchorMatch best;
  for (const Stretch x : Candidates(grid.x, box.xmin, box.xmax, placement_.input.width)) {
    for (const Stretch y : rows) {
      if (const AnchorMatch found = match(box, x, y); found.iou > best.iou) best = found;
    }
  }
  return best;
}

AnchorMatch AnchorSet::best(const Rect& fractions) const {
  const Rect box = fractions.scaled(placement_.content.width, placement_.content.height);
  AnchorMatch best;
  if (!has_area(box)) return best;
  for (const AnchorGrid& grid : grids_) {
    if (!could_reach(grid, box, best.iou, clipped_)) continue;
    const AnchorMatch found = clipped_ ? best_clipped_of(grid, box) : nearest_of(grid, box);
    if (found.iou > best.iou) best = found;
  }
  best.anchor = best.anchor.scaled(1 / placement_.content.width, 1 / placement_.content.height);
  return best;
}

bool AnchorSet::reaches(const Rect& fractions, double iou) const {
  const Rect box = fractions.scaled(placement_.content.width, placement_.content.height);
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
  const Placement placement = placement_for(settings_.resizer, largest_usual_image(settings_.resizer));
  std::vector<AnchorGrid> grids = lay_out_anchors(settings_, placement.input);
  if (grids.empty())
    throw Error("these settings give no anchors: a list of scales or aspect_ratios is missing");
  double count = 0;
  for (const AnchorGrid& grid : grids) count += grid.x.count * grid.y.count;
  if (count > kMostAnchors) {
    throw Error(
        fmt::format("these settings give {:.0f} anchors an image; the limit is {:.0f}", count, kMostAnchors));
  }
  if (settings_.resizer.kind == Resizer::Kind::fixed) {
    fixed_ = std::make_shared<const AnchorSet>(placement, std::move(grids), settings_.edge);
  }
}

std::shared_ptr<const AnchorSet> AnchorModel::for_image(std::optional<Size> image) const {
  if (fixed_) return fixed_;
  const auto is_real = [](double side) { return side >= 1 && side <= kLongestImageSide; };
  if (!image || !is_real(image->width) || !is_real(image->height)) return nullptr;
  const Placement placement = placement_for(settings_.resizer, *image);
  const std::pair key(placement.content.width, placement.content.height);
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = cache_.find(key); found != cache_.end()) return found->second;
  }
  auto set = std::make_shared<const AnchorSet>(placement, lay_out_anchors(settings_, placement.input),
                                               settings_.edge);
  const std::scoped_lock lock(mutex_);
  if (cache_.size() >= kCachedSets) cache_.clear();
  cache_.emplace(key, set);
  return set;
}

}  // namespace dsvalidate
