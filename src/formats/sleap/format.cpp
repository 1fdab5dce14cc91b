#include "formats/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/layout.h"
#include "formats/sleap/labels.h"
#include "formats/text_objects.h"

namespace dsvalidate::sleap {
namespace {

// 0, 0 is the centre of the first pixel, so the image starts half a pixel before it.
constexpr Storage kStorage{.format = "sleap",
                           .tolerance = 0.5,
                           .embeds_images = true,
                           .has_boxes = false,
                           .video_frames = true,
                           .lists_all_points = true,
                           .unlabelled = Storage::Unlabelled::by_flag_or_nan};

constexpr std::string_view kReadOnly = "SLEAP files are read only; correct the labels in SLEAP";

/// The rows from `first` up to `end` of a table.
struct Rows {
  std::size_t first = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - first; }
};

std::optional<Rows> rows_in(double first, double end, const Column& table) {
  const auto from = index_in(first, table.size() + 1);
  const auto to = index_in(end, table.size() + 1);
  return from && to && *from <= *to ? std::optional(Rows{*from, *to}) : std::nullopt;
}

/// A frame with a user's instance.
struct Frame {
  std::size_t row = 0;
  Rows instances;
  const Video* video = nullptr;
  std::optional<std::size_t> earlier;  ///< The row that has the same frame.
  std::shared_ptr<const std::string> image;
};

class NoRewriter final : public Rewriter {
 public:
  void apply(const Sample& /*sample*/, std::span<const Edit> /*edits*/) override {
    throw Error(std::string(kReadOnly));
  }
  void finish() override {}
};

class SleapReader final : public Reader {
 public:
  SleapReader(Dataset& dataset, FileSystem& fs) {
    const std::string& path = dataset.files[0];
    try {
      file_.emplace(fs, path);
      labels_ = read_labels(*file_, path);
      find_frames();
    } catch (const Malformed& fault) {
      frames_.clear();
      notice_.problems = {{.rule = "file-malformed", .message = fault.what()}};
    }
    seeks_files_ = !frames_.empty() && std::ranges::all_of(frames_, [](const Frame& frame) {
      return frame.video != nullptr && !frame.video->images.empty();
    });
    dataset.storage.embeds_images = !seeks_files_;
    if (seeks_files_)
      image_folders_ = layout::image_folders_near(fs, path::parent(path), dataset.split, path);
    frame_bytes_ = fs.info(path).value_or(FileInfo{}).size / (frames_.size() + 1);
    for (const std::string& kind : labels_.unread)
      notice_.remarks.push_back(fmt::format("Only instances are read, so its {} were not checked.", kind));
  }

  std::optional<Batch> next_batch() override {
    constexpr std::size_t kMostFrames = 256;
    constexpr std::uint64_t kMostBytes = 1 << 20;
    if (next_ == frames_.size()) {
      if (std::exchange(ended_, true)) return std::nullopt;
      return Batch{.read = [this](const SampleVisitor& visit) { visit(notice_); }};
    }
    std::vector<Frame> frames;
    std::uint64_t held = 0;
    while (next_ < frames_.size() && frames.size() < kMostFrames && held < kMostBytes) {
      Frame& frame = frames.emplace_back(frames_[next_++]);
      fetch_image(frame);
      if (frame.image) held += frame.image->size();
    }
    const std::uint64_t share = frames.size() * frame_bytes_;
    return Batch{share, held, [this, frames = std::move(frames)](const SampleVisitor& visit) {
                   for (const Frame& frame : frames) {
                     Sample sample = sample_of(frame);
                     visit(sample);
                   }
                 }};
  }

  std::unique_ptr<Rewriter> rewriter(Output& /*output*/) override { return std::make_unique<NoRewriter>(); }

 private:
  bool is_users(std::size_t instance) const { return labels_.instances.type[instance] == kUserInstance; }

  std::optional<Rows> points_of(std::size_t instance) const {
    return rows_in(labels_.instances.first[instance], labels_.instances.end[instance], labels_.points.x);
  }

