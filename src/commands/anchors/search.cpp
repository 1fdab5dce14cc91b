#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "commands/anchors/coverage.h"

// Settings are scored by the exact matcher. A few hundred starting points come from the quantiles of the
// boxes' sizes and ratios; the best of them are then improved one number at a time.
namespace dsvalidate {
namespace {

constexpr int kMostRatios = 6;
constexpr int kMostScales = 8;
constexpr std::size_t kRefinedStarts = 4;
constexpr int kSweepsAStep = 4;

/// To three digits, as the float32 that the trainer will read.
double tidy(double value) {
  value = std::clamp(value, 1e-3, 1e4);
  const double unit = std::pow(10, std::floor(std::log10(value)) - 2);
  return static_cast<float>(std::round(value / unit) * unit);
}

class Quantiles {
 public:
  explicit Quantiles(std::vector<double> values) : values_(std::move(values)) { std::ranges::sort(values_); }

  double at(double share) const {
    return values_[static_cast<std::size_t>(share * static_cast<double>(values_.size() - 1))];
  }

  /// The middles of `count` equal parts, times `factor`, without repeats.
  std::vector<double> spread(int count, double factor = 1) const {
    std::vector<double> middles(static_cast<std::size_t>(count));
    for (int i = 0; i < count; ++i)
      middles[static_cast<std::size_t>(i)] = tidy(at((i + 0.5) / count) * factor);
    middles.erase(std::unique(middles.begin(), middles.end()), middles.end());
    return middles;
  }

 private:
  std::vector<double> values_;
};

/// The boxes that share one set of anchors.
struct Group {
  Placement placement;
  std::vector<Rect> boxes;
};

std::vector<Group> group_by_placement(const AnchorModel& model, std::span<const SizedBox> boxes) {
  std::vector<Group> groups;
  std::map<std::pair<double, double>, std::size_t> index;
  for (const SizedBox& box : boxes) {
    const Placement placement = model.for_image(box.image)->placement();
    const auto [entry, is_new] =
        index.try_emplace({placement.content.width, placement.content.height}, groups.size());
    if (is_new) groups.push_back({placement});
    groups[entry->second].boxes.push_back(box.fractions);
  }
  return groups;
}

/// `measure` takes a box's width and height in input pixels.
Quantiles quantiles_of(const std::vector<Group>& groups, double (*measure)(double, double)) {
  std::vector<double> values;
  for (const auto& [placement, boxes] : groups) {
    for (const Rect& box : boxes) {
      values.push_back(
          measure(box.width() * placement.content.width, box.height() * placement.content.height));
    }
  }
  return Quantiles(std::move(values));
}

/// Makes variants of a generator that differ in their sizes.
struct SizeStarts {
  const Quantiles& sides;  ///< In input pixels.
  Size input;
  std::size_t maps;

  std::vector<SsdGenerator> operator()(SsdGenerator own) const {
    if (own.scales.empty()) {
      own.scales = layer_scales(own, maps);
      own.scales.pop_back();
      std::ranges::transform(own.scales, own.scales.begin(), tidy);
    }
    std::vector<SsdGenerator> starts{own};
    own.reduce_lowest_layer = false;
    starts.push_back(own);
    const double unit = std::min(input.width, input.height) * std::sqrt(own.base.width * own.base.height);
    // The top scale stays: its few anchors would match few small boxes, and a crop makes objects larger.
    for (const double share : {0.05, 0.25, 0.5, 0.75}) {
      const double low = sides.at(share) / unit;
      const double high = std::max(own.scales.back(), low);
      std::vector<double>& scales = starts.emplace_back(own).scales;
      const double last = std::max(static_cast<double>(scales.size()) - 1, 1.0);
      for (std::size_t k = 0; k < scales.size(); ++k) {
        scales[k] = tidy(low * std::pow(high / low, static_cast<double>(k) / last));
      }
    }
    return starts;
  }

