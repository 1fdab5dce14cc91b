#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/cvat/shapes.h"
#include "formats/layout.h"
#include "formats/text_format.h"
#include "formats/text_objects.h"

namespace dsvalidate::cvat {
namespace {

using xml::Element;

Match match(const std::string& /*path*/, std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (!trim(text).starts_with('<') || xml::root_name(text) != "annotations" || has("<bndbox"))
    return Match::other;
  return has("<meta>") || has("<image ") || has("<track ") ? Match::sure : Match::other;
}

/// An <image>, or the shapes that the tracks have in one frame of a video.
struct Picture {
  const Element* image = nullptr;
  std::int64_t frame = 0;
  std::vector<std::pair<const Element*, const Element*>> tracked;  ///< Each shape, with its track.
};

bool is_unknown_shape(const Element& element) {
  return !is_shape(element) && element.name != "tag" && element.name != "attribute";
}

std::string remark_on_unknown(const Element& shape) {
  return fmt::format("CVAT knows no shape {}, so it was not read.", in_quotes(shape.name));
}

bool is_interpolated(const Element& shape) { return text_of(shape, "keyframe") == "0"; }

/// A skeleton's points have the flag too.
void make_keyframe(const Element& shape, std::vector<Splice>& splices) {
  if (is_interpolated(shape)) splices.push_back({shape.attribute("keyframe")->span, "1"});
  for (const Element& point : shape.children()) {
    if (is_interpolated(point)) splices.push_back({point.attribute("keyframe")->span, "1"});
  }
}

/// CVAT imports only keyframes, and computes the shapes between them. Those that rest on a keyframe that goes
/// would go or move with it, so the nearest that stays on each side becomes one.
template <typename Goes>
void replace_keyframes(const Element& track, const Goes& goes, std::vector<Splice>& splices) {
  std::multimap<double, const Element*> by_frame;
  for (const Element& shape : track.children()) {
    const Value frame = number_of(shape, "frame");
    if (is_shape(shape) && frame.finite()) by_frame.emplace(frame.number, &shape);
  }
  const Element* before = nullptr;  // The last that stays, unless it was made a keyframe.
  bool lost = false;
  for (const auto& [frame, shape] : by_frame) {
    if (!goes(*shape)) {
      if (lost) make_keyframe(*shape, splices);
      before = std::exchange(lost, false) ? nullptr : shape;
    } else if (!is_interpolated(*shape)) {
      if (before != nullptr) make_keyframe(*std::exchange(before, nullptr), splices);
      lost = true;
    }
  }
}

class CvatSplicer : public XmlSplicer {
 public:
  CvatSplicer(std::string_view text, const std::vector<Element>& elements)
      : XmlSplicer(text), elements_(elements) {}

 private:
  /// The one whose start tag holds `offset`.
  const Element& element_at(std::uint64_t offset) const {
    return *(
        std::ranges::upper_bound(elements_, offset, {}, [](const Element& one) { return one.span.offset; }) -
        1);
  }

  void set_attribute(const Element& element, std::string_view name, const std::string& value) {
    if (const xml::Text* old = element.attribute(name)) return splice({old->span, value});
    splice({{element.span.offset + 1 + element.name.size(), 0}, fmt::format(" {}=\"{}\"", name, value)});
  }

  void set_size(const Sample& sample, const SetSize& edit) override {
    const Element& image = element_at(sample.source.offset);
    if (!unchanged(sample.width, edit.width))
      set_attribute(image, "width", write(sample.width, edit.width).text);
    if (!unchanged(sample.height, edit.height))
      set_attribute(image, "height", write(sample.height, edit.height).text);
  }

  void clear_point(const Object& /*object*/, const Keypoint& point) override {
    set_attribute(element_at(point.x.offset), "outside", "1");
    set_attribute(element_at(point.x.offset), "points", "0.00,0.00");
  }

