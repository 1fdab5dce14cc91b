// Gathers the evidence. suspicion.cpp draws the conclusions.
#include "checks/isolation.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "checks/geometry.h"
#include "checks/shapes.h"
#include "checks/stored.h"

namespace dsvalidate {
namespace {

/// What a sound object says against a mistake. With 3 bits for a bad one, 5% of them break even.
constexpr std::int64_t kSound = -5;
constexpr std::int64_t kRefuted = -6 * kBit;

Stretch operator+(const Stretch& a, const Stretch& b) {
  return {a.score + b.score, a.all + b.all, a.bad + b.bad, a.all > 0 ? a.first_row : b.first_row};
}

/// Ties go to the shorter, then to the earlier, so that no cut can change the choice.
void keep_better(Stretch& kept, const Stretch& other) {
  if (std::tuple(other.score, -other.all, -other.first_row) >
      std::tuple(kept.score, -kept.all, -kept.first_row))
    kept = other;
}

void add_object(Stretch& stretch, std::int64_t score) {
  stretch.score += score;
  ++stretch.all;
  stretch.bad += score > 0 ? 1 : 0;
}

using Numbers = std::array<double, 4>;

Numbers numbers_of(const Rect& r, Convention convention) {
  if (convention == Convention::corners) return {r.xmin, r.ymin, r.xmax, r.ymax};
  if (convention == Convention::corner_size) return {r.xmin, r.ymin, r.width(), r.height()};
  return {(r.xmin + r.xmax) / 2, (r.ymin + r.ymax) / 2, r.width(), r.height()};
}

/// Reads numbers that were scaled to fractions of one image.
struct Ruler {
  Convention convention;
  Size scale;  ///< From the file's numbers to fractions.
  Size pixel;

  /// How far past an edge, beyond the one pixel that counting from 1 explains.
  double past_origin(const Rect& r) const { return std::max(-r.xmin - pixel.width, -r.ymin - pixel.height); }
  double past_corner(const Rect& r) const {
    return std::max(r.xmax - 1 - pixel.width, r.ymax - 1 - pixel.height);
  }
  bool holds(const Rect& r) const {
    // Without a short cut, since no branch on a misread box can be foreseen.
    const double thinnest = std::min(r.width(), r.height());
    return static_cast<int>(thinnest > 0) + static_cast<int>(std::max(past_origin(r), past_corner(r)) <= 0) ==
           2;
  }

  bool fits(Misreading misreading, Numbers n) const {
    const double ratio = scale.width / scale.height;
    if (misreading != unconverted(misreading)) n = numbers_of(corners_of(n, convention), Convention::corners);
    switch (unconverted(misreading)) {
      case Misreading::corners:
        return holds(corners_of(n, Convention::corners));
      case Misreading::corner_size:
        return holds(corners_of(n, Convention::corner_size));
      case Misreading::center_size:
        return holds(corners_of(n, Convention::center_size));
      case Misreading::exchanged:
        return holds(corners_of(Numbers{n[1] * ratio, n[0] / ratio, n[3] * ratio, n[2] / ratio}, convention));
      case Misreading::x_first:
        return holds({n[0], n[2] / ratio, n[1] * ratio, n[3]});
      case Misreading::upward: {
        const Rect r = corners_of(n, convention);
        return holds({r.xmin, r.ymax, r.xmax, r.ymin});
      }
      default:
        return false;
    }
  }