  std::vector<MultiscaleGenerator> operator()(const MultiscaleGenerator& own) const {
    std::vector<MultiscaleGenerator> starts{own};
    for (const double scale : {1.0, 1.5, 2.0, 3.0, 4.0, 6.0}) {
      for (int steps = 1; steps <= 4; ++steps)
        starts.push_back({own.min_level, scale, steps, own.aspect_ratios});
    }
    return starts;
  }

  std::vector<GridGenerator> operator()(const GridGenerator& own) const {
    std::vector<GridGenerator> starts{own};
    for (int count = 1; count <= kMostScales; ++count) {
      starts.emplace_back(own).scales = sides.spread(count, 1 / std::sqrt(own.base.width * own.base.height));
    }
    return starts;
  }

  std::vector<TorchvisionGenerator> operator()(const TorchvisionGenerator& own) const {
    std::vector<TorchvisionGenerator> starts;
    for (const double factor : {1.0, 0.75, 0.5, 0.375, 0.25}) {
      for (std::vector<double>& sizes : starts.emplace_back(own).sizes) {
        for (double& size : sizes) size = tidy(size * factor);
      }
    }
    return starts;
  }
};

/// The numbers of a generator that the search may move, besides its aspect ratios.
struct SizeKnobs {
  static void add(std::vector<double*>& knobs, std::vector<double>& values) {
    for (double& value : values) knobs.push_back(&value);
  }

  void operator()(SsdGenerator& generator) const {
    add(knobs, generator.scales);
    if (generator.interpolated_ratio > 0) knobs.push_back(&generator.interpolated_ratio);
  }
  void operator()(MultiscaleGenerator& generator) const { knobs.push_back(&generator.anchor_scale); }
  void operator()(GridGenerator& generator) const { add(knobs, generator.scales); }
  void operator()(TorchvisionGenerator& generator) const {
    for (std::vector<double>& sizes : generator.sizes) add(knobs, sizes);
  }

  std::vector<double*>& knobs;
};

std::vector<double*> knobs_of(AnchorSettings& settings) {
  std::vector<double*> knobs;
  std::visit(SizeKnobs{knobs}, settings.generator);
  std::visit([&](auto& generator) { SizeKnobs::add(knobs, generator.aspect_ratios); }, settings.generator);
  return knobs;
}

struct Candidate {
  AnchorSettings settings;
  double score = 0;
};

class AnchorSearch {
 public:
  AnchorSearch(const AnchorModel& model, std::span<const SizedBox> boxes, double threshold,
               std::optional<Size> usual)
      : own_(model.settings()),
        usual_(model.for_image(usual)),
        groups_(group_by_placement(model, boxes)),
        boxes_(static_cast<double>(boxes.size())),
        threshold_(threshold) {}

  AnchorSettings run() const {
    std::vector<Candidate> candidates = starts();
    // The first is the model's own, which is always refined: a small change to it may be all that is needed.
    std::ranges::sort(candidates.begin() + 1, candidates.end(), std::ranges::greater(), &Candidate::score);
    candidates.resize(std::min(candidates.size(), 1 + kRefinedStarts));
    for (Candidate& candidate : candidates) refine(candidate);
    const Candidate& best = *std::ranges::max_element(candidates, {}, &Candidate::score);
    return best.score == kRefused ? own_ : best.settings;
  }

 private:
  static constexpr double kRefused = -1;

  static AnchorSet set_for(const AnchorSettings& settings, const Placement& placement) {
    return {placement, lay_out_anchors(settings, placement.input), settings.edge};
  }

