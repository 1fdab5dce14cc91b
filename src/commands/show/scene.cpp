#include "commands/show/scene.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/limits.h"
#include "base/text.h"
#include "checks/geometry.h"
#include "commands/stats/statistics.h"
#include "image/codecs.h"
#include "image/probe.h"
#include "lint/findings.h"
#include "model/rules.h"

namespace dsvalidate {
namespace {

/// The declared size tells which way up the annotator saw the image. Without that clue, TensorFlow ignores
/// EXIF and the tools that read image files apply it.
bool labelled_as_shown(const ImageInfo& image, const Canvas& canvas) {
  const bool as_stored = canvas.declared == image.stored_size();
  const bool as_shown = canvas.declared == image.shown_size();
  return as_stored == as_shown ? !image.exif_ignored : as_shown;
}

/// For labels in pixels of an image whose size nothing tells.
Size room_for(const std::vector<Scene::Figure>& figures) {
  Size room{32, 24};
  const auto hold = [&](double x, double y) {
    if (std::isfinite(x)) room.width = std::max(room.width, 1.1 * x);
    if (std::isfinite(y)) room.height = std::max(room.height, 1.1 * y);
  };
  for (const Scene::Figure& figure : figures) {
    if (figure.box) hold(figure.box->xmin, figure.box->ymin);
    if (figure.box) hold(figure.box->xmax, figure.box->ymax);
    for (const Scene::Point& point : figure.points) hold(point.x, point.y);
  }
  return room;
}

class RunFinder final : public image::RowSink {
 public:
  explicit RunFinder(Scene::Stencil& stencil) : stencil_(stencil) {}

  void start(std::uint32_t width, std::uint32_t height, Size /*covered*/) override {
    stencil_.grid = {static_cast<double>(width), static_cast<double>(height)};
    stencil_.ends = {0};
  }

  void add_row(std::span<const std::uint8_t> row) override {
    std::vector<std::uint64_t>& ends = stencil_.ends;
    for (const std::uint8_t grey : row) {
      if ((grey != 0) != (ends.size() % 2 == 0)) ends.push_back(ends.back());
      ++ends.back();
    }
  }

