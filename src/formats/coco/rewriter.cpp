#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "formats/coco/contents.h"
#include "formats/coco/source.h"
#include "formats/coco/vertices.h"

/// Splices that change the shape of the JSON, and keep its commas and spacing right.
namespace dsvalidate::coco {
namespace {

class CocoRewriter : public Rewriter {
 public:
  CocoRewriter(const Contents& contents, Output& output)
      : contents_(contents), output_(output), window_(contents.source) {}

  void apply(const Sample& sample, std::span<const Edit> edits) override {
    for (const Edit& edit : edits) std::visit([&](const auto& one) { this->make(sample, one); }, edit);
    for (const auto& [object, cleared] : std::exchange(cleared_labelled_, {})) {
      update_total(sample.objects[object], cleared);
    }
  }

  void finish() override {
    for (Splice& removal :
         json::remove([this](std::uint64_t at) { return window_.at(at); }, std::move(dropped_)))
      splices_.push_back(std::move(removal));
    if (splices_.empty()) return;
    const std::unique_ptr<WritableFile> file = output_.replace(0);
    contents_.source.write_spliced(std::move(splices_), *file);
    file->close();
  }

 private:
  std::string spelling(const Value& value) const {
    return json::spelling(value, value.length > 0 ? contents_.source.read(value.offset, value.length) : "");
  }

  void set(const Value& before, const Value& after) {
    if (!unchanged(before, after)) splices_.push_back({before.span(), spelling(after)});
  }

  void make(const Sample& /*sample*/, const SetValue& edit) { set(edit.before, edit.after); }

  void make(const Sample& sample, const SetPoint& edit) {
    const Keypoint& point = sample.objects[edit.object].keypoints[edit.point];
    set(point.x, edit.x);
    set(point.y, edit.y);
  }

  void make(const Sample& /*sample*/, const SetPolygon& edit) {
    if (edit.after.empty()) return dropped_.push_back(edit.before.source);
    splices_.push_back({edit.before.source, polygons_text(edit, window_)});
  }

  void make(const Sample& sample, const ClearPoint& edit) {
    const Keypoint& point = sample.objects[edit.object].keypoints[edit.point];
    for (const Value& value : {point.x, point.y, point.visibility}) set(value, Value::computed(0));
    cleared_labelled_[edit.object] += is_labelled(point) ? 1 : 0;
  }

  void make(const Sample& sample, const SetSize& edit) {
    const auto set_or_add = [&](Field field, const Value& before, const Value& after) {
      if (before.length > 0) return set(before, after);
      splices_.push_back(json::add_member({window_.text(sample.source), sample.source.offset}, name_of(field),
                                          spelling(after)));
    };
    set_or_add(Field::width, sample.width, edit.width);
    set_or_add(Field::height, sample.height, edit.height);
  }

  void make(const Sample& sample, const DropObject& edit) {
    dropped_.push_back(sample.objects[edit.object].source);
  }

  void make(const Sample& sample, const DropSample&) {
    if (sample.kind == Sample::Kind::notice) return;
    if (sample.kind != Sample::Kind::orphans) dropped_.push_back(sample.source);
    if (sample.kind == Sample::Kind::damage) return;
    // The group also holds captions and panoptic segments, which are no objects.
    for (const std::uint32_t row : contents_.join.group(group_of(sample))) {
      dropped_.push_back(contents_.document.annotations().rows()[row].span());
    }
  }

  void make(const Sample& sample, const SetClassId& edit) {
    splices_.push_back({sample.objects[edit.object].class_source, std::to_string(edit.id)});
  }

  /// The name is the category's.
  static void make(const Sample&, const SetClassName&) {}

  void make(const Sample& /*sample*/, const Mend& mend) { splices_.push_back(splice_of(mend)); }

  /// A COCO file has no second copy.
  static void make(const Sample&, const SyncCopies&) {}

  static bool is_labelled(const Keypoint& point) { return point.visibility.number > 0; }

  void update_total(const Object& object, std::ptrdiff_t cleared) {
    if (!object.keypoint_total.present()) return;
    const std::ptrdiff_t labelled = std::ranges::count_if(object.keypoints, is_labelled) - cleared;
    set(object.keypoint_total, Value::computed(static_cast<double>(labelled)));
  }

  /// Samples come in the order of their groups, so the search goes on from the last one.
  std::uint32_t group_of(const Sample& sample) {
    const Document& document = contents_.document;
    for (; group_ < contents_.join.group_count(); ++group_) {
      const Row& first = group_ < document.images().size()
                             ? document.images().rows()[group_]
                             : document.annotations().rows()[contents_.join.group(group_).front()];
      if (first.span() == sample.source) return group_;
    }
    throw Error(fmt::format("{}: a sample to drop is not in the file", contents_.source.path()));
  }

  const Contents& contents_;
  Output& output_;
  Window window_;
  std::vector<Splice> splices_;
  std::vector<Span> dropped_;
  std::map<std::uint32_t, std::ptrdiff_t> cleared_labelled_;  // By object, within one sample.
  std::uint32_t group_ = 0;
};

}  // namespace

std::unique_ptr<Rewriter> make_rewriter(const Contents& contents, Output& output) {
  return std::make_unique<CocoRewriter>(contents, output);
}

}  // namespace dsvalidate::coco
