#include "commands/stats/statistics.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "checks/geometry.h"
#include "report/statistics.h"
#include "trainers/trainer.h"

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

/// Which box sizes a trainer's anchors reach on images of one size. The trainer must have anchors.
/// Empty when they depend on the size, and there is none.
std::optional<AnchorMap> map_anchors(const Trainer& trainer, std::optional<Size> image, double min_iou) {
  const auto anchors = trainer.anchors->for_image(image);
  if (!anchors) return std::nullopt;
  AnchorMap map{.model = trainer.title,
                .assumed = !trainer.named,
                .image = trainer.anchors->for_image(std::nullopt) ? std::nullopt : image,
                .min_iou = min_iou,
                .matched_iou = trainer.matched_threshold};
  const Size content = anchors->placement().content;
  for (const AnchorGrid& grid : anchors->grids()) {
    map.shapes.push_back({grid.x.length / content.width, grid.y.length / content.height});
  }
  for (int cell = 0; cell < ShapeGrid::kCells; ++cell) {
    const Size box{middle_of_cell(cell % ShapeGrid::kSide), middle_of_cell(cell / ShapeGrid::kSide)};
    map.reach.push_back(reach_of(median_iou(*anchors, box), map));
  }
  return map;
}

void add_buckets(std::span<Bucket> into, std::span<const Bucket> from) {
  for (std::size_t i = 0; i < into.size(); ++i) into[i].count += from[i].count;
}

std::size_t grid_index(double share) {
  const double index = (std::log2(share) + ShapeGrid::kOctaves) * ShapeGrid::kCellsPerOctave;
  return index > 0 ? static_cast<std::size_t>(std::min(index, ShapeGrid::kSide - 1.0)) : 0;
}

void add_box(BoxStatistics& boxes, const Box& box, const Canvas& canvas, const Storage& storage) {
  const BoxState state = state_of(box, canvas, storage);
  ++(state.valid() ? boxes.valid : boxes.invalid);
  if (!state.valid()) return;
  if (const auto pixels = in_pixels(state.corners, storage.unit, canvas.size)) {
    count_in(boxes.by_pixels, std::sqrt(pixels->width() * pixels->height()));
    count_in(boxes.by_shape, pixels->width() / pixels->height());
  }
  if (const auto shares = in_fractions(state.corners, storage.unit, canvas.size)) {
    count_in(boxes.by_share, std::sqrt(shares->width() * shares->height()));
    ++boxes.grid[grid_index(shares->height()) * ShapeGrid::kSide + grid_index(shares->width())];
  }
}

void add_boxes(BoxStatistics& into, const BoxStatistics& from) {
  into.valid += from.valid;
  into.invalid += from.invalid;
  add_buckets(into.by_pixels, from.by_pixels);
  add_buckets(into.by_share, from.by_share);
  add_buckets(into.by_shape, from.by_shape);
  std::ranges::transform(into.grid, from.grid, into.grid.begin(), std::plus());
}

template <typename Counts>
void add_by_key(Counts& into, const Counts& from) {
  for (const auto& [key, count] : from) into[key] += count;
}

void add_counts(SplitCounts& into, const SplitCounts& from) {
  into.images += from.images;
  into.empty_images += from.empty_images;
  into.objects += from.objects;
  into.keypoints += from.keypoints;
  add_by_key(into.classes, from.classes);
}

const ClassList& classes_of(const Job& job) {
  return job.label_map ? job.label_map->list() : job.dataset.classes;
}

const std::string& shown_name(const Class& known) {
  return known.display_name.empty() ? known.name : known.display_name;
}

std::span<const std::string> splits_of(const Job& job) {
  if (!job.splits.empty()) return job.splits;
  return {&job.dataset.split, 1};
}

std::span<const std::string> splits_of(const SampleView& view) {
  return view.sample.splits.empty() ? splits_of(view.job) : view.sample.splits;
}

std::optional<Size> usual_size(const Statistics& statistics) {
  const auto usual = usual_image_sizes(statistics);
  return usual.empty() ? std::nullopt : std::optional(usual.front().first);
}

}  // namespace

std::string class_name(const Object& object, const Job& job) {
  if (object.label) return *object.label;
  if (!object.class_id) return "(no class)";
  const ClassList& list = classes_of(job);
  const auto found = std::ranges::find(list.classes, object.class_id, &Class::id);
  if (found == list.classes.end()) return fmt::format("class {}", *object.class_id);
  return shown_name(*found);
}

