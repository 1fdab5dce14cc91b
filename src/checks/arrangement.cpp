#include "checks/arrangement.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>

#include "base/little_endian.h"
#include "checks/geometry.h"

namespace dsvalidate {
namespace {

constexpr std::size_t kMostArranged = 8;
constexpr std::size_t kItemNumbers = 5;
constexpr double kFractionSteps = 65535;
constexpr double kAspectSteps = 1024;

/// Holds one arrangement against another, in one of the eight ways to flip and turn it.
class Overlay {
 public:
  Overlay(const Arrangement& from, const Arrangement& to)
      : from_(from), to_(to), stretch_(std::sqrt(to.aspect)) {}

  Agreement best() {
    for (unsigned way = 0; way < 8; ++way) {
      pair_up(way);
      if (!is_most(pairs_.size())) continue;
      try_motion({});
      for (std::size_t i = 0; i < std::min(pairs_.size(), kMostAnchors); ++i) {
        for (std::size_t j = i + 1; j < pairs_.size(); ++j) try_anchors(pairs_[i], pairs_[j]);
      }
    }
    return best_;
  }

 private:
  using Item = Arrangement::Item;
  using Point = std::complex<double>;

  static constexpr double kMostShift = 0.25;
  static constexpr double kMostGrowth = 2;  // Rotation makes the box of a thin object much wider.
  static constexpr double kMostZoom = 1.45;
  static constexpr double kMostAngle = 0.55;  // In radians: two copies may be turned 15 degrees each way.
  static constexpr double kMostMiss = 0.04;   // Of a centre, once the motion is known.
  static constexpr double kPrecision = 0.001;
  static constexpr double kLeftOverBits = 2;
  static constexpr std::size_t kMostAnchors = 4;
  static constexpr std::size_t kMostPairs = 24;

  /// A box, flipped and turned, and one of the other image that it may have become.
  struct Pair {
    Item from;
    Item to;
    unsigned from_bit = 0;
    unsigned to_bit = 0;
    double rivals = 1;  // The boxes of its class in the other image.
  };

  /// A zoom and a rotation, then a shift.
  struct Motion {
    Point factor = 1;
    Point shift;
    /// The angle by which the boxes have grown. Less than the rotation where both copies were rotated.
    double swell = 0;
    const Pair* first = nullptr;  // The two that it was worked out from.
    const Pair* second = nullptr;
  };

  static double ratio(double a, double b) { return std::max(a / b, b / a); }
  static double reach(Point step) { return std::max(std::abs(step.real()), std::abs(step.imag())); }

  /// What it says that two numbers both come within `miss`, when each could be anywhere in `spread`. The best
  /// of several tries is bound to look good, which the constant allows for.
  static double bits_of(double miss, double spread) { return 2 * std::log2(spread / (2 * miss)) - 1.5; }

  /// The share of a box that is its photo's own. Anyone centres a subject, and any box may end at an edge.
  static double own_share(const Item& box) {
    constexpr double kNear = 0.004;
    if (reach({box.x, box.y}) < kNear) return 0;
    double share = 1;
    for (const double side : {-0.5, 0.5}) {
      if (std::abs(box.x + side * box.width) > 0.5 - kNear) share -= 0.25;
      if (std::abs(box.y + side * box.height) > 0.5 - kNear) share -= 0.25;
    }
    return share;
  }

  bool is_most(std::size_t boxes) const { return 2 * boxes > std::max(from_.items.size(), to_.items.size()); }

  /// In a space with square pixels, where a rotation is one.
  Point centre(const Item& box) const { return {box.x * stretch_, box.y / stretch_}; }

  void pair_up(unsigned way) {
    pairs_.clear();
    for (std::size_t i = 0; i < from_.items.size(); ++i) {
      Item box = from_.items[i];
      if ((way & 1U) != 0) box.x = -box.x;
      if ((way & 2U) != 0) box.y = -box.y;
      if ((way & 4U) != 0) box = {box.kind, box.y, box.x, box.height, box.width};
      for (std::size_t j = 0; j < to_.items.size(); ++j) {
        const Item& other = to_.items[j];
        if (other.kind != box.kind || reach({other.x - box.x, other.y - box.y}) > kMostShift ||
            ratio(other.width, box.width) > kMostGrowth || ratio(other.height, box.height) > kMostGrowth)
          continue;
        const auto rivals = static_cast<double>(std::ranges::count(to_.items, box.kind, &Item::kind));
        pairs_.push_back({box, other, 1U << i, 1U << j, rivals});
      }
    }
    std::ranges::stable_sort(pairs_, {}, [](const Pair& pair) {
      return reach({pair.to.x - pair.from.x, pair.to.y - pair.from.y}) +
             std::abs(pair.to.width - pair.from.width) + std::abs(pair.to.height - pair.from.height);
    });
    if (pairs_.size() > kMostPairs) pairs_.resize(kMostPairs);
  }

  void try_anchors(const Pair& first, const Pair& second) {
    constexpr double kLeastApart = 0.05;
    const Point apart = centre(second.from) - centre(first.from);
    if (first.to_bit == second.to_bit || reach(apart) < kLeastApart) return;
    const Point factor = (centre(second.to) - centre(first.to)) / apart;
    if (ratio(std::norm(factor), 1) > kMostZoom * kMostZoom) return;
    const double angle = std::abs(std::arg(factor));
    const Point shift = centre(first.to) - factor * centre(first.from);
    if (angle > kMostAngle || reach(shift) > kMostShift) return;
    for (const double share : {0.0, 1.0, -1.0, 0.5, -0.5}) {
      if (!try_motion({factor, shift, share * angle, &first, &second})) return;
    }
  }