  const KeypointSchema* skeleton_of(std::size_t instance) const {
    const auto number = index_in(labels_.instances.skeleton[instance], labels_.skeletons.size());
    return number ? &labels_.skeletons[*number] : nullptr;
  }

  void find_frames() {
    const Labels::Frames& table = labels_.frames;
    const Column& types = labels_.instances.type;
    if (!std::ranges::all_of(types, [](double type) { return type == kUserInstance || type == 1; }))
      throw Malformed("an instance is neither a user's nor a predicted one");
    std::vector<bool> taken(types.size());
    std::size_t users = 0;
    std::size_t points = 0;
    std::map<std::pair<double, double>, std::size_t> seen;
    for (std::size_t row = 0; row < table.video.size(); ++row) {
      const auto instances = rows_in(table.first[row], table.end[row], types);
      if (!instances)
        throw Malformed(fmt::format("record {} of its frames has instances that do not exist", row));
      const std::size_t before = users;
      for (std::size_t i = instances->first; i < instances->end; ++i) {
        if (taken[i]) throw Malformed(fmt::format("instance {} belongs to two frames", i));
        taken[i] = true;
        if (!is_users(i)) continue;
        ++users;
        points += points_of(i).value_or(Rows{}).size();
      }
      if (users == before) continue;
      const auto video = labels_.videos.find(table.video[row]);
      const auto [first, is_new] = seen.try_emplace({table.video[row], table.number[row]}, row);
      frames_.push_back({row, *instances, video != labels_.videos.end() ? &video->second : nullptr,
                         is_new ? std::nullopt : std::optional(first->second)});
    }
    // One wrong range is a fault of its instance. Many would cost time in proportion to their square.
    if (points > 2 * labels_.points.x.size()) throw Malformed("its instances share their points");
    const auto all_users = static_cast<std::size_t>(std::ranges::count(types, kUserInstance));
    if (users < all_users) {
      report_on_sample(notice_, "reference-dangling",
                       counted(all_users - users, "instance belongs", "instances belong") + " to no frame");
    }
    if (all_users < types.size()) notice_.remarks.emplace_back("Predicted instances were not checked.");
  }

  void fetch_image(Frame& frame) {
    if (frame.video == nullptr || !frame.video->encoded || broken_.contains(frame.video)) return;
    const auto row = frame.video->rows.find(labels_.frames.number[frame.row]);
    if (row == frame.video->rows.end()) return;
    try {
      std::string bytes = file_->row(frame.video->dataset, row->second);
      // Rows of one length are padded. No PNG or JPEG ends in a zero.
      if (!bytes.starts_with("BM")) bytes.erase(bytes.find_last_not_of('\0') + 1);
      frame.image = std::make_shared<const std::string>(std::move(bytes));
    } catch (const Malformed& fault) {
      broken_.insert(frame.video);
      report_on_sample(notice_, "file-malformed",
                       fmt::format("{}; the images of {} were checked only up to there", fault.what(),
                                   in_quotes(frame.video->name)));
    }
  }

  void place_image(const Frame& frame, Sample& sample) const {
    const Video& video = *frame.video;
    const double number = labels_.frames.number[frame.row];
    const auto file = index_in(number, video.images.size());
    sample.image = file ? video.images[*file] : fmt::format("{} frame {}", video.name, number);
    if (video.size) {
      sample.width = Value::computed(video.size->width);
      sample.height = Value::computed(video.size->height);
    }
    if (frame.image && !frame.image->empty()) {
      sample.decoded_image = frame.image;
      sample.embedded_image = *frame.image;
    } else if (frame.image || (!video.dataset.empty() && !video.rows.contains(number))) {
      report_on_sample(sample, "image-missing", "the package does not hold this frame");
    } else if (seeks_files_) {
      sample.image_folders = &image_folders_;
    } else {
      sample.remarks.emplace_back(
          video.size
              ? "The frames' pictures were not checked."
              : "The frames' pictures were not checked, nor, for want of their size, whether a point lies "
                "past the right or bottom edge.");
    }
  }

