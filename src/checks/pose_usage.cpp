#include "checks/pose_usage.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "checks/frame.h"
#include "checks/point_state.h"
#include "model/text.h"

namespace dsvalidate {
namespace {

constexpr double kBinsPerDoubling = 8;
constexpr double kLeastBinned = 1e-6;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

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
  double low_without(double value) const { return value == least ? second_least : least; }
  double high_without(double value) const { return value == greatest ? second_greatest : greatest; }
  double gap(double value) const {
    return std::max({low_without(value) - value, value - high_without(value), 0.0});
  }
  double span_without(double value) const { return high_without(value) - low_without(value); }
};

auto& part_of(PoseUsage& usage, const Object& object, std::size_t point) {
  std::string numbered;
  std::string_view key = point_name(object, point);
  if (key.empty()) key = numbered = fmt::format("#{}", point);
  auto found = usage.parts.find(key);
  if (found == usage.parts.end()) found = usage.parts.emplace(key, PoseUsage::Part{}).first;
  return *found;
}

/// People in photographs come at every scale, so an object that has a box is measured by it.
double unit_length(const Object& object, const Traits& traits) {
  if (!object.box) return 1;
  const Rect box = corners_of(*object.box, traits.convention);
  return std::hypot(box.width(), box.height());
}

void add_object(PoseUsage& usage, const Object& object, std::uint32_t index, std::uint64_t row,
                const Traits& traits) {
  Range xs;
  Range ys;
  std::size_t labelled = 0;
  for (const Keypoint& point : object.keypoints) {
    if (state_of(point, traits) != PointState::labelled) continue;
    ++labelled;
    xs.add(point.x.number);
    ys.add(point.y.number);
  }
  const double unit = unit_length(object, traits);
  const bool measured = labelled >= 3 && unit > 0 && std::isfinite(unit) &&
                        (object.schema == nullptr || object.schema->one_body);
  for (std::uint32_t p = 0; p < object.keypoints.size(); ++p) {
    auto& [name, part] = part_of(usage, object, p);
    if (state_of(object.keypoints[p], traits) != PointState::labelled) continue;
    ++part.labelled;
    if (!measured) continue;
    const double x = object.keypoints[p].x.number;
    const double y = object.keypoints[p].y.number;
    const double gap = std::hypot(xs.gap(x), ys.gap(y)) / unit;
    const double span = std::hypot(xs.span_without(x), ys.span_without(y)) / unit;
    part.gaps.add(gap);
    part.spans.add(span);
    if (gap > span) {
      usage.candidates.push_back({name, object.individual, object.label.value_or(""), row, index, p,
                                  static_cast<std::uint32_t>(object.line), x, y, gap});
    }
  }
}

auto position_of(const PoseUsage::Candidate& c) { return std::tuple(c.row, c.object, c.point); }

void keep_most_distant(std::vector<PoseUsage::Candidate>& candidates) {
  if (candidates.size() <= PoseUsage::kMostCandidates) return;
  std::ranges::sort(candidates, {}, [](const auto& c) { return std::pair(-c.gap, position_of(c)); });
  candidates.resize(PoseUsage::kMostCandidates);
}

void check_outliers(const PoseUsage& usage, std::vector<LateProblem>& problems) {
  constexpr std::uint64_t kLeastExamples = 8;
  std::vector<PoseUsage::Candidate> candidates = usage.candidates;
  keep_most_distant(candidates);
  std::ranges::sort(candidates, {}, position_of);
  for (const PoseUsage::Candidate& c : candidates) {
    const PoseUsage::Part& part = usage.parts.at(c.part);
    // Upper quartiles, which a few strays do not move.
    const double usual_span = part.spans.quantile(0.75);
    if (part.gaps.count < kLeastExamples || c.gap < std::max(4 * part.gaps.quantile(0.75), 1.5 * usual_span))
      continue;
    const std::string message = fmt::format(
        "the point at ({}, {}) lies {:.1f} body lengths from the animal's other points; check for a stray "
        "click",
        number_text(c.x), number_text(c.y), c.gap / usual_span);
    problems.push_back({.problem = {.rule = "keypoint-outlier",
                                    .message = message,
                                    .object = c.object,
                                    .point = c.point,
                                    .line = c.line},
                        .row = c.row,
                        .label = c.label,
                        .individual = c.individual,
                        .keypoint = c.part.starts_with('#') ? "" : c.part});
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

void LogHistogram::add(double value) {
  ++bins[static_cast<int>(std::ceil(std::log2(std::clamp(value, kLeastBinned, 1e12)) * kBinsPerDoubling))];
  ++count;
}

void LogHistogram::merge(const LogHistogram& other) {
  for (const auto& [bin, theirs] : other.bins) bins[bin] += theirs;
  count += other.count;
}

double LogHistogram::quantile(double share) const {
  std::uint64_t seen = 0;
  for (const auto& [bin, in_bin] : bins) {
    seen += in_bin;
    if (static_cast<double>(seen) >= share * static_cast<double>(count))
      return std::exp2(bin / kBinsPerDoubling);
  }
  return 0;
}

void PoseUsage::add(const Sample& sample, std::uint64_t row, const Traits& traits) {
  for (std::uint32_t i = 0; i < sample.objects.size(); ++i) {
    const Object& object = sample.objects[i];
    if (object.keypoints.empty()) continue;
    FileCounts& counts = files[sample.file];
    counts.points += object.keypoints.size();
    counts.blank +=
        static_cast<std::uint64_t>(std::ranges::count_if(object.keypoints, [&](const Keypoint& point) {
          return is_blank(point.x) && is_blank(point.y) && state_of(point, traits) == PointState::unlabelled;
        }));
    add_object(*this, object, i, row, traits);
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
  }
  for (const Candidate& candidate : later.candidates) candidates.emplace_back(candidate).row += rows_before;
  if (candidates.size() > 2 * kMostCandidates) keep_most_distant(candidates);
}

void check_pose_usage(const PoseUsage& usage, const Dataset& dataset, std::vector<LateProblem>& problems) {
  for (const auto& [file, counts] : usage.files) {
    if (counts.blank == 0) continue;
    const std::string message = fmt::format("{} of {} points {} left empty or NaN, which means not labelled",
                                            counts.blank, counts.points, counts.blank == 1 ? "is" : "are");
    problems.push_back(
        {.problem = {.rule = "keypoint-unlabelled", .message = message}, .file = dataset.files[file]});
  }
  if (dataset.traits.lists_all_points) check_body_parts(usage, dataset, problems);
  check_outliers(usage, problems);
}

}  // namespace dsvalidate
