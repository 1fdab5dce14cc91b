#include "checks/dataset_state.h"

#include <algorithm>

#include "checks/geometry.h"

namespace dsvalidate {
namespace {

void merge_remark(DatasetState::Remark& ours, const DatasetState::Remark& later) {
  if (ours.files == 0) {
    ours = later;
    return;
  }
  ours.files += later.files - (ours.last_file == later.first_file ? 1 : 0);
  ours.last_file = later.last_file;
}

bool is_unreadable(const Problem& problem) {
  return problem.rule == "record-corrupt" || problem.rule == "record-truncated" ||
         problem.rule == "file-malformed" || (problem.rule == "text-encoding" && problem.variant == "unread");
}

}  // namespace

void DatasetState::add(const Sample& sample, SampleKey key, const Canvas& canvas, const Storage& storage,
                       const std::vector<std::string>& splits) {
  for (const std::string& text : sample.remarks) merge_remark(remarks[text], {1, sample.file, sample.file});
  unreadable += static_cast<std::uint64_t>(std::ranges::count_if(sample.problems, is_unreadable));
  if (sample.kind != Sample::Kind::notice) isolation.add(sample, index.rows.size(), canvas, storage);
  if (sample.kind != Sample::Kind::image && sample.kind != Sample::Kind::orphans) return;

  images += sample.kind == Sample::Kind::image ? 1 : 0;
  images_found += sample.image_file.empty() && !sample.decoded_image ? 0 : 1;
  images_probed += sample.probed ? 1 : 0;
  for (const Object& object : sample.objects) {
    const auto labelled = std::ranges::count_if(object.keypoints, [&](const Keypoint& point) {
      return state_of(point, storage) == PointState::labelled;
    });
    keypoints += static_cast<std::uint64_t>(labelled);
    // Where every frame lists every animal, only those that are seen count.
    objects += !storage.lists_all_points || labelled > 0 ? 1 : 0;
  }
  const std::uint64_t row = index.add(sample, key, splits);
  causes.add(sample, canvas, storage);
  classes.add(sample, row);
  pose.add(sample, row, storage);
}

void DatasetState::merge(const DatasetState& later) {
  images += later.images;
  objects += later.objects;
  keypoints += later.keypoints;
  images_found += later.images_found;
  images_probed += later.images_probed;
  unreadable += later.unreadable;
  causes.merge(later.causes);
  isolation.merge(later.isolation, index.rows.size());
  classes.merge(later.classes, index.rows.size());
  pose.merge(later.pose, index.rows.size());
  index.merge(later.index);
  for (const auto& [text, remark] : later.remarks) merge_remark(remarks[text], remark);
}

}  // namespace dsvalidate