  void add_instance(std::size_t instance, Sample& sample) const {
    Object& object = sample.objects.emplace_back();
    object.schema = skeleton_of(instance);
    if (const auto track = index_in(labels_.instances.track[instance], labels_.tracks.size()))
      object.individual = labels_.tracks[*track];
    const std::optional<Rows> rows = points_of(instance);
    if (!rows || object.schema == nullptr) {
      report_on_object(
          sample, "reference-dangling",
          rows ? "the instance's skeleton does not exist" : "the instance's points do not exist");
      return;
    }
    if (rows->size() != object.schema->names.size()) {
      report_on_object(
          sample, "keypoint-count",
          fmt::format("the instance has {}, and its skeleton has {}", counted(rows->size(), "point"),
                      counted(object.schema->names.size(), "node")));
      object.schema = nullptr;  // Which point is which node is unknown.
    }
    const Labels::Points& points = labels_.points;
    for (std::size_t p = rows->first; p < rows->end; ++p) {
      // A hidden point keeps whatever position it last had.
      const bool hidden = points.visible[p] == 0 || std::isnan(points.x[p]) || std::isnan(points.y[p]);
      object.keypoints.push_back(
          hidden ? Keypoint{} : Keypoint{Value::computed(points.x[p]), Value::computed(points.y[p])});
    }
  }

  Sample sample_of(const Frame& frame) const {
    Sample sample{.record = frame.row};
    if (frame.video != nullptr) {
      place_image(frame, sample);
    } else {
      report_on_sample(sample, "reference-dangling",
                       fmt::format("the frame's video, {}, does not exist", labels_.frames.video[frame.row]));
    }
    if (frame.earlier) {
      report_on_sample(sample, "frame-duplicate",
                       fmt::format("this frame is labelled in record {} too", *frame.earlier));
    }
    for (std::size_t i = frame.instances.first; i < frame.instances.end; ++i) {
      if (is_users(i)) add_instance(i, sample);
    }
    return sample;
  }

  std::optional<hdf5::File> file_;
  Labels labels_;
  std::vector<Frame> frames_;
  Sample notice_{.kind = Sample::Kind::notice};  // It comes last, when all is known.
  std::set<const Video*> broken_;
  bool seeks_files_ = false;
  std::vector<std::string> image_folders_;
  std::uint64_t frame_bytes_ = 0;
  std::size_t next_ = 0;
  bool ended_ = false;
};

/// SLEAP saves what a model predicts beside the labels, in the same format.
bool is_predictions(FileSystem& fs, const std::string& path) {
  try {
    return holds_only_predictions(hdf5::File(fs, path));
  } catch (const Malformed&) {
    return false;
  }
}

class SleapFormat final : public Format {
 public:
  std::string_view name() const override { return kStorage.format; }
  std::string_view usual_loader() const override { return "sleap"; }
  std::string_view why_read_only() const override { return kReadOnly; }

  bool recognises(FileSystem& /*fs*/, const std::string& path, std::string_view head) const override {
    return head.starts_with(hdf5::kSignature) &&
           (suggested_by_name(path) || head.find("videos_json") != std::string_view::npos);
  }

  bool suggested_by_name(const std::string& path) const override {
    return layout::has_extension(path, ".slp");
  }

  Dataset from_file(FileSystem& fs, const std::string& path) const override {
    return {.path = path,
            .storage = kStorage,
            .root = path::parent(path),
            .files = {path},
            .split = layout::split_of(fs, path)};
  }

  std::vector<Dataset> search(FileSystem& fs, Folder& folder) const override {
    std::vector<Dataset> datasets;
    std::erase_if(folder.entries, [&](const FolderEntry& entry) {
      if (entry.kind != FileKind::file || !suggested_by_name(entry.name)) return false;
      const std::string path = path::join(folder.path, entry.name);
      if (!is_predictions(fs, path)) datasets.push_back(from_file(fs, path));
      return true;
    });
    return datasets;
  }

  std::unique_ptr<Reader> open(Dataset& dataset, const ReadContext& context) const override {
    return std::make_unique<SleapReader>(dataset, context.fs);
  }
};

}  // namespace
}  // namespace dsvalidate::sleap

const dsvalidate::Format& dsvalidate::sleap_format() {
  static const sleap::SleapFormat format;
  return format;
}
