// Gathers the boxes of a lint, and measures how many of them two choices of anchors match.
#include "commands/anchors/coverage.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <random>

#include "base/limits.h"
#include "base/text.h"
#include "checks/geometry.h"
#include "commands/stats/statistics.h"
#include "formats/layout.h"
#include "fs/file_tools.h"
#include "lint/guard.h"
#include "lint/scan.h"
#include "trainers/pipeline.h"

namespace dsvalidate {
namespace {

/// The box of least area that reaches `threshold`, in input pixels: one that lies inside the smallest anchor.
/// Empty when there are no anchors.
std::optional<Size> smallest_match(const AnchorSet& anchors, double threshold) {
  if (anchors.grids().empty()) return std::nullopt;
  const auto area = [](const AnchorGrid& grid) { return grid.x.length * grid.y.length; };
  const auto elongation = [](const AnchorGrid& grid) {
    return std::abs(std::log(grid.x.length / grid.y.length));
  };
  // The ratios of one scale have the same area but for rounding. The squarest is the easiest to picture.
  constexpr double kSameArea = 1.02;
  const AnchorGrid* chosen = &anchors.grids().front();
  for (const AnchorGrid& grid : anchors.grids()) {
    if (area(grid) > area(anchors.grids().front()) * kSameArea) break;
    if (elongation(grid) < elongation(*chosen)) chosen = &grid;
  }
  return Size{chosen->x.length * std::sqrt(threshold), chosen->y.length * std::sqrt(threshold)};
}

/// The distance between the anchors of the finest feature map, in input pixels. 0 when there are no anchors.
double finest_stride(const AnchorSet& anchors) {
  if (anchors.grids().empty()) return 0;
  const auto stride = [](const AnchorGrid& grid) { return std::max(grid.x.stride, grid.y.stride); };
  return stride(*std::ranges::min_element(anchors.grids(), {}, stride));
}

/// How many times larger the input must be for anchors of a box's own shape to match it as often as not.
/// Above 1, the box falls between the anchors, whatever their scales and ratios. `box` is in input pixels.
double enlargement_needed(Size box, double stride, double threshold) {
  // On average a box is a quarter of a stride off the nearest centre, on each axis. Two equal boxes that are
  // that far apart share (1 - a/k)(1 - b/k) of their area at enlargement k; this solves for the share needed.
  const double a = stride / 4 / box.width;
  const double b = stride / 4 / box.height;
  const double spare = 1 - 2 * threshold / (1 + threshold);
  return (a + b + std::sqrt((a + b) * (a + b) - 4 * a * b * spare)) / (2 * spare);
}

/// Enough to fit a dozen numbers. The proposal is then measured on every box.
constexpr std::size_t kSearchedBoxes = 1500;
/// Where the size classes part, as the side of a square of the box's area in input pixels.
constexpr std::array kSizeSteps{8, 16, 32, 64, 128, 256};

struct SurveyedBox {
  enum class State : std::uint8_t { usable, invalid, unsized };

  SizedBox box;
  std::uint32_t label = 0;  ///< Its number in SurveyedDataset::labels.
  State state = State::usable;
};

struct SurveyedDataset {
  std::shared_ptr<const Trainer> trainer;  ///< Null for none.
  std::vector<SurveyedBox> boxes;          ///< In the dataset's order.
  std::map<std::string, std::uint32_t> labels;
  std::map<std::pair<double, double>, std::uint64_t> image_sizes;  ///< How many images have each.
};

std::uint32_t number_of(const std::string& label, SurveyedDataset& dataset) {
  return dataset.labels.try_emplace(label, static_cast<std::uint32_t>(dataset.labels.size())).first->second;
}

SurveyedBox surveyed(const Box& box, const Canvas& canvas, const Storage& storage) {
  const BoxState state = state_of(box, canvas, storage);
  if (!state.valid()) return {.state = SurveyedBox::State::invalid};
  const auto fractions = in_fractions(state.corners, storage.unit, canvas.size);
  if (!fractions) return {.state = SurveyedBox::State::unsized};
  return {.box = {*fractions, canvas.size}};
}

/// Keeps every box, so that anchors which are not known yet can be tried on it.
class BoxSurvey : public Survey {
 public:
  std::unique_ptr<Survey> fork() const override { return std::make_unique<BoxSurvey>(); }
  void add(const SampleView& view) override {
    SurveyedDataset& dataset = datasets[view.dataset];
    if (!dataset.trainer) dataset.trainer = view.job.trainer;
    if (view.sample.kind != Sample::Kind::image) return;
    if (view.canvas.size) ++dataset.image_sizes[{view.canvas.size->width, view.canvas.size->height}];
    for (const Object& object : view.sample.objects) {
      if (object.bounds() == nullptr) continue;
      dataset.boxes.push_back(surveyed(*object.bounds(), view.canvas, view.job.dataset.storage));
      dataset.boxes.back().label = number_of(class_name(object, view.job), dataset);
    }
  }

