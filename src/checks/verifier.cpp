// What Ultralytics' verifier does with a sample. It looks at the numbers as they are stored, in float32, and
// leaves out the whole image for one that it refuses. The other checks say what is wrong with a number; this
// gives their problems the variant that says what comes of it, and adds those that only this loader minds.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "checks/checks.h"
#include "checks/repairs.h"
#include "checks/shapes.h"

namespace dsvalidate {
namespace {

constexpr float kLeastStored = -0.01F;
constexpr float kGreatestStored = 1.01F;
constexpr std::string_view kRefused = "refused";

bool is_too_low(double number) { return !(static_cast<float>(number) >= kLeastStored); }
bool is_refused(double number) { return is_too_low(number) || static_cast<float>(number) > kGreatestStored; }

/// Centre and size.
using StoredBox = std::array<float, 4>;

StoredBox box_around(const Rect& r) {
  const std::array c{static_cast<float>(r.xmin), static_cast<float>(r.ymin), static_cast<float>(r.xmax),
                     static_cast<float>(r.ymax)};
  return {(c[0] + c[2]) / 2, (c[1] + c[3]) / 2, c[2] - c[0], c[3] - c[1]};
}

bool encloses(std::span<const Vertex> vertices, double x, double y) {
  bool inside = false;
  const Vertex* last = &vertices.back();
  for (const Vertex& vertex : vertices) {
    const double x0 = last->x.number;
    const double y0 = last->y.number;
    if ((y0 > y) != (vertex.y.number > y) &&
        x < x0 + (y - y0) / (vertex.y.number - y0) * (vertex.x.number - x0))
      inside = !inside;
    last = &vertex;
  }
  return inside;
}

/// Whether two polygons of one extent, inside the image, share under half of what they cover on a grid. They
/// are then no two drawings of one object.
bool are_two_objects(const Object& one, const Object& other) {
  constexpr int kSteps = 24;
  if (!has_polygons(one) || !has_polygons(other) || !one.doubt.empty() || !other.doubt.empty()) return false;
  const Rect r = extent_of(one.vertices());
  if (std::min(r.xmin, r.ymin) < 0 || std::max(r.xmax, r.ymax) > 1) return false;
  std::array<int, 2> own{};
  int shared = 0;
  for (int row = 0; row < kSteps; ++row) {
    for (int column = 0; column < kSteps; ++column) {
      const double x = r.xmin + r.width() * (column + 0.5) / kSteps;
      const double y = r.ymin + r.height() * (row + 0.5) / kSteps;
      const bool in_one = encloses(one.vertices(), x, y);
      const bool in_other = encloses(other.vertices(), x, y);
      if (in_one || in_other) ++(in_one == in_other ? shared : own[in_one ? 0 : 1]);
    }
  }
  return own[0] > 0 && own[1] > 0 && shared < own[0] + own[1];
}

class Verifier {
 public:
  Verifier(const Sample& sample, const Canvas& canvas, const CheckContext& context, Problems& problems)
      : sample_(sample),
        canvas_(canvas),
        context_(context),
        problems_(problems),
        pose_(context.loader.task == Loader::Task::pose),
        all_outlines_(
            std::ranges::any_of(sample.objects, [](const Object& one) { return !one.vertices().empty(); })) {}

  void run() {
    if (problems_.size() > 1) std::ranges::stable_sort(problems_, {}, &Problem::object);
    known_ = problems_.size();
    for (std::uint32_t i = 0; i < sample_.objects.size(); ++i) {
      if (sample_.objects[i].bounds() != nullptr) verify_box(i);
      for (std::uint32_t p = 0; p < sample_.objects[i].keypoints.size(); ++p) verify_point(i, p);
    }
    if (sample_.kind == Sample::Kind::image) verify_duplicates();
  }

 private:
  /// One that the other checks found, or null.
  Problem* find(RuleId rule, std::uint32_t object, std::optional<std::uint32_t> point = {}) {
    const auto own = std::ranges::equal_range(std::span(problems_).first(known_), std::optional(object), {},
                                              &Problem::object);
    const auto found =
        std::ranges::find_if(own, [&](const Problem& one) { return one.rule == rule && one.point == point; });
    return found == own.end() ? nullptr : &*found;
  }