  /// False for the format's own convention, and for what shows in a number's spelling.
  bool can_test(Misreading misreading) const {
    if (misreading == Misreading::corner_size) return convention != Convention::corner_size;
    if (misreading == Misreading::center_size) return convention != Convention::center_size;
    if (misreading == Misreading::corners || misreading != unconverted(misreading))
      return convention != Convention::corners;
    return misreading != Misreading::thousands;
  }
};

/// Whether reversed corners are whole numbers with 1.024 for 1024 among them.
bool has_thousands_point(const Box& box) {
  const auto dotted = [](const Value& v) { return v.decimals > 0 && v.decimals <= 3 && v.number < 10; };
  const auto whole = [](const Value& v) { return v.number == std::floor(v.number); };
  if (!std::ranges::all_of(box, [&](const Value& v) { return whole(v) || dotted(v); })) return false;
  const auto crosses = [&](const Value& from, const Value& to) {
    return dotted(to) && to.number >= 1 && from.number >= 100 && to.number * 1000 > from.number;
  };
  return crosses(box[0], box[2]) || crosses(box[1], box[3]);
}

/// The bits that a reversed box gives a misreading that explains it: about one slip in four fits by chance.
std::int64_t bits_for_swapped(Misreading misreading) {
  return unconverted(misreading) == Misreading::center_size ? 1 : 2;
}

/// One image's evidence about the geometry of its boxes.
class BoxWitness {
 public:
  BoxWitness(Spread& spread, std::int64_t row, const Sample& sample, const Canvas& canvas,
             const Storage& storage)
      : spread_(spread), storage_(storage), size_(canvas.size), outside_{.first_row = row} {
    images_.fill(outside_);
    // Where two sizes are in play, only what passes both says anything.
    if (size_ && sample.probed && sample.probed->has_size() && (canvas.size_mismatch || canvas.rotated)) {
      for (const Size& real : {sample.probed->stored_size(), sample.probed->shown_size()})
        size_ = Size{std::max(size_->width, real.width), std::max(size_->height, real.height)};
    }
    pixel_ = size_ ? Size{1.0001 / size_->width, 1.0001 / size_->height} : Size{0.002, 0.002};
  }

  [[gnu::flatten]] void add(const Object& object) {
    const Box& box = *object.bounds();
    const Rect read = corners_of(box, storage_.convention);
    const bool swapped = read.width() < 0 || read.height() < 0;
    // A box in the wrong unit is taken in the unit that it looks like, to see what --normalize would leave.
    const bool pixels = storage_.unit == Unit::pixel
                            ? std::max(ordered(read).xmax, ordered(read).ymax) > kPastFractions
                            : looks_like_pixels(ordered(read));
    spread_.counts[Spread::specks] += is_speck(read) ? 1 : 0;
    if (swapped && pixels && has_thousands_point(box))
      ++spread_.readings[static_cast<std::size_t>(Misreading::thousands)].counts[Support::explained];
    if (swapped)
      ++spread_.counts[read.height() > 0  ? Spread::swapped_x
                       : read.width() > 0 ? Spread::swapped_y
                                          : Spread::swapped_both];
    if (pixels && !size_) {
      ++spread_.counts[Spread::unsized];
      return;
    }

    const Size scale = pixels ? Size{1 / size_->width, 1 / size_->height} : Size{1, 1};
    const Ruler ruler{storage_.convention, scale, pixel_};
    const Rect r = ordered(read.scaled(scale.width, scale.height));
    const double excess = std::max(ruler.past_origin(r), ruler.past_corner(r));
    const std::int64_t bits = bits_for_overshoot(excess);
    spread_.counts[Spread::reaching] += std::max(r.xmax, r.ymax) > 0.55 ? 1 : 0;
    // A box in the wrong unit says nothing of its polygons' unit.
    const bool own_unit = pixels == (storage_.unit == Unit::pixel);
    add_reach(own_unit ? reach_of(object, storage_).scaled(scale.width, scale.height) : r, ruler);
    const std::array gaps{r.xmin, r.ymin, 1 - r.xmax, 1 - r.ymax};
    for (std::size_t i = 0; i < spread_.near_edges.size(); ++i)
      spread_.near_edges[i] += gaps[i % 4] < Spread::kMargins[i / 4] ? 1 : 0;

    const bool vouched =
        object.outline_box ||
        (object.mask.extent && !disagrees_with_mask(read, *object.mask.extent, kMaskAgreementIou));
    const Numbers numbers{box[0].number * scale.width, box[1].number * scale.height,
                          box[2].number * scale.width, box[3].number * scale.height};
    const Numbers mirrored =
        numbers_of({1 - r.xmax, 1 - r.ymax, 1 - r.xmin, 1 - r.ymin}, storage_.convention);
#pragma GCC unroll 10
    for (std::size_t i = 0; i < kMisreadings; ++i) {
      const auto misreading = static_cast<Misreading>(i);
      if (!ruler.can_test(misreading)) continue;
      auto& counts = spread_.readings[i].counts;
      const bool fits = !vouched && ruler.fits(misreading, numbers);
      std::int64_t score = -1;
      if (!swapped && excess <= 0) {
        counts[Support::fitting] += static_cast<int>(fits);
        counts[Support::refuting] += static_cast<int>(!fits);
        counts[Support::supporting] +=
            static_cast<int>(fits) & static_cast<int>(!ruler.fits(misreading, mirrored));
        score += static_cast<int>(!fits) * (kRefuted - score);
      } else if (fits) {
        const std::int64_t weight = swapped ? bits_for_swapped(misreading) : bits;
        ++counts[Support::explained];
        counts[Support::weight] += weight;
        if (swapped || excess > kNear) {
          ++counts[swapped ? Support::swapped : Support::far];
          ++gross_[i];
        }
        score = weight * kBit;
      } else if (swapped || excess > kSlight) {
        ++counts[Support::unexplained];
        score = kRefuted;
      }
      add_object(images_[i], score);
      refuted_[i] += static_cast<int>(score == kRefuted);
    }
  }

