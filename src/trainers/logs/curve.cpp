#include "trainers/logs/curve.h"

#include <algorithm>
#include <cmath>

namespace dsvalidate::logs {

void LossCurve::add(double loss) {
  if (count_ > 0 && loss == last()) return;
  rises_ = count_ > 0 && loss > last() ? rises_ + 1 : 0;
  if (rises_ == 0) rise_start_ = loss;
  if (count_ < kEarly) first_[count_] = loss;
  recent_[count_++ % kRecent] = loss;
  if (count_ < kRecent) {
    floor_ = count_ == 1 ? loss : std::min(floor_, loss);
    return;
  }
  auto sorted = recent_;
  std::ranges::sort(sorted);
  floor_ = count_ == kRecent ? sorted[kRecent / 2] : std::min(floor_, sorted[kRecent / 2]);
}

double LossCurve::early(std::uint64_t limit) const {
  double greatest = 0;
  for (std::size_t i = 0; i < std::min<std::uint64_t>(limit, kEarly); ++i) {
    greatest = std::max(greatest, std::abs(first_[i]));
  }
  return greatest;
}

double LossCurve::low() const { return std::min({floor_, rise_start_, first_[0]}); }

// Sizes are compared, not values, because OpenPifPaf's loss goes below zero when all is well.
bool LossCurve::climbs() const {
  if (count_ < 2 || last() <= 0) return false;
  const double start = early(count_ - std::max<std::uint64_t>(rises_, 1));
  const double from = std::abs(rise_start_);
  const bool leapt = last() >= 20 * start && start > 0;
  const bool passed_start = rises_ >= 2 && last() >= 2 * std::max(from, start);
  const bool rose_steadily = rises_ >= 4 && last() >= 4 * std::max(from, std::abs(floor_));
  const bool rose_long = rises_ >= 7 && last() >= 1.5 * from;
  const bool stayed_high = count_ > kRecent && last() > start && floor_ != 0 &&
                           std::min({back(0), back(1), back(2)}) >= 5 * std::abs(floor_);
  return leapt || passed_start || rose_steadily || rose_long || stayed_high;
}

bool LossCurve::exploded() const {
  if (count_ < 3) return false;
  const double start = early(count_ - std::max<std::uint64_t>(rises_, 2));
  return start > 0 && back(0) >= 1000 * start && back(1) >= 100 * start;
}

void LossScale::add(double scale) {
  if (scale > last_) peak_ = scale;
  last_ = scale;
}

bool LossScale::collapsed() const { return last_ < 1 && peak_ > 4 * last_; }

bool LossScale::keeps_falling() const { return collapsed() || (last_ <= 512 && peak_ > 16 * last_); }

}  // namespace dsvalidate::logs
