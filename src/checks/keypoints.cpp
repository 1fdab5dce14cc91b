#include "checks/keypoints.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <span>
#include <tuple>

#include "base/text.h"
#include "checks/checks.h"
#include "checks/geometry.h"
#include "checks/stored.h"

namespace dsvalidate {
namespace {

/// What DeepLabCut, whose users know no other trainer, does with a point that it cannot place.
constexpr const char* kDropped = "the point is dropped without a word when the training dataset is made";

std::string position(const Keypoint& point) {
  return fmt::format("({}, {})", value_text(point.x), value_text(point.y));
}

Problem broken_point(const Keypoint& point, PointState state, const Storage& storage) {
  const Repair repair = is_clearable(state) ? Repair::clear_keypoints : Repair::none;
  if (state == PointState::bad_flag || state == PointState::stray_flag) {
    return {.rule = "keypoint-visibility",
            .message = fmt::format(
                "the visibility is {}, and must be 0, 1 or 2{}", value_text(point.visibility),
                state == PointState::bad_flag ? "; the point has a position, so write 2 if it is right" : ""),
            .variant = !point.visibility.present()   ? "text"
                       : point.visibility.number > 0 ? "positive"
                                                     : "negative",
            .repair = repair};
  }
  std::string values = fmt::format("x is {} and y is {}", value_text(point.x), value_text(point.y));
  if (state == PointState::half_labelled) {
    return {
        .rule = "keypoint-half-labelled", .message = values + "; label the point again", .repair = repair};
  }
  if (state == PointState::garbled) {
    values += "; write the position plainly, with no separators, marks or units";
  } else if (point.visibility.present()) {
    values += fmt::format(", but visibility {} marks the point as labelled", value_text(point.visibility));
  }
  const bool infinite = std::isinf(point.x.number) || std::isinf(point.y.number);
  const bool text = point.x.state == Value::State::unparsable || point.y.state == Value::State::unparsable;
  Problem problem{.rule = "keypoint-not-finite",
                  .message = values,
                  .variant = infinite ? "infinite" : "nan",
                  .repair = repair};
  if (!infinite && !(point.x.present() && point.y.present())) problem.variant = "nan.null";
  if (text) {
    problem.variant = "text";
    problem.effect = Effect::crash;
    problem.consequence = "text among the coordinates stops the trainer as it reads them";
  } else if (storage.unlabelled == Storage::Unlabelled::by_empty_pair) {
    problem.effect = Effect::silently_wrong;
    problem.consequence = kDropped;
  }
  return problem;
}

std::optional<Problem> misplaced_point(const Keypoint& point, const Canvas& canvas,
                                       const CheckContext& context) {
  const Storage& storage = context.storage;
  const double x = point.x.number;
  const double y = point.y.number;
  const Rect pixels = in_pixels({x, y, x, y}, storage.unit, canvas.size).value_or(Rect{x * 1e4, y * 1e4});
  if (x >= 0 && y >= 0 && pixels.xmin < 1 && pixels.ymin < 1) {
    return Problem{
        .rule = "keypoint-at-origin",
        .message = fmt::format("the point lies at {}, in the image's top left corner", position(point))};
  }
  // With no size, the top and left edges are still known.
  constexpr double kUnknown = std::numeric_limits<double>::infinity();
  const std::optional<Size> known = canvas.bounds ? canvas.bounds : canvas.size;
  const Size bounds = known.value_or(Size{kUnknown, kUnknown});
  const double excess = std::max({-x, -y, x - bounds.width, y - bounds.height});
  if (context.loader.edge_is_outside ? excess < 0 : excess <= storage.tolerance) return std::nullopt;
  const std::string image = known && storage.unit == Unit::pixel ? size_text(bounds) + " image" : "image";
  Problem problem{.rule = "keypoint-out-of-bounds",
                  .message = fmt::format("the point lies at {}, {} the {}", position(point),
                                         excess == 0 ? "on the very edge of" : "outside", image),
                  .repair = Repair::drop};
  if (storage.unlabelled == Storage::Unlabelled::by_empty_pair) problem.consequence = kDropped;
  return problem;
}

/// The labelled points of one object.
struct Labelled {
  std::uint64_t count = 0;
  Rect extent;