  void finish() {
    if (outside_.all == 0) return;
    // One image that is overrun is declined alone, and does not convict the others.
    outside_.score = std::min(outside_.score, 9 * kBit);
    spread_.outside.add(outside_);
    for (std::size_t i = 0; i < kMisreadings; ++i) {
      if (images_[i].all > 0) spread_.readings[i].streak.add(images_[i]);
      if (gross_[i] > 1 && refuted_[i] == 0) spread_.readings[i].counts[Support::together] += gross_[i];
    }
  }

 private:
  static constexpr double kSlight = 0.01;
  static constexpr double kNear = 0.03;

  /// A hand slips a little more often than a lot.
  static std::int64_t bits_for_overshoot(double excess) {
    return excess > 0.1 ? 4 : excess > kNear ? 3 : excess > kSlight ? 2 : 1;
  }

  /// Inside the first pixel, or the first percent where that is the unit. Some scripts write a dummy box from
  /// 0, 0 for an image without objects.
  bool is_speck(const Rect& r) const {
    Size first{1, 1};
    if (storage_.unit == Unit::fraction) first = size_ && !storage_.percent ? pixel_ : Size{0.01, 0.01};
    return r.xmax <= first.width && r.ymax <= first.height && std::min(r.xmin, r.ymin) > 0;
  }

  void add_reach(const Rect& reach, const Ruler& ruler) {
    const double origin = ruler.past_origin(reach);
    const double corner = ruler.past_corner(reach);
    const double excess = std::max(origin, corner);
    spread_.counts[Spread::past_origin] += origin > kSlight ? 1 : 0;
    spread_.counts[Spread::past_corner] += corner > kSlight ? 1 : 0;
    add_object(outside_, excess > kSlight ? bits_for_overshoot(excess) * kBit : kSound);
  }