  /// By what share the sides of a box are not what the motion makes of them.
  double size_miss(const Pair& pair, const Motion& motion) const {
    const double zoom = std::abs(motion.factor);
    Point tight(pair.from.width * stretch_ * zoom, pair.from.height / stretch_ * zoom);
    Point swollen(pair.to.width * stretch_, pair.to.height / stretch_);
    if (motion.swell < 0) std::swap(tight, swollen);
    tight =
        tight * std::cos(motion.swell) + Point(tight.imag(), tight.real()) * std::sin(std::abs(motion.swell));
    const double finest = std::max(0.005, kPrecision / std::min(pair.to.width, pair.to.height));
    return std::max(
        {ratio(tight.real(), swollen.real()) - 1, ratio(tight.imag(), swollen.imag()) - 1, finest});
  }

  /// Whether it brings most centres together.
  bool try_motion(const Motion& motion) {
    unsigned from_taken = 0;
    unsigned to_taken = 0;
    double bits = motion.swell == 0 ? -3 : -5;  // For the eight ways, and the ways to swell.
    const bool lone = from_.items.size() == 1 && to_.items.size() == 1;
    for (const Pair& pair : pairs_) {
      if ((from_taken & pair.from_bit) != 0 || (to_taken & pair.to_bit) != 0) continue;
      double miss = reach(centre(pair.to) - motion.factor * centre(pair.from) - motion.shift);
      if (miss > kMostMiss && !lone) continue;
      // The motion was made to fit these two, so only its being small speaks for them.
      if (&pair == motion.first || &pair == motion.second) miss = reach(centre(pair.to) - centre(pair.from));
      from_taken |= pair.from_bit;
      to_taken |= pair.to_bit;
      // Photos of one project have their objects in about half the picture, and of about one size.
      const double own = bits_of(std::max(miss, kPrecision), 0.5) + bits_of(size_miss(pair, motion), 1);
      bits += std::min(own_share(pair.from), own_share(pair.to)) * own - std::log2(pair.rivals);
    }
    const auto matched = static_cast<std::size_t>(std::popcount(from_taken));
    if (!is_most(matched)) return false;
    bits -= kLeftOverBits * static_cast<double>(from_.items.size() + to_.items.size() - 2 * matched);
    // Of many boxes, two copies need not have the same ones as their largest.
    const std::size_t needed = from_.objects > kMostArranged ? kMostArranged - 2 : from_.objects;
    if (bits > best_.bits) best_ = {bits, from_.objects == to_.objects && matched >= needed};
    return true;
  }

  const Arrangement& from_;
  const Arrangement& to_;
  double stretch_;
  std::vector<Pair> pairs_;  // The likeliest first.
  Agreement best_;
};

}  // namespace

std::string Arrangement::packed(const Sample& sample, const Storage& storage) {
  const std::optional<Size> size = canvas_of(sample, storage).size;
  std::vector<std::pair<Rect, const Object*>> boxes;
  for (const Object& object : sample.objects) {
    if (object.bounds() == nullptr || !is_finite(*object.bounds())) continue;
    const auto box =
        in_fractions(ordered(corners_of(*object.bounds(), storage.convention)), storage.unit, size);
    if (!box) continue;
    const Rect inside{std::max(box->xmin, 0.0), std::max(box->ymin, 0.0), std::min(box->xmax, 1.0),
                      std::min(box->ymax, 1.0)};
    if (inside.width() > 0 && inside.height() > 0) boxes.emplace_back(inside, &object);
  }
  std::string bytes;
  if (boxes.empty()) return bytes;
  std::ranges::stable_sort(boxes, std::greater(),
                           [](const auto& box) { return box.first.width() * box.first.height(); });
  boxes.resize(std::min(boxes.size(), kMostArranged));
  const auto add = [&](double number) {
    append_little_endian(bytes, static_cast<std::uint16_t>(std::lround(std::min(number, kFractionSteps))));
  };
  add(kAspectSteps * (size ? size->width / size->height : 1));
  for (const auto& [box, object] : boxes) {
    const std::string kind = object->label.value_or(std::to_string(object->class_id.value_or(0)));
    add(static_cast<std::uint16_t>(XXH3_64bits(kind.data(), kind.size())));
    for (const double edge : {box.xmin, box.ymin, box.xmax, box.ymax}) add(kFractionSteps * edge);
  }
  return bytes;
}

Arrangement Arrangement::unpacked(std::string_view bytes, std::uint32_t objects) {
  const auto number = [&](std::size_t at) { return load_little_endian<std::uint16_t>(&bytes[2 * at]); };
  Arrangement result{.objects = objects};
  const std::size_t numbers = std::min(bytes.size() / 2, 1 + kMostArranged * kItemNumbers);
  if (numbers > 0 && number(0) > 0) result.aspect = number(0) / kAspectSteps;
  for (std::size_t at = 1; at + kItemNumbers <= numbers; at += kItemNumbers) {
    const auto edge = [&](std::size_t i) { return number(at + i) / kFractionSteps; };
    const Rect box{edge(1), edge(2), edge(3), edge(4)};
    if (box.width() <= 0 || box.height() <= 0) continue;
    result.items.push_back({number(at), (box.xmin + box.xmax - 1) / 2, (box.ymin + box.ymax - 1) / 2,
                            box.width(), box.height()});
  }
  return result;
}

Agreement agreement(const Arrangement& a, const Arrangement& b) { return Overlay(a, b).best(); }

}  // namespace dsvalidate