  void add(double x, double y) {
    if (count++ == 0) extent = {x, y, x, y};
    extent = {std::min(extent.xmin, x), std::min(extent.ymin, y), std::max(extent.xmax, x),
              std::max(extent.ymax, y)};
  }
};

std::optional<Problem> no_scale(const Labelled& points, const Canvas& canvas, const Storage& storage) {
  if (points.count == 0) return std::nullopt;
  if (points.count < 3) {
    return Problem{.rule = "keypoint-no-scale",
                   .message = fmt::format("only {}: too few to tell the instance's scale",
                                          counted(points.count, "point is labelled", "points are labelled"))};
  }
  const auto pixels = in_pixels(points.extent, storage.unit, canvas.size);
  const Rect extent = pixels.value_or(points.extent);
  // OpenPifPaf gives up on a scale, the root of this area, under 0.1.
  if (extent.width() * extent.height() > (pixels ? 0.01 : 0)) return std::nullopt;
  return Problem{.rule = "keypoint-no-scale",
                 .message = fmt::format("the {} labelled points span no area", points.count)};
}

/// Returns whether any point of the object is marked, well or badly.
bool check_object(const Object& object, const Canvas& canvas, const CheckContext& context,
                  Problems& problems) {
  const Storage& storage = context.storage;
  Labelled labelled;
  std::uint64_t marked = 0;
  for (std::uint32_t p = 0; p < object.keypoints.size(); ++p) {
    const Keypoint& point = object.keypoints[p];
    const PointState state = state_of(point, storage);
    if (state == PointState::unlabelled) continue;
    ++marked;
    if (state == PointState::labelled) labelled.add(point.x.number, point.y.number);
    auto problem = state == PointState::labelled ? misplaced_point(point, canvas, context)
                                                 : broken_point(point, state, storage);
    if (!problem) continue;
    problem->point = p;
    problems.push_back(std::move(*problem));
  }
  if (object.keypoint_total.present() && object.keypoint_total.number != static_cast<double>(marked) &&
      object.keypoint_total.number != flagged_points(object)) {
    problems.push_back(
        {.rule = "keypoint-total",
         .message = fmt::format("num_keypoints is {}, but {}", value_text(object.keypoint_total),
                                counted(marked, "point is labelled", "points are labelled")),
         .repair = storage.records ? Repair::none : Repair::fix_fields});
  }
  if (!storage.lists_all_points && object.keypoints.size() >= 3) {
    if (auto problem = no_scale(labelled, canvas, storage)) problems.push_back(std::move(*problem));
  }
  return marked > 0;
}

}  // namespace

void check_keypoints(const Sample& sample, const Canvas& canvas, const CheckContext& context,
                     Problems& problems) {
  bool any_marked = false;
  for (std::uint32_t i = 0; i < sample.objects.size(); ++i) {
    if (sample.objects[i].keypoints.empty()) continue;
    const std::size_t first = problems.size();
    any_marked |= check_object(sample.objects[i], canvas, context, problems);
    for (std::size_t p = first; p < problems.size(); ++p) problems[p].object = i;
  }
  if (context.storage.lists_all_points && sample.kind == Sample::Kind::image && !any_marked) {
    problems.push_back({.rule = "frame-unlabelled", .message = "no body part is labelled in this frame"});
  }
}

namespace {

constexpr double kBinsPerDoubling = 8;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Finding nearest neighbours is quadratic, so a denser mesh is not measured.
constexpr std::size_t kMostMeasured = 512;
/// A stray is this many times farther from its nearest neighbour than its part is in nine frames of ten.
constexpr double kStrayFactor = 3;

int bin_of(double value) {
  const double held = std::max(1e-6, std::min(1e12, value));
  return static_cast<int>(std::ceil(std::log2(held) * kBinsPerDoubling));
}

void store_histogram(const LogHistogram& histogram, List<stored::NumberCount>& out) {
  std::map<int, std::uint64_t> used;
  int bin = histogram.first_bin;
  for (const std::uint64_t count : histogram.bins) {
    if (count > 0) used[bin] = count;
    ++bin;
  }
  store_counts(used, out);
}

LogHistogram load_histogram(const List<stored::NumberCount>& in) {
  LogHistogram histogram;
  for (const stored::NumberCount& entry : in) {
    if (entry.number() < bin_of(0) || entry.number() > bin_of(kInfinity))
      throw BadValue("a length is out of range");
    histogram.add_to_bin(static_cast<int>(entry.number()), entry.count());
  }
  return histogram;
}

/// How many body lengths a stray must lie apart as well. Where points are hidden, its usual neighbours may be
/// among them, and then any distance within the body is natural.
double least_gap(bool all_labelled) { return all_labelled ? 0.25 : 1; }

/// The two least and two greatest of some numbers, which give the range of all but any one.
struct Range {
  double least = kInfinity;
  double second_least = kInfinity;
  double greatest = -kInfinity;
  double second_greatest = -kInfinity;