  void merge(Survey& batch) override {
    for (const auto& [index, from] : static_cast<BoxSurvey&>(batch).datasets) {
      SurveyedDataset& into = datasets[index];
      into.trainer = from.trainer;
      for (const auto& [size, count] : from.image_sizes) into.image_sizes[size] += count;
      std::vector<std::uint32_t> numbers(from.labels.size());
      for (const auto& [label, number] : from.labels) numbers[number] = number_of(label, into);
      for (SurveyedBox box : from.boxes) {
        box.label = numbers[box.label];
        into.boxes.push_back(box);
      }
    }
  }

  std::map<std::size_t, SurveyedDataset> datasets;  ///< By index into Summary::datasets.
};

/// The boxes of the datasets that are held against one model.
struct Subject {
  std::shared_ptr<const Trainer> trainer;
  std::vector<SurveyedDataset> datasets;
  std::vector<std::string> paths;
  std::vector<std::string> remarks;
};

bool is_named(const std::shared_ptr<const Trainer>& trainer) { return trainer && trainer->named; }

std::shared_ptr<const Trainer> only_trainer(const BoxSurvey& survey) {
  std::shared_ptr<const Trainer> chosen;
  for (const auto& [index, dataset] : survey.datasets) {
    if (!is_named(dataset.trainer)) continue;
    if (chosen && chosen != dataset.trainer) {
      throw Error(fmt::format("both {} and {} describe a model; name one of them", chosen->config,
                              dataset.trainer->config));
    }
    chosen = dataset.trainer;
  }
  if (!chosen) return std::make_shared<const Trainer>(default_trainer());
  if (chosen->anchors) return chosen;
  if (chosen->remarks.empty()) throw Error(fmt::format("{} has no anchors", chosen->title));
  throw Error(fmt::format("{}: {}", chosen->config, join(chosen->remarks, " ")));
}

Subject gather(const Options& options) {
  BoxSurvey survey;
  const Summary summary = lint(options, {}, survey);
  Subject subject{.trainer = only_trainer(survey)};
  for (auto& [index, dataset] : survey.datasets) {
    const std::string& path = summary.datasets[index].path;
    if (subject.trainer->named && !is_named(dataset.trainer)) {
      subject.remarks.push_back(
          fmt::format("Passed over {}, which {} does not read.", path, subject.trainer->config));
      continue;
    }
    for (SurveyedBox& box : dataset.boxes) {
      if (box.state == SurveyedBox::State::usable && !subject.trainer->anchors->for_image(box.box.image)) {
        box.state = SurveyedBox::State::unsized;
      }
    }
    subject.paths.push_back(path);
    subject.datasets.push_back(std::move(dataset));
  }
  for (const std::string& remark : subject.trainer->remarks) {
    subject.remarks.push_back(fmt::format("{}: {}", subject.trainer->config, remark));
  }
  if (summary.errors > 0) {
    subject.remarks.push_back(fmt::format("`dsvalidate lint` finds {} here, which no anchors will mend.",
                                          counted(summary.errors, "error")));
  }
  return subject;
}

std::uint64_t count_of(const Subject& subject, SurveyedBox::State state) {
  std::uint64_t count = 0;
  for (const SurveyedDataset& dataset : subject.datasets) {
    count += static_cast<std::uint64_t>(std::ranges::count(dataset.boxes, state, &SurveyedBox::state));
  }
  return count;
}

/// Declared sizes are enough. Only where a dataset declares none are its images opened, in a second pass.
Subject gather_with_sizes(Options options) {
  const bool can_look =
      options.image_check != ImageCheck::none && std::ranges::count(options.paths, "-") == 0;
  options.image_check = ImageCheck::none;
  options.ignore.emplace_back(RuleId("box-no-anchor"));
  Subject subject = gather(options);
  if (!can_look || count_of(subject, SurveyedBox::State::unsized) == 0) return subject;
  options.image_check = ImageCheck::header;
  return gather(options);
}

std::optional<Size> commonest_size(const Subject& subject) {
  std::map<std::pair<double, double>, std::uint64_t> counts;
  for (const SurveyedDataset& dataset : subject.datasets) {
    for (const auto& [size, count] : dataset.image_sizes) {
      if (subject.trainer->anchors->for_image(Size{size.first, size.second})) counts[size] += count;
    }
  }
  if (counts.empty()) return std::nullopt;
  const auto [width, height] =
      std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
  return Size{width, height};
}

/// At random, since every nth box may be of one class; but the same on every run.
std::vector<SizedBox> sample_of(const Subject& subject) {
  std::vector<SizedBox> sample;
  std::mt19937_64 random;
  std::uint64_t seen = 0;
  for (const SurveyedDataset& dataset : subject.datasets) {
    for (const SurveyedBox& box : dataset.boxes) {
      if (box.state != SurveyedBox::State::usable) continue;
      if (++seen <= kSearchedBoxes) {
        sample.push_back(box.box);
      } else if (const std::uint64_t slot = random() % seen; slot < kSearchedBoxes) {
        sample[slot] = box.box;
      }
    }
  }
  return sample;
}

std::vector<MatchTally> size_classes() {
  std::vector<MatchTally> classes{{fmt::format("under {} px", kSizeSteps.front())}};
  for (std::size_t i = 1; i < kSizeSteps.size(); ++i) {
    classes.push_back({fmt::format("{} to {} px", kSizeSteps[i - 1], kSizeSteps[i])});
  }
  classes.push_back({fmt::format("{} px and over", kSizeSteps.back())});
  return classes;
}

/// Holds every box against the model's own anchors and the proposed ones.
class Comparison {
 public:
  Comparison(const Trainer& trainer, const AnchorModel& proposed, bool per_box)
      : own_(*trainer.anchors),
        proposed_(proposed),
        threshold_(trainer.matched_threshold),
        per_box_(per_box) {}