  /// A track that is left with nothing to show goes as a whole.
  std::vector<Splice> remove(const std::vector<Span>& sources) const override {
    const auto goes = [&](const Element& element) {
      return std::ranges::binary_search(sources, element.span.offset, {}, &Span::offset);
    };
    if (sources.empty()) return {};
    std::vector<Span> spans;
    std::vector<Splice> splices;
    for (const Element& parent : elements_[0].children()) {
      const auto children = parent.children();
      const bool thinned = parent.name == "track" && std::ranges::any_of(children, goes);
      const bool emptied = thinned && std::ranges::all_of(children, [&](const Element& child) {
                             return goes(child) || !is_shape(child) || !is_shown(child);
                           });
      if (emptied || goes(parent)) {
        spans.push_back(parent.span);
        continue;
      }
      for (const Element& child : children) {
        if (goes(child)) spans.push_back(child.span);
      }
      if (thinned) replace_keyframes(parent, goes, splices);
    }
    for (Splice& removal : XmlSplicer::remove(spans)) splices.push_back(std::move(removal));
    return splices;
  }

  const std::vector<Element>& elements_;
};

class Export : public Entries {
 public:
  Export(const LabelFile& file, Dataset& dataset) : file_(file), document_(xml::parse(file.text, file.path)) {
    if (!document_.fault.empty()) problems.push_back(file.malformed(document_.fault, document_.fault_offset));
    if (document_.elements.empty()) return;
    const Element& root = document_.elements[0];
    if (root.name != "annotations") {
      problems.push_back(
          file.malformed(fmt::format("the root is {}, where CVAT has <annotations>", in_quotes(root.name)),
                         root.span.offset));
      return;
    }
    if (auto commas = decimal_commas_in(document_.elements)) {
      commas->line = line_at(file.text, commas->mends[0].span.offset);
      problems.push_back(std::move(*commas));
    }
    read_meta(root["meta"]);
    dataset.classes = {.file = labels_.classes().empty() ? "" : file.path, .classes = labels_.classes()};
    for (const Element& child : root.children()) {
      if (child.name == "image") pictures_.push_back({.image = &child});
      if (child.name == "image" || child.name == "track") add_subset(text_of(child, "subset"));
    }
    const std::size_t images = pictures_.size();
    add_frames(root);
    // A video has one size for all its frames, and none where the export is of a task of images.
    dataset.storage.video_frames = pictures_.size() > images;
    dataset.storage.needs_size = dataset.storage.editable.size = !dataset.storage.video_frames;
  }

  std::size_t size() const override { return pictures_.size() + (unknown_ == nullptr ? 0 : 1); }

  std::unique_ptr<Splicer> splicer() const override {
    return std::make_unique<CvatSplicer>(file_.text, document_.elements);
  }

  void read(std::size_t index, Sample& sample) const override {
    if (index == pictures_.size()) {
      sample = {.kind = Sample::Kind::notice, .remarks = {remark_on_unknown(*unknown_)}};
      return;
    }
    const Picture& picture = pictures_[index];
    const Element& holder = picture.image != nullptr ? *picture.image : *picture.tracked[0].second;
    if (picture.image != nullptr) {
      read_image(holder, sample);
    } else {
      read_frame(picture, sample);
    }
    const std::string_view subset = text_of(holder, "subset");
    if (!subset.empty()) sample.image_folders = &folders_.find(subset)->second;
    add_once(sample.splits,
             layout::split_mentioned(subset.empty() ? (*own_)["subset"].content.text : subset));
  }

 private:
  void read_meta(const Element& meta) {
    own_ = &meta[meta["project"] ? "project" : meta["job"] ? "job" : "task"];
    labels_ = Labels((*own_)["labels"], document_.elements);
    size_ = meta["original_size"] ? &meta["original_size"] : &(*own_)["original_size"];
    for (const Element& task : (*own_)["tasks"].children())
      task_sizes_.try_emplace(trim(task["id"].content.text), &task["original_size"]);
  }