  void add(double value) {
    second_least = std::min(second_least, std::max(least, value));
    least = std::min(least, value);
    second_greatest = std::max(second_greatest, std::min(greatest, value));
    greatest = std::max(greatest, value);
  }
  double span_without(double value) const {
    return (value == greatest ? second_greatest : greatest) - (value == least ? second_least : least);
  }
};

struct Spot {
  double x = 0;
  double y = 0;
  std::uint32_t point = 0;
  PoseUsage::Part* part = nullptr;
};

PoseUsage::Part& part_of(PoseUsage& usage, const Object& object, std::size_t point) {
  std::string numbered;
  std::string_view key = point_name(object, point);
  if (key.empty()) key = numbered = fmt::format("#{}", point);
  auto found = usage.parts.find(key);
  if (found == usage.parts.end()) found = usage.parts.emplace(key, PoseUsage::Part{}).first;
  return found->second;
}

/// People in photographs come at every scale, so an object that has a box is measured by it.
double unit_length(const Object& object, const Storage& storage) {
  if (object.bounds() == nullptr) return 1;
  const Rect box = corners_of(*object.bounds(), storage.convention);
  return std::hypot(box.width(), box.height());
}

auto position_of(const PoseUsage::Candidate& c) { return std::tuple(c.row, c.object, c.point); }

void keep_most_distant(std::vector<PoseUsage::Candidate>& candidates) {
  if (candidates.size() <= PoseUsage::kMostCandidates) return;
  std::ranges::nth_element(candidates, candidates.begin() + PoseUsage::kMostCandidates, {},
                           [](const auto& c) { return std::pair(-c.gap, position_of(c)); });
  candidates.resize(PoseUsage::kMostCandidates);
}

double distance_to_nearest(const Spot& spot, std::span<const Spot> spots) {
  double squared = kInfinity;
  for (const Spot& other : spots) {
    const double dx = other.x - spot.x;
    const double dy = other.y - spot.y;
    if (&other != &spot) squared = std::min(squared, dx * dx + dy * dy);
  }
  return std::sqrt(squared);
}

void measure(std::span<const Spot> spots, const Object& object, std::uint32_t index, std::uint64_t row,
             double unit) {
  Range xs;
  Range ys;
  for (const Spot& spot : spots) {
    xs.add(spot.x);
    ys.add(spot.y);
  }
  const bool all_labelled = spots.size() == object.keypoints.size();
  for (const Spot& spot : spots) {
    const double gap = distance_to_nearest(spot, spots) / unit;
    const double span = std::hypot(xs.span_without(spot.x), ys.span_without(spot.y)) / unit;
    spot.part->gaps.add(gap);
    spot.part->spans.add(span);
    if (gap <= least_gap(all_labelled) * span) continue;
    spot.part->candidates.push_back({object.individual, object.label.value_or(""), row, index, spot.point,
                                     static_cast<std::uint32_t>(object.line), all_labelled, spot.x, spot.y,
                                     gap, span});
  }
}

/// `spots` is only room to work in.
void add_object(PoseUsage& usage, const Object& object, std::uint32_t index, std::uint64_t row,
                const Storage& storage, std::vector<Spot>& spots) {
  spots.clear();
  spots.reserve(object.keypoints.size());
  for (std::uint32_t p = 0; p < object.keypoints.size(); ++p) {
    PoseUsage::Part& part = part_of(usage, object, p);
    const Keypoint& point = object.keypoints[p];
    const PointState state = state_of(point, storage);
    if (state == PointState::labelled || state == PointState::garbled) ++part.labelled;
    if (state == PointState::labelled) spots.push_back({point.x.number, point.y.number, p, &part});
  }
  const double unit = unit_length(object, storage);
  if (spots.size() >= 3 && spots.size() <= kMostMeasured && unit > 0 && std::isfinite(unit) &&
      (object.schema == nullptr || object.schema->one_body)) {
    measure(spots, object, index, row, unit);
  }
}

void append(std::vector<PoseUsage::Stretch>& stretches, PoseUsage::Stretch next) {
  PoseUsage::Stretch* last = stretches.empty() ? nullptr : &stretches.back();
  if (last != nullptr && last->points == next.points && last->first_row + last->rows == next.first_row) {
    last->rows += next.rows;
  } else {
    stretches.push_back(next);
  }
}

void add_outliers(const std::string& name, const PoseUsage::Part& part, std::vector<LateProblem>& problems) {
  constexpr std::uint64_t kLeastExamples = 8;
  if (part.gaps.count < kLeastExamples) return;
  // Even among few examples, two strays must not set the standard.
  const double usual_gap = part.gaps.quantile(std::min(0.9, 1 - 2.5 / static_cast<double>(part.gaps.count)));
  const double usual_span = part.spans.quantile(0.75);
  std::vector<PoseUsage::Candidate> candidates = part.candidates;
  keep_most_distant(candidates);
  for (const PoseUsage::Candidate& c : candidates) {
    // In a close-up, every distance is greater.
    const double span = std::max(c.span, usual_span);
    if (c.gap < std::max(kStrayFactor * usual_gap * span / usual_span, least_gap(c.all_labelled) * span))
      continue;
    const std::string message = fmt::format(
        "the point at ({}, {}) lies {:.1f} body lengths from the animal's other points; check for a stray "
        "click",
        number_text(c.x), number_text(c.y), c.gap / span);
    problems.push_back({.problem = {.rule = "keypoint-outlier",
                                    .message = message,
                                    .object = c.object,
                                    .point = c.point,
                                    .line = c.line,
                                    .evidence = number_text(c.x) + " " + number_text(c.y)},
                        .row = c.row,
                        .label = c.label,
                        .individual = c.individual,
                        .keypoint = name.starts_with('#') ? "" : name});
  }
}

void check_outliers(const PoseUsage& usage, std::vector<LateProblem>& problems) {
  const auto first = std::ssize(problems);
  for (const auto& [name, part] : usage.parts) add_outliers(name, part, problems);
  std::ranges::sort(problems.begin() + first, problems.end(), {}, [](const LateProblem& late) {
    return std::tuple(late.row, late.problem.object, late.problem.point);
  });
}

void check_point_counts(const PoseUsage& usage, std::vector<LateProblem>& problems) {
  std::map<std::size_t, std::uint64_t, std::greater<>> rows_by_points;
  for (const PoseUsage::Stretch& stretch : usage.stretches) rows_by_points[stretch.points] += stretch.rows;
  if (rows_by_points.size() < 2) return;
  // In a tie the greater count wins, since exporters tend to leave points out.
  const auto usual =
      std::ranges::max_element(rows_by_points, {}, [](const auto& each) { return each.second; });
  for (const PoseUsage::Stretch& stretch : usage.stretches) {
    if (stretch.points == usual->first) continue;
    const std::string message =
        fmt::format("each object has {} here, and {} in {}", counted(stretch.points, "keypoint"),
                    usual->first, counted(usual->second, "other record"));
    for (std::uint64_t row = stretch.first_row; row < stretch.first_row + stretch.rows; ++row)
      problems.push_back({.problem = {.rule = "keypoint-count",
                                      .message = message,
                                      .evidence = std::to_string(stretch.points)},
                          .row = row});
  }
}

void check_body_parts(const PoseUsage& usage, const Dataset& dataset, std::vector<LateProblem>& problems) {
  const bool whole_project = dataset.layout == Dataset::Layout::folder;
  for (const auto& [name, part] : usage.parts) {
    if (part.labelled > 0) continue;
    Problem problem{.rule = "bodypart-unlabelled",
                    .message = fmt::format("body part {} is labelled in no frame of this {}", in_quotes(name),
                                           whole_project ? "project" : "file")};
    // Another video of the project may show it.
    if (!whole_project) problem.severity = Severity::note;
    problems.push_back({.problem = std::move(problem), .keypoint = name});
  }
}

}  // namespace

void LogHistogram::add(double value) { add_to_bin(bin_of(value), 1); }

void LogHistogram::add_to_bin(int bin, std::uint64_t more) {
  if (bins.empty()) first_bin = bin;
  if (bin < first_bin) bins.insert(bins.begin(), std::exchange(first_bin, bin) - bin, 0);
  if (bin - first_bin >= std::ssize(bins)) bins.resize(bin - first_bin + 1);
  bins[bin - first_bin] += more;
  count += more;
}

void LogHistogram::merge(const LogHistogram& other) {
  int bin = other.first_bin;
  for (const std::uint64_t theirs : other.bins) add_to_bin(bin++, theirs);
}

double LogHistogram::quantile(double share) const {
  std::uint64_t seen = 0;
  int bin = first_bin;
  for (const std::uint64_t in_bin : bins) {
    seen += in_bin;
    if (static_cast<double>(seen) >= share * static_cast<double>(count))
      return std::exp2(bin / kBinsPerDoubling);
    ++bin;
  }
  return 0;
}

void PoseUsage::add(const Seen& seen) {
  if (!seen.has_row()) return;
  const Sample& sample = seen.sample;
  const Storage& storage = seen.storage;
  const std::uint64_t row = seen.row;
  // A record of its own has no header to declare the number, and shares its points equally among its objects.
  if (storage.records && !sample.objects.empty() && !sample.objects[0].keypoints.empty())
    append(stretches, {row, 1, sample.objects[0].keypoints.size()});
  std::vector<Spot> spots;
  for (std::uint32_t i = 0; i < sample.objects.size(); ++i) {
    const Object& object = sample.objects[i];
    if (object.keypoints.empty()) continue;
    FileCounts& counts = files[sample.file];
    counts.points += object.keypoints.size();
    counts.blank +=
        static_cast<std::uint64_t>(std::ranges::count_if(object.keypoints, [&](const Keypoint& point) {
          return is_blank(point.x) && is_blank(point.y) && state_of(point, storage) == PointState::unlabelled;
        }));
    add_object(*this, object, i, row, storage, spots);
  }
}

void PoseUsage::merge(const PoseUsage& later, std::uint64_t rows_before) {
  for (const auto& [file, theirs] : later.files) {
    files[file].points += theirs.points;
    files[file].blank += theirs.blank;
  }
  for (const auto& [name, theirs] : later.parts) {
    Part& ours = parts[name];
    ours.labelled += theirs.labelled;
    ours.gaps.merge(theirs.gaps);
    ours.spans.merge(theirs.spans);
    for (const Candidate& candidate : theirs.candidates)
      ours.candidates.emplace_back(candidate).row += rows_before;
    if (ours.candidates.size() > 2 * kMostCandidates) keep_most_distant(ours.candidates);
  }
  for (const Stretch& stretch : later.stretches)
    append(stretches, {stretch.first_row + rows_before, stretch.rows, stretch.points});
}

void check_pose_usage(const PoseUsage& usage, const Dataset& dataset, std::vector<LateProblem>& problems) {
  for (const auto& [file, counts] : usage.files) {
    if (counts.blank == 0) continue;
    const std::string message = fmt::format("{} of {} points {} left empty or NaN, which means not labelled",
                                            counts.blank, counts.points, counts.blank == 1 ? "is" : "are");
    problems.push_back({.problem = {.rule = "keypoint-unlabelled", .message = message, .cases = counts.blank},
                        .file = file_name(dataset, file)});
  }
  if (dataset.storage.lists_all_points) check_body_parts(usage, dataset, problems);
  check_point_counts(usage, problems);
  check_outliers(usage, problems);
}

void PoseUsage::store(stored::State& out) const {
  stored::Pose& pose = *out.mutable_pose();
  for (const auto& [file, counts] : files) {
    if (file == 0) {
      pose.set_points(counts.points);
      pose.set_blank(counts.blank);
      continue;
    }
    pose.add_by_file(file);
    pose.add_by_file(counts.points);
    pose.add_by_file(counts.blank);
  }
  for (const auto& [name, part] : parts) {
    stored::Pose::BodyPart& entry = *pose.add_parts();
    entry.set_name(name);
    entry.set_labelled(part.labelled);
    store_histogram(part.gaps, *entry.mutable_gaps());
    store_histogram(part.spans, *entry.mutable_spans());
    for (const Candidate& candidate : part.candidates) {
      stored::Pose::Candidate& point = *entry.add_candidates();
      point.set_label(candidate.label);
      point.set_row(candidate.row);
      point.set_object(candidate.object);
      point.set_point(candidate.point);
      point.set_all_labelled(candidate.all_labelled);
      point.set_x(candidate.x);
      point.set_y(candidate.y);
      point.set_gap(candidate.gap);
      point.set_span(candidate.span);
    }
  }
  for (const Stretch& stretch : stretches) {
    stored::Pose::Stretch& entry = *pose.add_stretches();
    entry.set_first_row(stretch.first_row);
    entry.set_rows(stretch.rows);
    entry.set_points(stretch.points);
  }
}

void PoseUsage::load(const stored::State& in, const Origin& origin) {
  const stored::Pose& pose = in.pose();
  const ImageIndex& index = origin.index;
  if (pose.has_points()) files[origin.file] = {pose.points(), pose.blank()};
  for (int i = 0; i + 2 < pose.by_file_size(); i += 3) {
    files[origin.file + static_cast<std::uint32_t>(pose.by_file(i))] = {pose.by_file(i + 1),
                                                                        pose.by_file(i + 2)};
  }
  for (const stored::Pose::BodyPart& entry : pose.parts()) {
    Part& part = parts[entry.name()];
    part = {entry.labelled(), load_histogram(entry.gaps()), load_histogram(entry.spans()), {}};
    for (const stored::Pose::Candidate& point : entry.candidates()) {
      part.candidates.push_back({.label = point.label(),
                                 .row = checked_row(point.row(), index),
                                 .object = point.object(),
                                 .point = point.point(),
                                 .all_labelled = point.all_labelled(),
                                 .x = point.x(),
                                 .y = point.y(),
                                 .gap = point.gap(),
                                 .span = point.span()});
    }
  }
  for (const stored::Pose::Stretch& entry : pose.stretches()) {
    checked_row(checked_row(entry.first_row(), index) + checked_row(entry.rows() - 1, index), index);
    stretches.push_back({entry.first_row(), entry.rows(), entry.points()});
  }
}

}  // namespace dsvalidate