  /// Mostly the share of boxes that match. A near miss earns a little, so that the search has a slope to
  /// climb, and anchors cost a little, so that none are added for nothing.
  double score(const AnchorSettings& settings) const {
    constexpr double kNearMiss = 0.3;
    constexpr double kDoublingCost = 0.005;
    const auto* ssd = std::get_if<SsdGenerator>(&settings.generator);
    if (ssd != nullptr && !std::ranges::is_sorted(ssd->scales)) return kRefused;
    const std::uint64_t count = set_for(settings, usual_->placement()).count();
    if (count == 0 || count > 2 * usual_->count()) return kRefused;
    double sum = 0;
    for (const Group& group : groups_) {
      const AnchorSet set = set_for(settings, group.placement);
      for (const Rect& box : group.boxes) {
        sum += set.reaches(box, threshold_) ? 1 : kNearMiss * set.best(box).iou / threshold_;
      }
    }
    return sum / boxes_ - kDoublingCost * static_cast<double>(count) / static_cast<double>(usual_->count());
  }

  std::vector<Candidate> starts() const {
    const bool tall_over_wide = std::holds_alternative<TorchvisionGenerator>(own_.generator);
    const Quantiles sides = quantiles_of(groups_, [](double w, double h) { return std::sqrt(w * h); });
    const Quantiles ratios = tall_over_wide ? quantiles_of(groups_, [](double w, double h) { return h / w; })
                                            : quantiles_of(groups_, [](double w, double h) { return w / h; });
    std::vector<Candidate> candidates;
    const auto add = [&](const auto& generator) {
      Candidate& candidate = candidates.emplace_back(Candidate{own_});
      candidate.settings.generator = generator;
      candidate.score = score(candidate.settings);
    };
    const auto add_all = [&](const auto& own) {
      for (auto generator :
           SizeStarts{sides, usual_->placement().input, own_.extractor.strides.size()}(own)) {
        add(generator);
        for (int count = 1; count <= kMostRatios; ++count) {
          generator.aspect_ratios = ratios.spread(count);
          add(generator);
        }
      }
    };
    std::visit(add_all, own_.generator);
    return candidates;
  }

  bool try_factor(Candidate& candidate, double& knob, double factor) const {
    const double before = knob;
    knob = tidy(before * factor);
    // A number that gains less than this stays as the user wrote it.
    constexpr double kLeastGain = 2e-4;
    if (const double moved = score(candidate.settings); moved > candidate.score + kLeastGain) {
      candidate.score = moved;
      return true;
    }
    knob = before;
    return false;
  }

  void refine(Candidate& candidate) const {
    const std::vector<double*> knobs = knobs_of(candidate.settings);
    // The long steps bring in a shape that is so far from every box that it has no slope.
    for (const double step : {8.0, 3.0, 1.6, 1.25, 8.0, 3.0, 1.25, 1.1, 1.04}) {
      bool moved = true;
      for (int sweep = 0; moved && sweep < kSweepsAStep; ++sweep) {
        moved = false;
        for (double* knob : knobs) {
          if (try_factor(candidate, *knob, 1 / step) || try_factor(candidate, *knob, step)) moved = true;
        }
      }
    }
  }

  const AnchorSettings& own_;
  std::shared_ptr<const AnchorSet> usual_;
  std::vector<Group> groups_;
  double boxes_;
  double threshold_;
};

/// The search lists SSD's scales. Where it then moved none, the user's range still says the same.
void keep_scale_range(const AnchorSettings& own, AnchorSettings& found) {
  const auto* before = std::get_if<SsdGenerator>(&own.generator);
  if (before == nullptr || !before->scales.empty()) return;
  std::vector<double>& scales = std::get<SsdGenerator>(found.generator).scales;
  const std::vector<double> range = layer_scales(*before, own.extractor.strides.size());
  const auto same = [](double listed, double ranged) { return listed == tidy(ranged); };
  if (std::equal(scales.begin(), scales.end(), range.begin(), same)) scales.clear();
}

}  // namespace

AnchorSettings search_anchors(const AnchorModel& model, std::span<const SizedBox> boxes, double threshold,
                              std::optional<Size> usual) {
  if (boxes.empty()) return model.settings();
  AnchorSettings found = AnchorSearch(model, boxes, threshold, usual).run();
  keep_scale_range(model.settings(), found);
  return found;
}

}  // namespace dsvalidate