  void add(const SurveyedDataset& dataset) {
    std::vector<MatchTally*> classes(dataset.labels.size());
    for (const auto& [label, number] : dataset.labels)
      classes[number] = &by_class_.try_emplace(label, MatchTally{label}).first->second;
    for (const SurveyedBox& box : dataset.boxes) {
      if (box.state == SurveyedBox::State::usable) {
        add(box.box, *classes[box.label]);
      } else if (per_box_) {
        best_iou_.push_back(std::nan(""));
      }
    }
  }

  bool gains() const { return total_.matched_after > total_.matched; }

  void move_into(AnchorCoverage& coverage) {
    coverage.total = total_;
    for (const auto& [label, tally] : by_class_) coverage.by_class.push_back(tally);
    std::ranges::sort(coverage.by_class, [](const MatchTally& a, const MatchTally& b) {
      return a.boxes != b.boxes ? a.boxes > b.boxes : a.name < b.name;
    });
    coverage.by_size = std::move(by_size_);
    for (auto* tallies : {&coverage.by_class, &coverage.by_size}) {
      std::erase_if(*tallies, [](const MatchTally& tally) { return tally.boxes == 0; });
    }
    coverage.best_iou = std::move(best_iou_);
    if (enlargements_.empty()) return;
    const auto median = enlargements_.begin() + std::ssize(enlargements_) / 2;
    std::ranges::nth_element(enlargements_, median);
    coverage.between.boxes = enlargements_.size();
    coverage.between.enlargement = *median;
  }

 private:
  void add(const SizedBox& box, MatchTally& of_class) {
    const auto own = own_.for_image(box.image);
    const auto proposed = proposed_.for_image(box.image);
    const Rect pixels = box.fractions.scaled(own->placement().content.width, own->placement().content.height);
    const bool matched = own->reaches(box.fractions, threshold_);
    const bool matched_after = proposed->reaches(box.fractions, threshold_);
    const auto step = std::ranges::upper_bound(kSizeSteps, std::sqrt(pixels.width() * pixels.height()));
    for (MatchTally* tally :
         {&total_, &of_class, &by_size_[static_cast<std::size_t>(step - kSizeSteps.begin())]}) {
      ++tally->boxes;
      tally->matched += matched ? 1 : 0;
      tally->matched_after += matched_after ? 1 : 0;
    }
    if (per_box_) best_iou_.push_back(own->best(box.fractions).iou);
    if (matched_after) return;
    const double needed =
        enlargement_needed({pixels.width(), pixels.height()}, finest_stride(*proposed), threshold_);
    if (needed > 1 && std::isfinite(needed)) enlargements_.push_back(needed);
  }

