#include "checks/causes.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "checks/geometry.h"
#include "checks/stored.h"

namespace dsvalidate {
namespace {

constexpr std::array kAll{Explanation::pixels,      Explanation::fractions,  Explanation::corners,
                          Explanation::corner_size, Explanation::transposed, Explanation::crossed_sides};
constexpr std::uint64_t kLeastBadBoxes = 10;
constexpr std::uint64_t kLeastFitPercent = 95;

std::size_t index_of(Explanation explanation) { return static_cast<std::size_t>(explanation); }

bool has_own_mask(const Object& object) { return object.mask.extent && !object.outline_box; }

/// Tells whether the boxes of one image are good when read in one way.
class Judge {
 public:
  /// As they stand.
  Judge(const Canvas& canvas, const Storage& storage)
      : reading_{storage.convention},
        leeway_(canvas, storage),
        least_iou_(kMaskMismatchIou),
        in_pixels_(storage.unit == Unit::pixel) {}

  Judge(const Reading& reading, Canvas canvas, const Storage& storage)
      : reading_(reading),
        least_iou_(kMaskAgreementIou),
        in_pixels_(storage.unit == Unit::pixel),
        other_convention_(reading.convention != storage.convention) {
    if (in_pixels_) {
      canvas.bounds = canvas.size;
      if (reading.exchange_size) std::swap(canvas.bounds->width, canvas.bounds->height);
    }
    leeway_ = Leeway(canvas, storage);
  }

  /// The object's box is finite.
  bool passes(const Object& object) const {
    if (object.outline_box && other_convention_) return false;
    const Rect corners =
        corners_of(*object.bounds(), reading_.convention).scaled(reading_.x_scale, reading_.y_scale);
    const bool valid = leeway_.allows(corners);
    if (in_pixels_ && looks_like_fractions(corners)) return false;
    if (!has_own_mask(object)) return valid;
    const Rect& extent = *object.mask.extent;
    return valid &&
           !disagrees_with_mask(
               corners,
               looks_like_fractions(extent) ? extent.scaled(reading_.x_scale, reading_.y_scale) : extent,
               least_iou_);
  }

