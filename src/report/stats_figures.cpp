#include <algorithm>

#include "report/stats_report.h"

namespace dsvalidate {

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

}  // namespace dsvalidate
