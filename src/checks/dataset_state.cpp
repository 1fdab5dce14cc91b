#include "checks/dataset_state.h"

#include <algorithm>

#include "checks/geometry.h"
#include "checks/stored.h"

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

template <typename Visit>
void each_fold(Visit visit) {
  std::apply([&]<Fold... State>(State DatasetState::*... fold) { (visit(fold), ...); }, DatasetState::kFolds);
}

}  // namespace

void DatasetState::add(Seen seen, SampleKey key, const std::vector<std::string>& splits) {
  const Sample& sample = seen.sample;
  for (const std::string& text : sample.remarks) merge_remark(remarks[text], {1, sample.file, sample.file});
  unreadable += static_cast<std::uint64_t>(std::ranges::count_if(sample.problems, is_unreadable));
  seen.row = index.rows.size();
  each_fold([&](auto fold) { (this->*fold).add(seen); });
  if (!seen.has_row()) return;

  images += sample.kind == Sample::Kind::image ? 1 : 0;
  images_found += sample.image_file.empty() && !sample.decoded_image ? 0 : 1;
  images_probed += sample.probed ? 1 : 0;
  if (const std::optional<ImageInfo>& image = sample.probed)
    images_damaged +=
        image->format == ImageFormat::unknown || !image->damage.empty() || !image->warning.empty() ? 1 : 0;
  for (const Object& object : sample.objects) {
    const auto labelled = std::ranges::count_if(object.keypoints, [&](const Keypoint& point) {
      return state_of(point, seen.storage) == PointState::labelled;
    });
    keypoints += static_cast<std::uint64_t>(labelled);
    objects += is_seen(object, seen.storage) ? 1 : 0;
  }
  index.add(sample, key, seen.storage, splits);
}

void DatasetState::merge(const DatasetState& later) {
  images += later.images;
  objects += later.objects;
  keypoints += later.keypoints;
  images_found += later.images_found;
  images_probed += later.images_probed;
  images_damaged += later.images_damaged;
  unreadable += later.unreadable;
  each_fold([&](auto fold) { (this->*fold).merge(later.*fold, index.rows.size()); });
  index.merge(later.index);
  for (const auto& [text, remark] : later.remarks) merge_remark(remarks[text], remark);
}

void DatasetState::store(stored::State& out) const {
  out.set_images(images);
  out.set_objects(objects);
  out.set_keypoints(keypoints);
  out.set_images_probed(images_probed);
  out.set_images_damaged(images_damaged);
  out.set_unreadable(unreadable);
  for (const auto& [text, remark] : remarks) {
    out.add_remarks(text);
    out.add_remark_files(static_cast<std::uint32_t>(remark.files));
    out.add_remark_files(remark.first_file);
    out.add_remark_files(remark.last_file);
  }
  each_fold([&](auto fold) { (this->*fold).store(out); });
}

void DatasetState::load(const stored::State& in, std::uint32_t file) {
  images = in.images();
  objects = in.objects();
  keypoints = in.keypoints();
  images_probed = in.images_probed();
  images_damaged = in.images_damaged();
  unreadable = in.unreadable();
  const auto& files = in.remark_files();
  for (int i = 0; i < in.remarks_size(); ++i) {
    remarks[in.remarks(i)] = files.size() == 3 * in.remarks_size()
                                 ? Remark{files[3 * i], file + files[3 * i + 1], file + files[3 * i + 2]}
                                 : Remark{1, file, file};
  }
  each_fold([&](auto fold) { (this->*fold).load(in, {file, index}); });
}

}  // namespace dsvalidate