  /// Subsets may use the same names, so none is looked for in another's folder.
  void add_subset(std::string_view subset) {
    if (subset.empty() || folders_.contains(subset)) return;
    const std::string home = path::parent(file_.path);
    const std::string images = path::join(home, "images");
    folders_[subset] = {fmt::format("{}/{}", images, subset), fmt::format("{}/{}", home, subset), images,
                        home};
  }

  void add_frames(const Element& root) {
    std::map<std::tuple<std::string_view, std::string_view, std::int64_t>, Picture> frames;
    for (const Element& track : root.children()) {
      if (track.name != "track") continue;
      for (const Element& shape : track.children()) {
        if (unknown_ == nullptr && is_unknown_shape(shape)) unknown_ = &shape;
        if (!is_shape(shape) || !is_shown(shape)) continue;
        const Value value = number_of(shape, "frame");
        const std::int64_t frame =
            is_whole_number(value) && value.number >= 0 ? static_cast<std::int64_t>(value.number) : -1;
        Picture& picture = frames[{text_of(track, "subset"), text_of(track, "task_id"), frame}];
        picture.frame = frame;
        picture.tracked.emplace_back(&shape, &track);
      }
    }
    for (auto& [key, picture] : frames) pictures_.push_back(std::move(picture));
  }

  void read_image(const Element& image, Sample& sample) const {
    sample.source = image.span;
    sample.image = text_of(image, "name");
    if (trim(sample.image).empty()) report_on_sample(sample, "field-missing", "<image> has no name", "other");
    sample.width = number_of(image, "width");
    sample.height = number_of(image, "height");
    for (const Element& child : image.children()) {
      if (is_shape(child)) {
        if (is_shown(child)) labels_.read(child, child, sample);
      } else if (is_unknown_shape(child) && sample.remarks.empty()) {
        sample.remarks.push_back(remark_on_unknown(child));
      }
    }
  }

  void read_frame(const Picture& picture, Sample& sample) const {
    sample.source = picture.tracked[0].first->span;
    const auto task = task_sizes_.find(text_of(*picture.tracked[0].second, "task_id"));
    const Element& size = task == task_sizes_.end() ? *size_ : *task->second;
    sample.width = size["width"].content.number();
    sample.height = size["height"].content.number();
    const Element* previous = nullptr;
    for (const auto& [shape, track] : picture.tracked) {
      labels_.read(*shape, *track, sample);
      if (picture.frame < 0) {
        report_on_object(sample, "field-missing", "the shape has no frame number", "other");
      } else if (std::exchange(previous, track) == track) {
        report_on_object(
            sample, "field-type",
            fmt::format("the track has a second shape in frame {}, and takes one", picture.frame))
            .consequence = "a track is one object, so one of the shapes is lost or belongs to another";
      }
    }
    if (picture.frame < 0) {
      sample.kind = Sample::Kind::orphans;
    } else {
      sample.image = fmt::format("frame_{:06}", picture.frame);
    }
  }

  const LabelFile& file_;
  xml::Document document_;
  Labels labels_;
  const Element* own_ = nullptr;  ///< The task, job or project that was exported.
  const Element* size_ = nullptr;
  const Element* unknown_ = nullptr;  ///< The first child of a track that is no shape of CVAT's.
  std::map<std::string_view, const Element*> task_sizes_;
  std::map<std::string_view, std::vector<std::string>> folders_;  ///< Of each subset's images.
  std::vector<Picture> pictures_;
};

}  // namespace
}  // namespace dsvalidate::cvat

const dsvalidate::Format& dsvalidate::cvat_format() {
  static const TextDriver format(
      {.storage = {.format = "cvat",
                   .editable = {.clears_points = true,
                                .polygons = true,
                                .class_names = Editable::Names::any,
                                .class_list = ClassSyntax::meta_labels}},
       .title = "CVAT",
       .extensions = {".xml"},
       .match = cvat::match,
       .text_loader = xml_text_loader,
       .derived =
           "any COCO or YOLO export of these labels. CVAT keeps its own copy, and exports the faults again "
           "until this file is uploaded to it",
       .parse = make_entries<cvat::Export>,
       .usual_name = "annotations"});
  return format;
}