  const AnchorModel& own_;
  const AnchorModel& proposed_;
  double threshold_;
  bool per_box_;
  MatchTally total_;
  std::map<std::string, MatchTally> by_class_;
  std::vector<MatchTally> by_size_ = size_classes();
  std::vector<double> best_iou_;
  std::vector<double> enlargements_;
};

/// Fills in the tallies, and `proposed` as the proposal. False, and nothing filled in, if it matches no more.
bool compare(const Subject& subject, const AnchorModel& proposed, bool per_box, AnchorCoverage& coverage) {
  const AnchorModel& own = *subject.trainer->anchors;
  Comparison comparison(*subject.trainer, proposed, per_box);
  for (const SurveyedDataset& dataset : subject.datasets) comparison.add(dataset);
  if (&proposed != &own && !comparison.gains()) return false;
  comparison.move_into(coverage);
  const auto before = own.for_image(coverage.usual_image);
  const auto after = proposed.for_image(coverage.usual_image);
  coverage.content = before->placement().content;
  coverage.input = before->placement().input;
  coverage.before = {before->count(), smallest_match(*before, coverage.threshold)};
  coverage.after = {after->count(), smallest_match(*after, coverage.threshold)};
  coverage.between.stride = finest_stride(*after);
  coverage.changes = changed_settings(own.settings(), proposed.settings());
  return true;
}

std::string why_no_boxes(const AnchorCoverage& coverage) {
  if (coverage.unsized > 0) {
    return fmt::format(
        "no box can be measured: {} needs the images' sizes, and none is known; --images names their folder",
        coverage.model);
  }
  if (coverage.invalid > 0)
    return "no box can be measured: each has an error, which `dsvalidate lint` will show";
  return "no box to measure";
}

}  // namespace

AnchorCoverage measure_anchors(FileSystem& fs, const Options& options, const AnchorRequest& request) {
  const bool writes = !request.write_config.empty();
  if (writes && !request.force && fs.info(request.write_config)) {
    throw Error(fmt::format("{} exists; --force replaces it", request.write_config));
  }
  const Subject subject = gather_with_sizes(options);
  const Trainer& trainer = *subject.trainer;
  if (writes && trainer.config.empty()) {
    throw Error("--write-config needs your config to start from; name it with --pipeline");
  }
  if (is_file(fs, request.write_config) && fs.info(request.write_config) != fs.info(trainer.config)) {
    refuse_to_replace_input(fs, request.write_config, discover(fs, options), options);
    if (holds_labels(fs, request.write_config) &&
        !looks_like_pipeline(layout::head_of(fs, request.write_config)))
      throw Error(fmt::format("{} is a file of a dataset, so it was not replaced", request.write_config));
  }
  AnchorCoverage coverage{.datasets = subject.paths,
                          .model = trainer.title,
                          .model_assumed = !trainer.named,
                          .config = trainer.config,
                          .threshold = trainer.matched_threshold,
                          .usual_image = commonest_size(subject),
                          .invalid = count_of(subject, SurveyedBox::State::invalid),
                          .unsized = count_of(subject, SurveyedBox::State::unsized),
                          .remarks = subject.remarks};
  const std::vector<SizedBox> sample = sample_of(subject);
  if (sample.empty()) throw Error(why_no_boxes(coverage));

  const AnchorModel found(search_anchors(*trainer.anchors, sample, coverage.threshold, coverage.usual_image));
  if (!compare(subject, found, request.per_box, coverage))
    compare(subject, *trainer.anchors, request.per_box, coverage);
  if (writes) {
    const std::string original = read_file(fs, coverage.config, limits::kConfigBytes);
    write_atomically(fs, request.write_config, rewrite_config(coverage.config, original, coverage.changes));
    coverage.written = request.write_config;
  }
  return coverage;
}

}  // namespace dsvalidate
