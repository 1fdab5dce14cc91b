// The JSON of `stats`. Programs depend on these names: add to them, and never change one.
#include "report/json_document.h"
#include "report/stats_report.h"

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

Json datasets_json(const Summary& summary) {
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

Json parts_json(const std::vector<PartCoverage>& parts) {
  Json list = Json::array();
  for (const PartCoverage& part : parts) {
    list.push_back({{"name", part.name},
                    {"objects", part.objects},
                    {"labelled", part.labelled},
                    {"occluded", part.occluded}});
  }
  return list;
}

}  // namespace

std::string stats_json(const Statistics& statistics, const Summary& summary) {
  Json object{{"schema", kSchema}, {"datasets", datasets_json(summary)}};
  put_counts(object["total"], statistics.total);
  object["splits"] = splits_json(statistics);
  object["objects_per_image"] = objects_per_image_json(objects_per_image(statistics));
  object["image_sizes"] = image_sizes_json(statistics);
  object["boxes"] = boxes_json(statistics.boxes);
  object["keypoint_coverage"] = parts_json(statistics.parts);
  object["errors"] = summary.errors;
  object["remarks"] = summary.remarks;
  return dump(object) + "\n";
}

}  // namespace dsvalidate