  Spread& spread_;
  const Storage& storage_;
  std::optional<Size> size_;
  Size pixel_;
  Stretch outside_;
  std::array<Stretch, kMisreadings> images_;
  std::array<std::int64_t, kMisreadings> gross_{};
  std::array<std::int64_t, kMisreadings> refuted_{};
};

/// Which of an image's two sizes its boxes were drawn on.
void add_sizes(Spread& spread, const Sample& sample, const Canvas& canvas, const Storage& storage) {
  const Size declared = *canvas.declared;
  const Size real = sample.probed->loaded_size();
  const double x = real.width / declared.width;
  const double y = real.height / declared.height;
  if (std::max(std::abs(x - 1), std::abs(y - 1)) <= 0.01) return;
  // Nobody resizes a picture to its own size turned about.
  const bool transposed = real == Size{declared.height, declared.width};
  bool any = false;
  for (const Object& object : sample.objects) {
    if (object.bounds() == nullptr || !is_finite(*object.bounds())) continue;
    const Rect r =
        *in_fractions(ordered(corners_of(*object.bounds(), storage.convention)), storage.unit, declared);
    const bool in_declared = std::max(r.xmax, r.ymax) <= 1.01;
    const bool in_real = r.xmax <= 1.01 * x && r.ymax <= 1.01 * y;
    any = true;
    ++spread.counts[Spread::resized];
    if (in_real != in_declared) ++spread.counts[in_real ? Spread::only_real : Spread::only_declared];
    if (in_real && in_declared && !transposed)
      spread.counts[Spread::cramped] += std::lround(-kBit * std::log2(std::min(x, 1.0) * std::min(y, 1.0)));
  }
  spread.counts[Spread::resized_images] += any && !transposed ? 1 : 0;
}

void add_points(Spread& spread, const Sample& sample, const Object& object, const Canvas& canvas,
                const Storage& storage) {
  std::vector<Spread::Share>& shares =
      spread.broken_points[{storage.video_frames ? sample.file : 0, object.individual}];
  shares.resize(std::max(shares.size(), object.keypoints.size()));
  const std::optional<Size>& bounds = storage.unit == Unit::fraction ? canvas.bounds : canvas.size;
  for (std::size_t i = 0; i < object.keypoints.size(); ++i) {
    const Keypoint& point = object.keypoints[i];
    const PointState state = state_of(point, storage);
    if (state == PointState::unlabelled) continue;
    ++shares[i].all;
    shares[i].bad += is_clearable(state) ? 1 : 0;
    if (state == PointState::labelled && bounds) {
      const double x = point.x.number / bounds->width;
      const double y = point.y.number / bounds->height;
      // -1, -1 is how some tools say that there is no point.
      const bool absent = point.x.number == point.y.number && point.x.number < 0;
      ++spread.counts[Spread::points];
      spread.counts[Spread::points_outside] +=
          !absent && (std::min(x, y) < -0.01 || std::max(x, y) > 1.01) ? 1 : 0;
    }
  }
}

void add_share(Spread::Share& ours, const Spread::Share& theirs) {
  ours.all += theirs.all;
  ours.bad += theirs.bad;
}

}  // namespace

void Streak::add(const Stretch& image) {
  whole = whole + image;
  if (whole.score > head.score) head = whole;
  if (tail.score + image.score <= 0) {
    tail = {};
    return;
  }
  tail = tail + image;
  keep_better(best, tail);
}

void Streak::merge(Streak later, std::int64_t rows_before) {
  for (Stretch* stretch : {&later.whole, &later.head, &later.tail, &later.best}) {
    if (stretch->all > 0) stretch->first_row += rows_before;
  }
  keep_better(best, later.best);
  keep_better(best, tail + later.head);
  keep_better(head, whole + later.head);
  keep_better(later.tail, tail + later.whole);
  tail = later.tail;
  whole = whole + later.whole;
}

void Spread::merge(const Spread& later, std::int64_t rows_before) {
  add_each(counts, later.counts);
  add_each(near_edges, later.near_edges);
  for (std::size_t i = 0; i < kMisreadings; ++i) {
    add_each(readings[i].counts, later.readings[i].counts);
    readings[i].streak.merge(later.readings[i].streak, rows_before);
  }
  outside.merge(later.outside, rows_before);
  invalid.merge(later.invalid, rows_before);
  unreadable.merge(later.unreadable, rows_before);
  for (const auto& [name, share] : later.invalid_by_class) add_share(invalid_by_class[name], share);
  for (const auto& [animal, shares] : later.broken_points) {
    std::vector<Share>& ours = broken_points[animal];
    ours.resize(std::max(ours.size(), shares.size()));
    for (std::size_t i = 0; i < shares.size(); ++i) add_share(ours[i], shares[i]);
  }
}

void Isolation::add(const Seen& seen) {
  const Sample& sample = seen.sample;
  const Canvas& canvas = seen.canvas;
  const Storage& storage = seen.storage;
  if (sample.kind == Sample::Kind::notice) return;
  static const std::string kNoSplit;
  Spread& spread = splits[sample.splits.empty() ? kNoSplit : sample.splits.front()];
  const auto first_row = static_cast<std::int64_t>(seen.row);
  if (sample.kind == Sample::Kind::damage) return spread.unreadable.add({3 * kBit, 1, 1, first_row});
  const auto entries = std::max<std::int64_t>(storage.records ? 1 : std::ssize(sample.objects), 1);
  spread.unreadable.add({kSound * entries, entries, 0, first_row});

  BoxWitness witness(spread, first_row, sample, canvas, storage);
  Stretch invalid{.first_row = first_row};
  for (const Object& object : sample.objects) {
    if (!object.keypoints.empty()) add_points(spread, sample, object, canvas, storage);
    if (object.bounds() == nullptr || !object.doubt.empty()) continue;
    if (sample.objects.size() == 1 && stands_for_no_box(*object.bounds())) {
      ++spread.counts[Spread::placeholders];
      continue;
    }
    const Rect r = corners_of(*object.bounds(), storage.convention);
    const bool bad = !is_finite(*object.bounds()) || r.width() == 0 || r.height() == 0;
    add_object(invalid, bad ? 3 * kBit : kSound);
    add_share(object.label ? spread.invalid_by_class.of(*object.label)
                           : spread.invalid_by_class.of(std::to_string(object.class_id.value_or(0))),
              {1, bad ? 1 : 0});
    if (!bad) witness.add(object);
  }
  witness.finish();
  if (invalid.all > 0) spread.invalid.add(invalid);
  if (canvas.size_mismatch && canvas.declared) add_sizes(spread, sample, canvas, storage);
}

void Isolation::merge(const Isolation& later, std::uint64_t rows_before) {
  for (const auto& [name, spread] : later.splits)
    splits[name].merge(spread, static_cast<std::int64_t>(rows_before));
}

namespace {

using Scores = google::protobuf::RepeatedField<std::int64_t>;

void write_to(const Streak& streak, Scores& out) {
  for (const Stretch& stretch : {streak.whole, streak.head, streak.tail, streak.best}) {
    for (const std::int64_t number : {stretch.score, stretch.all, stretch.bad, stretch.first_row})
      out.Add(number);
  }
}

void read_from(const Scores& in, std::span<std::int64_t> numbers) {
  // Far beyond any dataset, and far from overflowing when summed.
  constexpr std::int64_t kMost = 1LL << 44;
  if (in.size() > std::ssize(numbers) ||
      std::ranges::any_of(in, [](auto n) { return n > kMost || n < -kMost; }))
    throw BadValue("a list of scores is out of range");
  std::copy(in.begin(), in.end(), numbers.begin());
}

Streak load_streak(const Scores& in, std::size_t rows) {
  std::array<std::int64_t, 16> n{};
  read_from(in, n);
  const auto stretch = [&](std::size_t i) {
    if (n[i + 3] < 0 || std::cmp_greater(n[i + 3], rows))
      throw BadValue("it cites an image that it does not list");
    return Stretch{n[i], n[i + 1], n[i + 2], n[i + 3]};
  };
  return {stretch(0), stretch(4), stretch(8), stretch(12)};
}

void write_to(const std::string& name, std::span<const Spread::Share> shares, stored::Spread::Shares& out) {
  out.set_name(name);
  for (const auto [all, bad] : shares) {
    out.add_all_and_bad(all);
    out.add_all_and_bad(bad);
  }
}

std::vector<Spread::Share> read_from(const stored::Spread::Shares& in) {
  std::vector<std::int64_t> numbers(in.all_and_bad_size() + 1);
  read_from(in.all_and_bad(), numbers);
  std::vector<Spread::Share> shares;
  for (std::size_t i = 0; i + 1 < numbers.size(); i += 2) shares.push_back({numbers[i], numbers[i + 1]});
  return shares;
}

void write_to(const Spread& spread, stored::Spread& out) {
  out.mutable_counts()->Add(spread.counts.begin(), spread.counts.end());
  out.mutable_near_edges()->Add(spread.near_edges.begin(), spread.near_edges.end());
  for (const Support& support : spread.readings) {
    stored::Spread::Support& entry = *out.add_readings();
    entry.mutable_counts()->Add(support.counts.begin(), support.counts.end());
    write_to(support.streak, *entry.mutable_streak());
  }
  write_to(spread.outside, *out.mutable_outside());
  write_to(spread.invalid, *out.mutable_invalid());
  write_to(spread.unreadable, *out.mutable_unreadable());
  for (const auto& [name, share] : spread.invalid_by_class)
    write_to(name, {&share, 1}, *out.add_invalid_by_class());
  for (const auto& [animal, shares] : spread.broken_points)
    write_to(animal.second, shares, *out.add_broken_points());
}

Spread read_from(const stored::Spread& in, std::size_t rows) {
  Spread spread{.outside = load_streak(in.outside(), rows),
                .invalid = load_streak(in.invalid(), rows),
                .unreadable = load_streak(in.unreadable(), rows)};
  read_from(in.counts(), spread.counts);
  read_from(in.near_edges(), spread.near_edges);
  for (int i = 0; i < std::min<int>(in.readings_size(), kMisreadings); ++i) {
    read_from(in.readings(i).counts(), spread.readings[i].counts);
    spread.readings[i].streak = load_streak(in.readings(i).streak(), rows);
  }
  for (const auto& entry : in.invalid_by_class()) {
    for (const Spread::Share& share : read_from(entry)) spread.invalid_by_class[entry.name()] = share;
  }
  for (const auto& entry : in.broken_points()) spread.broken_points[{0, entry.name()}] = read_from(entry);
  return spread;
}

}  // namespace

void Isolation::store(stored::State& out) const {
  // Only records are stored, and they name no split of their own.
  if (const auto own = splits.find(""); own != splits.end()) write_to(own->second, *out.mutable_spread());
}

void Isolation::load(const stored::State& in, const Origin& origin) {
  splits[""] = read_from(in.spread(), origin.index.rows.size());
}

}  // namespace dsvalidate