 private:
  Scene::Stencil& stencil_;
};

Scene::Stencil stencil_of(const Pixels& pixels, const Rect& place, const Rect& extent) {
  Scene::Stencil stencil{
      place, extent, pixels.grid, pixels.by_columns, {pixels.runs.begin(), pixels.runs.end()}};
  std::partial_sum(stencil.ends.begin(), stencil.ends.end(), stencil.ends.begin());
  if (!pixels.png.empty()) {
    RunFinder finder(stencil);
    ImageInfo info = probe_image(pixels.png);
    image::decode_rows(pixels.png, {.least_side = std::min(info.width, info.height)}, finder, info);
  }
  return stencil;
}

void add_outline(Scene::Figure& figure, const Object& object, const Outline& outline, Size scale) {
  const auto* bitmap = std::get_if<Bitmap>(&outline);
  if (bitmap != nullptr && bitmap->pixels && object.mask.extent) {
    figure.stencil = stencil_of(*bitmap->pixels, bitmap->place.scaled(scale.width, scale.height),
                                object.mask.extent->scaled(scale.width, scale.height));
  }
  std::optional<Rect> extent;
  for (Polygon& part : parts_of(outline)) {
    std::erase_if(part.vertices, [](const Vertex& vertex) { return !vertex.finite(); });
    if (part.vertices.empty()) continue;
    const Rect own = extent_of(part.vertices).scaled(scale.width, scale.height);
    extent = hull(extent.value_or(own), own);
    Scene::Ring& ring = figure.rings.emplace_back();
    for (const auto& [x, y] : part.vertices)
      ring.emplace_back(x.number * scale.width, y.number * scale.height);
  }
  // A mask's box is where its file puts it, and may be all there is to see.
  figure.box_is_extent = !object.box && extent;
  if (figure.box_is_extent) figure.box = extent;
}

Scene::Figure figure_of(const Object& object, std::size_t index, const Job& job, Size scale) {
  const Storage& storage = job.dataset.storage;
  const bool has_class = object.label || object.class_id;
  Scene::Figure figure{
      .label = fmt::format("#{} {}", index, has_class ? class_name(object, job) : object.individual)};
  if (object.bounds() != nullptr)
    figure.box = corners_of(*object.bounds(), storage.convention).scaled(scale.width, scale.height);
  if (object.schema != nullptr) figure.bones = object.schema->skeleton;
  for (std::size_t i = 0; i < object.keypoints.size(); ++i) {
    const Keypoint& point = object.keypoints[i];
    const double seen = state_of(point, storage) == PointState::unlabelled ? std::nan("") : 1;
    figure.points.push_back({.x = point.x.number * scale.width * seen,
                             .y = point.y.number * scale.height * seen,
                             .name = std::string(point_name(object, i))});
  }
  return figure;
}

std::optional<Rect> best_anchor(const SampleView& view, const Object& object, Size bounds) {
  const Trainer* trainer = view.job.trainer.get();
  if (trainer == nullptr || !trainer->anchors || object.bounds() == nullptr) return std::nullopt;
  const Storage& storage = view.job.dataset.storage;
  const auto anchors = trainer->anchors->for_image(view.canvas.size);
  const auto box =
      in_fractions(corners_of(*object.bounds(), storage.convention), storage.unit, view.canvas.size);
  if (!anchors || !box) return std::nullopt;
  const AnchorMatch match = anchors->best(*box);
  if (match.iou == 0) return std::nullopt;
  return match.anchor.scaled(bounds.width, bounds.height);
}

void mark(Scene& scene, const SampleView& view, const Finding& finding) {
  if (!finding.object || *finding.object >= scene.figures.size()) return;
  Scene::Figure& figure = scene.figures[*finding.object];
  if (finding.point && *finding.point < figure.points.size()) {
    figure.points[*finding.point].marked = true;
    return;
  }
  figure.marked = true;
  if (finding.rule == RuleId("box-no-anchor")) {
    figure.anchor = best_anchor(view, view.sample.objects[*finding.object], scene.bounds);
  }
}

Scene::Note note_of(const Finding& finding) {
  std::string subject;
  if (finding.object) subject = fmt::format("object {}", *finding.object);
  if (finding.object && !finding.keypoint.empty()) subject += ", " + finding.keypoint;
  return {.heading = fmt::format("{}[{}]", name_of(finding.severity), finding.rule),
          .text = subject.empty() ? finding.message : subject + ": " + finding.message};
}

std::string title_of(const SampleView& view, const std::optional<Size>& size) {
  const Place place = place_in(view.job.dataset, view.sample);
  std::string title = place.file + ":";
  if (place.record) title += fmt::format(" record {}", *place.record);
  if (!place.image.empty()) title += " " + place.image;
  title += ", " + (size ? size_text(*size) : "size unknown");
  return view.sample.probed ? title : title + ", no image at hand";
}

}  // namespace

bool Scene::Stencil::covers(double x, double y) const {
  const double column = std::floor((x - place.xmin) / place.width() * grid.width);
  const double row = std::floor((y - place.ymin) / place.height() * grid.height);
  if (!(column >= 0 && column < grid.width && row >= 0 && row < grid.height)) return false;
  const double index = by_columns ? column * grid.height + row : row * grid.width + column;
  const auto run =
      std::ranges::upper_bound(ends, index, {}, [](auto end) { return static_cast<double>(end); });
  return run != ends.end() && (run - ends.begin()) % 2 == 1;
}

Scene scene_of(const SampleView& view, std::span<const Finding> findings) {
  const Sample& sample = view.sample;
  const Storage& storage = view.job.dataset.storage;
  Scene scene;
  std::optional<Size> size = view.canvas.size;
  if (sample.probed && sample.probed->has_size()) {
    scene.apply_orientation = labelled_as_shown(*sample.probed, view.canvas);
    size = scene.apply_orientation ? sample.probed->shown_size() : sample.probed->stored_size();
    if (!sample.embedded_image.empty()) {
      scene.image = sample.embedded_image;
    } else if (sample.probed->bytes <= limits::kRecordBytes) {
      scene.image = read_file(view.fs, sample.image_file, limits::kRecordBytes);
    }
  }
  scene.title = title_of(view, size);

  if (!size && storage.unit == Unit::fraction) size = Size{640, 640};
  const Size scale = storage.unit == Unit::fraction ? *size : Size{1, 1};
  for (const Object& object : sample.objects) {
    scene.figures.push_back(figure_of(object, scene.figures.size(), view.job, scale));
    add_outline(scene.figures.back(), object, sample.outline_of(object), scale);
  }
  const auto unseen =
      static_cast<std::uint64_t>(std::ranges::count_if(scene.figures, [](const Scene::Figure& figure) {
        return !figure.box && !figure.stencil && figure.points.empty();
      }));
  if (unseen > 0) scene.title += fmt::format(", {} not drawn", counted(unseen, "object"));
  scene.bounds = size ? *size : room_for(scene.figures);
  for (const Finding& finding : findings) {
    mark(scene, view, finding);
    scene.notes.push_back(note_of(finding));
  }
  return scene;
}

}  // namespace dsvalidate