PointCoverage& StatisticsSurvey::point_named(std::string_view name, std::size_t likely_index) {
  std::vector<PointCoverage>& points = statistics_.points;
  if (likely_index < points.size() && points[likely_index].name == name) return points[likely_index];
  const auto [entry, is_new] = point_indices_.try_emplace(std::string(name), points.size());
  if (is_new) points.push_back({.name = entry->first});
  return points[entry->second];
}

std::uint64_t StatisticsSurvey::add_points(const Object& object, const Storage& storage) {
  const bool there = is_seen(object, storage);
  std::uint64_t labelled = 0;
  for (std::size_t i = 0; i < object.keypoints.size(); ++i) {
    const std::string_view name = point_name(object, i);
    PointCoverage& point = name.empty() ? point_named("point " + std::to_string(i), i) : point_named(name, i);
    if (there) ++point.objects;
    if (state_of(object.keypoints[i], storage) != PointState::labelled) continue;
    ++labelled;
    ++point.labelled;
    if (object.keypoints[i].visibility.number == 1) ++point.occluded;
  }
  return labelled;
}

void StatisticsSurvey::add(const SampleView& view) {
  job_ = &view.job;
  const Sample& sample = view.sample;
  if (sample.kind != Sample::Kind::image && sample.kind != Sample::Kind::orphans) return;
  const Storage& storage = view.job.dataset.storage;
  SplitCounts counts;
  for (const Object& object : sample.objects) {
    counts.keypoints += add_points(object, storage);
    if (!is_seen(object, storage)) continue;
    ++counts.objects;
    if (view.job.loader.class_key != Loader::ClassKey::none) ++counts.classes[class_name(object, view.job)];
    if (object.bounds() != nullptr) add_box(statistics_.boxes, *object.bounds(), view.canvas, storage);
  }
  if (sample.kind == Sample::Kind::image) {
    counts.images = 1;
    counts.empty_images = counts.objects == 0 ? 1 : 0;
    ++statistics_.images_by_objects[counts.objects];
    if (view.canvas.size) ++statistics_.image_sizes[{view.canvas.size->width, view.canvas.size->height}];
  }
  add_counts(statistics_.total, counts);
  for (const std::string& split : splits_of(view)) add_counts(statistics_.splits[split], counts);
}

void StatisticsSurvey::add_declarations(const Job& job) {
  const ClassList& list = classes_of(job);
  declared_.insert(declared_.end(), list.classes.begin(), list.classes.end());
  if (!trainer_ && job.trainer && job.trainer->anchors) trainer_ = job.trainer;
}

void StatisticsSurvey::merge(Survey& batch) {
  const auto& other = static_cast<StatisticsSurvey&>(batch);
  if (other.job_ != nullptr && other.job_ != job_) {
    job_ = other.job_;
    add_declarations(*job_);
  }
  const Statistics& from = other.statistics_;
  add_counts(statistics_.total, from.total);
  for (const auto& [split, counts] : from.splits) add_counts(statistics_.splits[split], counts);
  add_by_key(statistics_.images_by_objects, from.images_by_objects);
  add_by_key(statistics_.image_sizes, from.image_sizes);
  add_boxes(statistics_.boxes, from.boxes);
  for (std::size_t i = 0; i < from.points.size(); ++i) {
    PointCoverage& coverage = point_named(from.points[i].name, i);
    coverage.objects += from.points[i].objects;
    coverage.labelled += from.points[i].labelled;
    coverage.occluded += from.points[i].occluded;
  }
}

void StatisticsSurvey::add_counted(const Job& job, Statistics counts) {
  StatisticsSurvey batch;
  batch.job_ = &job;
  batch.statistics_ = std::move(counts);
  if (const SplitCounts& total = batch.statistics_.total; total.images > 0) {
    for (const std::string& split : splits_of(job)) batch.statistics_.splits[split] = total;
  }
  merge(batch);
}

Statistics StatisticsSurvey::finish(std::optional<double> min_iou) {
  auto& classes = statistics_.total.classes;
  for (const Class& declared : declared_) {
    if (declared.may_be_unused || classes.contains(declared.name)) continue;
    classes.try_emplace(shown_name(declared), 0);
  }
  if (min_iou && trainer_) statistics_.anchors = map_anchors(*trainer_, usual_size(statistics_), *min_iou);
  return std::move(statistics_);
}

}  // namespace dsvalidate
