#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checks/causes.h"
#include "checks/count_map.h"
#include "checks/images.h"

/// Whether a defect is an isolated slip, or may be the visible edge of a mistake that runs through a dataset,
/// a split or one of two merged exports. Every repair asks this, whichever rules are reported.
namespace dsvalidate {

/// The unit of a score, in which one bit of evidence is a whole number.
inline constexpr std::int64_t kBit = 32;

/// Consecutive images, and how strongly they speak for a mistake and against slips.
struct Stretch {
  std::int64_t score = 0;  ///< A log-likelihood ratio, in units of 1 / kBit.
  std::int64_t all = 0;
  std::int64_t bad = 0;
  std::int64_t first_row = 0;  ///< In the ImageIndex.
};

/// The stretch with the highest score, in constant memory. It is the same wherever the input was cut.
struct Streak {
  Stretch whole, head, tail, best;

  void add(const Stretch& image);
  void merge(Streak later, std::int64_t rows_before);
};

/// Ways to write four numbers that the format does not mean. Stored by position, so append only.
enum class Misreading {
  corners,
  corner_size,
  center_size,
  exchanged,
  x_first,
  upward,
  thousands,
  // A script took these for corners, and converted them to the format's own convention.
  converted_corner_size,
  converted_center_size,
  converted_x_first,
};
inline constexpr std::size_t kMisreadings = 10;

/// What the numbers were before any such conversion.
constexpr Misreading unconverted(Misreading misreading) {
  if (misreading == Misreading::converted_corner_size) return Misreading::corner_size;
  if (misreading == Misreading::converted_center_size) return Misreading::center_size;
  return misreading == Misreading::converted_x_first ? Misreading::x_first : misreading;
}

/// How a split's boxes fare under one misreading.
struct Support {
  /// Stored by position, so append only.
  enum Count : std::uint8_t {
    explained,    ///< Bad as read, and good that way.
    swapped,      ///< Of those, with reversed corners.
    far,          ///< Of those, well outside.
    together,     ///< Of those two kinds, in an image with another and with no box against it.
    weight,       ///< Of those, in bits.
    unexplained,  ///< Bad both ways.
    refuting,     ///< Good as read, and bad that way.
    fitting,      ///< Good both ways.
    supporting,   ///< Of those, where the box's mirror image would refute: a coin toss in healthy data.
    kCounts
  };

  std::array<std::int64_t, kCounts> counts{};
  Streak streak;
};

/// What one split shows of its defects.
struct Spread {
  /// Stored by position, so append only.
  enum Count : std::uint8_t {
    past_origin,  ///< Boxes over the left or top edge.
    past_corner,  ///< Boxes over the right or bottom edge.
    reaching,     ///< Boxes that leave the top left quarter of their image.
    unsized,      ///< Boxes on an image of unknown size.
    swapped_x,    ///< Boxes reversed in x alone.
    swapped_y,
    swapped_both,
    placeholders,    ///< Four zeros or minus ones as an image's only box.
    resized,         ///< Boxes on an image whose real size is not the declared one.
    only_real,       ///< Of those, in pixels, inside the real size alone.
    only_declared,   ///< Inside the declared size alone.
    cramped,         ///< The bits of luck that it takes for the others to fit a smaller real image.
    resized_images,  ///< Such images, unless their sides are only exchanged.
    points,
    points_outside,
    specks,  ///< Boxes that lie wholly at the origin, as when they are divided once too often.
    kCounts
  };
  struct Share {
    std::int64_t all = 0;
    std::int64_t bad = 0;
  };

  std::array<std::int64_t, kCounts> counts{};
  /// Boxes that come within each of kMargins of the left, top, right and bottom edge.
  static constexpr std::array kMargins{0.1, 0.25};
  std::array<std::int64_t, 4 * kMargins.size()> near_edges{};
  std::array<Support, kMisreadings> readings;
  Streak outside;
  Streak invalid;  ///< Boxes that are empty or not finite.
  Streak unreadable;
  CountMap<std::string, Share> invalid_by_class;
  /// By point. Where frames list every animal there is a list for each animal in each file, else one.
  std::map<std::pair<std::uint32_t, std::string>, std::vector<Share>> broken_points;

  void merge(const Spread& later, std::int64_t rows_before);
};

/// Why each kind of defect may not be isolated, as a clause for the user. Empty where it is.
struct Doubts {
  /// Sent to workers by position.
  enum Kind : std::uint8_t { boxes, sizes, invalid, damage, broken_points, outside_points, ids, kKinds };

  std::array<std::string, kKinds> reasons;

  /// What stands against repairing or dropping for a finding of `rule`.
  std::string_view against(RuleId rule) const;
};

struct Assessment {
  std::vector<LateProblem> causes;  ///< Whole-dataset mistakes that are certain, or else one suspected.
  bool certain = false;
  std::optional<Explanation> undo;  ///< The one explanation that fits a certain cause.
  bool undo_is_safe = false;
  Doubts doubts;
};

struct Isolation {
  std::map<std::string, Spread> splits;

  void add(const Seen& seen);
  void merge(const Isolation& later, std::uint64_t rows_before);
  void store(stored::State& out) const;
  void load(const stored::State& in, const Origin& origin);
  Assessment conclude(const CauseEvidence& causes, const Storage& storage) const;
};

}  // namespace dsvalidate