  static bool restate(Problem* problem, std::string_view variant) {
    if (problem == nullptr) return false;
    problem->variant = variant;
    problem->severity.reset();
    problem->effect.reset();
    problem->consequence = {};
    return true;
  }

  StoredBox stored(const Object& object) const {
    if (!object.vertices().empty()) return box_around(extent_of(object.vertices()));
    const Box& box = *object.bounds();
    // In a file that has a polygon, every row is one.
    if (all_outlines_ && is_finite(box))
      return box_around(ordered({box[0].number, box[1].number, box[2].number, box[3].number}));
    return {static_cast<float>(box[0].number), static_cast<float>(box[1].number),
            static_cast<float>(box[2].number), static_cast<float>(box[3].number)};
  }

  void verify_box(std::uint32_t i) {
    const Object& object = sample_.objects[i];
    const StoredBox box = stored(object);
    // Of a pose, only the points are held against the upper limit.
    const auto refuses = [&](float number) { return pose_ ? is_too_low(number) : is_refused(number); };
    if (std::ranges::none_of(box, refuses)) return known_ > 0 ? verify_kept_box(i) : void();
    if (restate(find("box-not-finite", i), kRefused)) return;
    const bool told = (is_too_low(box[2]) || is_too_low(box[3])) && restate(find("box-swapped", i), kRefused);
    if (told && std::ranges::none_of(StoredBox{box[0], box[1], std::abs(box[2]), std::abs(box[3])}, refuses))
      return;
    if (restate(find("box-out-of-bounds", i), kRefused) || told) return;
    problems_.push_back(
        {.rule = "box-out-of-bounds",
         .message =
             fmt::format("as Ultralytics reads the row, its centre is at ({}, {}) and its size {}x{}",
                         number_text(box[0]), number_text(box[1]), number_text(box[2]), number_text(box[3])),
         .variant = kRefused,
         .object = i});
  }

  /// The augmentation removes a box that is left with too little.
  void verify_kept_box(std::uint32_t i) {
    constexpr double kLeastShareInside = 0.1;
    const Object& object = sample_.objects[i];
    if (Problem* outside = find("box-out-of-bounds", i)) {
      const Rect r = ordered(corners_of(*object.bounds(), context_.storage.convention));
      const double width = std::min(r.xmax, 1.0) - std::max(r.xmin, 0.0);
      const double height = std::min(r.ymax, 1.0) - std::max(r.ymin, 0.0);
      if (width <= 0 || height <= 0 || width * height < kLeastShareInside * r.width() * r.height()) {
        restate(outside, "lost");
      } else if (context_.loader.task == Loader::Task::obb && object.outline_box) {
        outside->variant = "corner";
      }
    }
    if (Problem* small = find("box-too-small", i)) {
      if (smaller_than(corners_of(*object.bounds(), context_.storage.convention), 1, true, canvas_,
                       context_.storage))
        restate(small, "lost");
    }
  }

  void verify_point(std::uint32_t i, std::uint32_t p) {
    const Keypoint& point = sample_.objects[i].keypoints[p];
    const PointState state = state_of(point, context_.storage);
    // How such a point is spelled is its reader's business.
    if (point.visibility.number == 0) return;
    const bool flag_refused = point.visibility.length > 0 && is_too_low(point.visibility.number);
    const bool refused = is_refused(point.x.number) || is_refused(point.y.number);
    if (flag_refused || (state == PointState::stray_flag && refused)) {
      restate(find("keypoint-visibility", i, p), kRefused);
    } else if (state == PointState::stray_flag) {
      restate(find("keypoint-visibility", i, p), "corner");
    }
    if (!refused || state == PointState::stray_flag) return;
    if (restate(find("keypoint-not-finite", i, p), kRefused) ||
        restate(find("keypoint-out-of-bounds", i, p), kRefused))
      return;
    problems_.push_back({.rule = "keypoint-out-of-bounds",
                         .message = fmt::format("the point lies at ({}, {}), outside the image",
                                                value_text(point.x), value_text(point.y)),
                         .variant = kRefused,
                         .object = i,
                         .point = p,
                         .repair = Repair::drop});
  }