 private:
  Reading reading_;
  Leeway leeway_;
  double least_iou_;
  bool in_pixels_;
  bool other_convention_ = false;
};

std::optional<Reading> transposed(const Sample& sample, const Canvas& canvas, const Storage& storage) {
  if (!canvas.declared || canvas.size_invalid) return std::nullopt;
  const auto [width, height] = *canvas.declared;
  if (sample.probed && sample.probed->has_size()) {
    const Size exchanged{height, width};
    if (exchanged != sample.probed->stored_size() && exchanged != sample.probed->shown_size())
      return std::nullopt;
  }
  if (storage.unit == Unit::pixel) return Reading{.convention = storage.convention, .exchange_size = true};
  return Reading{storage.convention, width / height, height / width, true};
}

/// With no image size, only the wrong unit can be recognised.
bool fits_any_size(Explanation explanation, const Rect& corners, const Storage& storage) {
  if (storage.unit == Unit::fraction) return explanation == Explanation::pixels;
  return explanation == Explanation::fractions && looks_like_fractions(corners) && corners.width() > 0 &&
         corners.height() > 0;
}

/// Whether rewriting this box alone would leave the object right.
bool can_undo(Explanation explanation, const Object& object, const Sample& sample, const Canvas& canvas) {
  if (object.outline_box || !object.doubt.empty()) return false;
  if (explanation == Explanation::corners || explanation == Explanation::corner_size) return true;
  if (explanation == Explanation::transposed) {
    // Unless the image shows its size, it may as well be the boxes whose x and y are exchanged.
    return sample.probed && sample.probed->has_size() && !(canvas.rotated && sample.probed->exif_ignored);
  }
  // Which sides to scale by is in doubt; or the polygon has the same fault, and is not rewritten.
  const bool mask_in_fractions = has_own_mask(object) && looks_like_fractions(*object.mask.extent);
  return !canvas.size_mismatch && !(canvas.rotated && !canvas.declared) && !mask_in_fractions;
}

/// Label Studio counts in percent, and vision-language models in thousandths. On a larger image, such boxes
/// pass for pixels in its top left corner.
bool may_be_percent(const Rect& corners, const Canvas& canvas) {
  if (!canvas.size) return false;
  const double side = std::max(canvas.size->width, canvas.size->height);
  const double reach = std::max(corners.xmax, corners.ymax);
  const double shorter = std::min(canvas.size->width, canvas.size->height);
  return std::ranges::any_of(std::array{100.0, 1000.0}, [&](double scale) {
    return (side > 1.1 * scale && reach <= 1.01 * scale) || (shorter > scale && reach <= scale);
  });
}

/// Why undoing the one explanation that fits may be wrong.
std::string_view doubt_of(Explanation explanation, const CauseEvidence& evidence) {
  const std::size_t i = index_of(explanation);
  if (explanation == Explanation::pixels && evidence.like_percent * 100 >= evidence.boxes * 99)
    return "the values stop at 100 or 1000, and may be percentages or thousandths";
  // A box in the right unit is left as it is. One in the right convention cannot always be told.
  if (explanation == Explanation::pixels || explanation == Explanation::fractions) return {};
  if (evidence.refuting[i] > 0)
    return "some boxes are good only as they stand, as if two exports had been merged";
  const bool few = evidence.boxes - evidence.fitting[i] <= std::max<std::uint64_t>(1, evidence.boxes / 50);
  return few ? "" : "too many boxes are bad that way too";
}

std::string_view describe(Explanation explanation, Convention convention) {
  switch (explanation) {
    case Explanation::pixels:
      return "the coordinates are pixels, where fractions of the image in [0, 1] belong";
    case Explanation::fractions:
      return "the coordinates are fractions of the image, where pixels belong";
    case Explanation::corners:
      return "the boxes hold xmin, ymin, xmax, ymax, where the last two must be a width and a height";
    case Explanation::corner_size:
      return convention == Convention::corners
                 ? "the boxes hold x, y, width, height, where xmin, ymin, xmax, ymax belong"
                 : "the boxes start with their top left corner, where their centre belongs";
    case Explanation::transposed:
      return "the declared width and height of the images are exchanged";
    case Explanation::crossed_sides:
      return "x was divided by the image's height and y by its width";
  }
  return {};
}

}  // namespace

RuleId rule_of(Explanation explanation) {
  constexpr std::array<RuleId, kExplanations> kRules{"coords-not-normalized",   "coords-normalized",
                                                     "coords-wrong-convention", "coords-wrong-convention",
                                                     "size-transposed",         "size-transposed"};
  return kRules.at(index_of(explanation));
}

std::optional<Reading> reading_under(Explanation explanation, const Sample& sample, const Canvas& canvas,
                                     const Storage& storage) {
  const bool fractions = storage.unit == Unit::fraction;
  const Size size = canvas.size.value_or(Size{});
  switch (explanation) {
    case Explanation::pixels:
      // A small box in pixels cannot be told from one in percent.
      if (!fractions || !canvas.size || storage.percent) return std::nullopt;
      return Reading{storage.convention, 1 / size.width, 1 / size.height};
    case Explanation::fractions:
      if (fractions || !canvas.size) return std::nullopt;
      return Reading{storage.convention, size.width, size.height};
    case Explanation::corners:
    case Explanation::corner_size: {
      const Convention other =
          explanation == Explanation::corners ? Convention::corners : Convention::corner_size;
      if (other == storage.convention || (!fractions && !canvas.size)) return std::nullopt;
      return Reading{.convention = other};
    }
    case Explanation::transposed:
      return transposed(sample, canvas, storage);
    case Explanation::crossed_sides:
      if (!fractions || !canvas.size || canvas.size_mismatch) return std::nullopt;
      return Reading{storage.convention, size.height / size.width, size.width / size.height};
  }
  return std::nullopt;
}

bool bad_as_read(const Object& object, const Canvas& canvas, const Storage& storage) {
  return !is_finite(*object.bounds()) || !Judge(canvas, storage).passes(object);
}

bool fits(const Object& object, const Reading& reading, const Canvas& canvas, const Storage& storage) {
  return is_finite(*object.bounds()) && Judge(reading, canvas, storage).passes(object);
}

[[gnu::flatten]] void CauseEvidence::add(const Seen& seen) {
  if (!seen.has_row() || seen.sample.objects.empty()) return;
  const Sample& sample = seen.sample;
  const Canvas& canvas = seen.canvas;
  const Storage& storage = seen.storage;
  const Judge as_read(canvas, storage);
  std::array<std::optional<Judge>, kExplanations> judges;
  for (const Explanation explanation : kAll) {
    if (const auto reading = reading_under(explanation, sample, canvas, storage))
      judges[index_of(explanation)].emplace(*reading, canvas, storage);
  }
  for (const Object& object : sample.objects) {
    if (object.bounds() == nullptr) continue;
    const bool finite = is_finite(*object.bounds());
    const bool is_bad = !finite || !as_read.passes(object);
    ++boxes;
    bad += is_bad ? 1 : 0;
    const Rect corners = corners_of(*object.bounds(), storage.convention);
    like_percent += may_be_percent(corners, canvas) ? 1 : 0;
    for (const Explanation explanation : kAll) {
      const std::size_t i = index_of(explanation);
      // Any box of fractions is also a tiny box of pixels, which is no evidence.
      if (explanation == Explanation::pixels && !looks_like_pixels(corners)) continue;
      const bool fit =
          judges[i] ? finite && judges[i]->passes(object) : fits_any_size(explanation, corners, storage);
      fitting[i] += static_cast<int>(fit);
      if (!is_bad) {
        refuting[i] += static_cast<int>(!fit);
      } else if (fit && !(judges[i] && can_undo(explanation, object, sample, canvas))) {
        ++stuck[i];
      }
    }
  }
}

void CauseEvidence::merge(const CauseEvidence& later, std::uint64_t /*rows_before*/) {
  boxes += later.boxes;
  bad += later.bad;
  like_percent += later.like_percent;
  add_each(fitting, later.fitting);
  add_each(stuck, later.stuck);
  add_each(refuting, later.refuting);
}

void CauseEvidence::store(stored::Causes& out) const {
  out.set_boxes(boxes);
  out.set_bad(bad);
  out.set_like_percent(like_percent);
  store_counts(fitting, *out.mutable_fitting());
  store_counts(stuck, *out.mutable_stuck());
  store_counts(refuting, *out.mutable_refuting());
}

void CauseEvidence::load(const stored::Causes& in) {
  *this = {.boxes = in.boxes(), .bad = in.bad(), .like_percent = in.like_percent()};
  load_counts(in.fitting(), fitting);
  load_counts(in.stuck(), stuck);
  load_counts(in.refuting(), refuting);
}

void CauseEvidence::store(stored::State& out) const { store(*out.mutable_causes()); }
void CauseEvidence::load(const stored::State& in, const Origin& /*origin*/) { load(in.causes()); }

Causes judge_causes(const CauseEvidence& evidence, const Storage& storage) {
  Causes causes;
  if (evidence.bad < kLeastBadBoxes || evidence.bad * 2 < evidence.boxes) return causes;
  std::vector<Explanation> fitting;
  std::ranges::copy_if(kAll, std::back_inserter(fitting), [&](Explanation explanation) {
    return evidence.fitting[index_of(explanation)] * 100 >= evidence.boxes * kLeastFitPercent;
  });
  for (const Explanation explanation : fitting) {
    if (!causes.problems.empty() && causes.problems.back().rule == rule_of(explanation)) continue;
    const std::size_t i = index_of(explanation);
    std::string message = fmt::format(
        "{}: {} of {} boxes are bad as read, and {} are good when read that way",
        describe(explanation, storage.convention), evidence.bad, evidence.boxes, evidence.fitting[i]);
    if (fitting.size() > 1) {
      const Explanation rival = fitting[explanation == fitting[0] ? 1 : 0];
      message += fmt::format("; but it also fits that {}, so correct the export instead",
                             describe(rival, storage.convention));
    } else if (evidence.stuck[i] > 0) {
      message += fmt::format(
          "; {} cannot be converted safely (no sure image size, or a polygon with the same "
          "fault), so give --images or correct the export",
          counted(evidence.stuck[i], "box", "boxes"));
    } else {
      causes.undo = explanation;
      causes.doubt = doubt_of(explanation, evidence);
    }
    causes.problems.push_back(
        {.rule = rule_of(explanation), .message = std::move(message), .cases = evidence.bad});
  }
  return causes;
}

}  // namespace dsvalidate
