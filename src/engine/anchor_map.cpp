#include "engine/anchor_map.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace dsvalidate {
namespace {

constexpr std::size_t kPlaces = 31;

double middle_of_cell(int index) {
  return std::exp2((index + 0.5) / ShapeGrid::kCellsPerOctave - ShapeGrid::kOctaves);
}

/// A box's best IoU depends on where it lies between the anchors, so it is tried all over the image.
double median_iou(const AnchorSet& anchors, Size box) {
  // Steps that no fraction comes close to, so that the places never fall in with a stride.
  constexpr Size kStep{0.7548776662, 0.5698402910};
  std::array<double, kPlaces> best{};
  for (std::size_t i = 0; i < kPlaces; ++i) {
    const double x = std::fmod(0.5 + kStep.width * static_cast<double>(i), 1) * (1 - box.width);
    const double y = std::fmod(0.5 + kStep.height * static_cast<double>(i), 1) * (1 - box.height);
    best.at(i) = anchors.best({x, y, x + box.width, y + box.height}).iou;
  }
  std::ranges::nth_element(best, best.begin() + kPlaces / 2);
  return best[kPlaces / 2];
}

AnchorMap::Reach reach_of(double iou, const AnchorMap& map) {
  if (iou < map.min_iou) return AnchorMap::Reach::nothing;
  return iou < map.matched_iou ? AnchorMap::Reach::min_iou : AnchorMap::Reach::matched;
}

}  // namespace

std::optional<AnchorMap> map_anchors(const Trainer& trainer, std::optional<Size> image, double min_iou) {
  const auto anchors = trainer.anchors->for_image(image);
  if (!anchors) return std::nullopt;
  AnchorMap map{.model = trainer.title,
                .assumed = !trainer.named,
                .image = trainer.anchors->for_image(std::nullopt) ? std::nullopt : image,
                .min_iou = min_iou,
                .matched_iou = trainer.matched_threshold};
  const Size content = anchors->frame().content;
  for (const AnchorGrid& grid : anchors->grids()) {
    map.shapes.push_back({grid.x.length / content.width, grid.y.length / content.height});
  }
  for (int cell = 0; cell < ShapeGrid::kCells; ++cell) {
    const Size box{middle_of_cell(cell % ShapeGrid::kSide), middle_of_cell(cell / ShapeGrid::kSide)};
    map.reach.push_back(reach_of(median_iou(*anchors, box), map));
  }
  return map;
}

}  // namespace dsvalidate