  /// It keeps the first of the rows with one class, box and points. A polygon counts as its box.
  void verify_duplicates() {
    const std::vector<Object>& objects = sample_.objects;
    const auto digest = [&](const Object& object) {
      const StoredBox box = object.bounds() != nullptr ? stored(object) : StoredBox{};
      return double{box[0]} + double{box[1]} / 3;
    };
    if (all_differ(objects, digest)) return;
    std::vector<std::tuple<std::int64_t, StoredBox, std::vector<float>, std::uint32_t>> rows;
    rows.reserve(objects.size());
    for (std::uint32_t i = 0; i < objects.size(); ++i) {
      if (!objects[i].class_id || objects[i].bounds() == nullptr) continue;
      const StoredBox box = stored(objects[i]);
      std::vector<float> points;
      for (const Keypoint& point : objects[i].keypoints) {
        for (const double number :
             {point.x.number, point.y.number, point.visibility.length > 0 ? point.visibility.number : 0})
          points.push_back(static_cast<float>(number));
      }
      // The image is refused.
      if (std::ranges::any_of(box, is_too_low) || std::ranges::any_of(points, is_too_low)) return;
      rows.emplace_back(*objects[i].class_id, box, std::move(points), i);
    }
    std::ranges::sort(rows);
    for (std::size_t first = 0, at = 1; at < rows.size(); ++at) {
      const auto& [id, box, points, i] = rows[at];
      if (id != std::get<0>(rows[first]) || box != std::get<1>(rows[first]) ||
          points != std::get<2>(rows[first])) {
        first = at;
      } else if (!restate(find("box-duplicate", i), "removed")) {
        const bool has_third = at > first + 1 || (at + 1 < rows.size() && std::get<0>(rows[at + 1]) == id &&
                                                  std::get<1>(rows[at + 1]) == box);
        report_duplicate(i, std::get<3>(rows[first]), has_third);
      }
    }
  }

  void report_duplicate(std::uint32_t later, std::uint32_t first, bool has_third) {
    const bool differ =
        context_.loader.task != Loader::Task::detect &&
        !std::ranges::equal(sample_.objects[later].vertices(), sample_.objects[first].vertices(),
                            [](const Vertex& a, const Vertex& b) {
                              return a.x.number == b.x.number && a.y.number == b.y.number;
                            });
    problems_.push_back(
        {.rule = "box-duplicate",
         .message =
             fmt::format("same class and box as object {}{}", first,
                         differ ? ", with another outline; move one of its outermost points a little" : ""),
         .variant = differ ? "extent" : "removed",
         .object = later});
    if (differ && !has_third && context_.loader.task == Loader::Task::segment &&
        are_two_objects(sample_.objects[later], sample_.objects[first]))
      problems_.back().repair = Repair::fix_text;
  }

