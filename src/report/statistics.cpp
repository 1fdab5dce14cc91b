// What reports say of Statistics. Programs depend on the names in the JSON: add to them, and never change
// one.
#include "report/statistics.h"

#include <algorithm>

#include "report/json.h"

namespace dsvalidate {
namespace {

Json histogram_json(std::span<const Bucket> buckets) {
  Json list = Json::array();
  for (const Bucket& bucket : buckets) {
    list.push_back({{"name", bucket.name}, {"from", bucket.from}, {"count", bucket.count}});
  }
  return list;
}

void put_counts(Json& object, const SplitCounts& counts) {
  object["images"] = counts.images;
  object["empty_images"] = counts.empty_images;
  object["objects"] = counts.objects;
  object["keypoints"] = counts.keypoints;
  Json& classes = object["classes"] = Json::array();
  for (const auto& [name, objects] : ranked_classes(counts))
    classes.push_back({{"name", name}, {"objects", objects}});
}

Json dataset_counts_json(const Summary& summary) {
  Json list = Json::array();
  for (const DatasetSummary& dataset : summary.datasets) {
    list.push_back({{"path", dataset.path},
                    {"format", dataset.format},
                    {"images", dataset.images},
                    {"objects", dataset.objects},
                    {"keypoints", dataset.keypoints}});
  }
  return list;
}

Json splits_json(const Statistics& statistics) {
  Json list = Json::array();
  for (const auto& [name, counts] : statistics.splits)
    put_counts(list.emplace_back(Json{{"name", name}}), counts);
  return list;
}

Json objects_per_image_json(const ObjectsPerImage& spread) {
  return {{"min", spread.least},
          {"median", spread.median},
          {"mean", spread.mean},
          {"max", spread.most},
          {"histogram", histogram_json(spread.histogram)}};
}

Json image_sizes_json(const Statistics& statistics) {
  Json usual = Json::array();
  for (const auto& [size, images] : usual_image_sizes(statistics)) {
    usual.push_back({{"width", size.width}, {"height", size.height}, {"images", images}});
  }
  return {{"distinct", statistics.image_sizes.size()}, {"most_common", usual}};
}

Json boxes_json(const BoxStatistics& boxes) {
  return {{"valid", boxes.valid},
          {"invalid", boxes.invalid},
          {"by_pixels", histogram_json(boxes.by_pixels)},
          {"by_share", histogram_json(boxes.by_share)},
          {"by_shape", histogram_json(boxes.by_shape)}};
}

Json points_json(const std::vector<PointCoverage>& points) {
  Json list = Json::array();
  for (const PointCoverage& point : points) {
    list.push_back({{"name", point.name},
                    {"objects", point.objects},
                    {"labelled", point.labelled},
                    {"occluded", point.occluded}});
  }
  return list;
}

}  // namespace

ObjectsPerImage objects_per_image(const Statistics& statistics) {
  ObjectsPerImage result;
  if (statistics.images_by_objects.empty()) return result;
  result.least = statistics.images_by_objects.begin()->first;
  result.most = statistics.images_by_objects.rbegin()->first;
  std::uint64_t images_so_far = 0;
  std::uint64_t objects_so_far = 0;
  for (const auto& [objects, images] : statistics.images_by_objects) {
    if (2 * images_so_far < statistics.total.images) result.median = objects;
    images_so_far += images;
    objects_so_far += objects * images;
    count_in(result.histogram, static_cast<double>(objects), images);
  }
  result.mean = static_cast<double>(objects_so_far) / static_cast<double>(images_so_far);
  return result;
}

std::vector<std::pair<std::string, std::uint64_t>> ranked_classes(const SplitCounts& counts) {
  std::vector<std::pair<std::string, std::uint64_t>> classes(counts.classes.begin(), counts.classes.end());
  std::ranges::stable_sort(classes, std::greater(), [](const auto& entry) { return entry.second; });
  return classes;
}

std::vector<std::pair<Size, std::uint64_t>> usual_image_sizes(const Statistics& statistics) {
  constexpr std::size_t kMostSizes = 5;
  std::vector<std::pair<Size, std::uint64_t>> sizes;
  sizes.reserve(statistics.image_sizes.size());
  for (const auto& [size, count] : statistics.image_sizes)
    sizes.emplace_back(Size{size.first, size.second}, count);
  std::ranges::stable_sort(sizes, std::greater(), [](const auto& entry) { return entry.second; });
  sizes.resize(std::min(sizes.size(), kMostSizes));
  return sizes;
}

std::string stats_json(const Statistics& statistics, const Summary& summary) {
  Json object{{"schema", kSchema}, {"datasets", dataset_counts_json(summary)}};
  put_counts(object["total"], statistics.total);
  object["splits"] = splits_json(statistics);
  object["objects_per_image"] = objects_per_image_json(objects_per_image(statistics));
  object["image_sizes"] = image_sizes_json(statistics);
  object["boxes"] = boxes_json(statistics.boxes);
  object["keypoint_coverage"] = points_json(statistics.points);
  object["errors"] = summary.errors;
  object["remarks"] = summary.remarks;
  return dump(object) + "\n";
}

}  // namespace dsvalidate