  const Sample& sample_;
  const Canvas& canvas_;
  const CheckContext& context_;
  Problems& problems_;
  std::size_t known_ = 0;
  bool pose_;
  bool all_outlines_;
};

/// It decodes a file that is named as a TIFF without converting it, and any other to three channels or one.
void verify_channels(const ImageInfo& image, std::string_view file, std::uint16_t wanted,
                     Problems& problems) {
  const bool as_it_is = file.ends_with(".tif") || file.ends_with(".tiff");
  std::string message;
  if (as_it_is && image.tiff_bits > 8) {
    message = fmt::format("the TIFF has {} bits a channel; save it with 8", image.tiff_bits);
  } else if (wanted > 0) {
    const unsigned stored = image.tiff_pages > 1 && image.channels == 1 ? image.tiff_pages : image.channels;
    const unsigned loaded = as_it_is ? stored : wanted == 1 ? 1 : 3;
    if (loaded == wanted) return;
    message = fmt::format(
        "the image loads with {}, and the model takes {}; convert it, or if all are so, write "
        "channels: {} in data.yaml",
        counted(loaded, "channel"), wanted, loaded);
  }
  if (!message.empty())
    problems.push_back({.rule = "image-format", .message = message, .variant = "channels"});
}

/// Names the cause where one half of a pose is in pixels. `problems` are in the order of their objects.
void verify_units(const Sample& sample, const Canvas& canvas, const Storage& storage, Problems& problems) {
  static constexpr Habit kInObjects{.noun = "object"};
  std::optional<std::uint32_t> object;
  InPixels half = InPixels::nothing;
  bool told = false;
  for (Problem& problem : problems) {
    if (!problem.object || (problem.rule != "box-out-of-bounds" && problem.rule != "keypoint-out-of-bounds"))
      continue;
    if (std::exchange(object, problem.object) != problem.object) {
      half = half_in_pixels(sample.objects[*object], canvas, storage);
      told = false;
    }
    if (half == InPixels::box && !problem.point) problem.repair = Repair::normalize;
    if (half != InPixels::points || !problem.point || !problem.mends.empty()) continue;
    problem = {.rule = std::exchange(told, true) ? RuleId() : RuleId("coords-not-normalized"),
               .message = "the box is in fractions of the image, and its points are in pixels",
               .variant = kRefused,
               .object = object,
               .repair = Repair::normalize,
               .habit = &kInObjects};
  }
  std::erase_if(problems, [](const Problem& problem) { return problem.rule.empty(); });
}

void verify_image(const Sample& sample, const CheckContext& context, Problems& problems) {
  constexpr std::uint32_t kLeastSide = 10;
  const ImageInfo* image = sample.probed ? &*sample.probed : nullptr;
  const std::string extension = path::extension(sample.image_file);
  const bool unlisted = extension == ".gif" || extension == ".jfif";
  const bool jpeg_2000 = image != nullptr && image->lookalike.find("JPEG 2000") != std::string::npos;
  std::erase_if(problems, [&](const Problem& problem) {
    return problem.rule == "image-format" || (problem.rule == "image-corrupt" && (unlisted || jpeg_2000));
  });
  if (unlisted) {
    return problems.push_back({.rule = "image-format",
                               .message = fmt::format("Ultralytics passes over {} files; {} .jpg", extension,
                                                      extension == ".gif" ? "convert it to" : "rename it to"),
                               .variant = sample.objects.empty() ? "unlisted" : kRefused});
  }
  if (image == nullptr || !image->has_size()) return;
  if (image->format == ImageFormat::gif) {
    problems.push_back({.rule = "image-format",
                        .message = "the image is really GIF; encode it again as JPEG or PNG",
                        .variant = kRefused});
  } else if (std::min(image->width, image->height) < kLeastSide) {
    problems.push_back({.rule = "image-too-small",
                        .message = fmt::format("the image is {}, and each side must have {} pixels",
                                               size_text(image->stored_size()), kLeastSide)});
  } else if (!image->damage.empty()) {
    // The verifier reads only the header of these.
    for (Problem& problem : problems) {
      if (problem.rule == "image-corrupt" &&
          (image->format == ImageFormat::bmp || image->format == ImageFormat::tiff))
        problem.variant = "unverified";
    }
  } else {
    if (image->trailing_bytes) {
      problems.push_back({.rule = "image-format",
                          .message = "the JPEG has bytes after its end marker",
                          .variant = "trailing"});
    }
    verify_channels(*image, sample.image_file, context.channels, problems);
  }
}

}  // namespace

void check_verified(const Sample& sample, const Canvas& canvas, const CheckContext& context,
                    Problems& problems) {
  if (sample.kind == Sample::Kind::image) verify_image(sample, context, problems);
  // A detector takes only an outline's extent.
  if (context.loader.task == Loader::Task::detect)
    std::erase_if(problems, [](const Problem& problem) { return problem.rule == "mask-empty"; });
  Verifier(sample, canvas, context, problems).run();
  if (context.loader.task != Loader::Task::pose) return;
  std::ranges::stable_sort(problems, {}, &Problem::object);
  verify_units(sample, canvas, context.storage, problems);
}

}  // namespace dsvalidate
