#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "checks/fold.h"
#include "model/rules.h"

/// Whole-dataset causes: one mistake that runs through every box.
namespace dsvalidate {

namespace stored {
class Causes;
}

/// What the numbers may really be.
enum class Explanation {
  pixels,         ///< Where fractions belong.
  fractions,      ///< Where pixels belong.
  corners,        ///< Where a width and height belong.
  corner_size,    ///< A top left corner, width and height, where something else belongs.
  transposed,     ///< The declared width and height are exchanged.
  crossed_sides,  ///< The size is right, but x was divided by the height and y by the width.
};
inline constexpr std::size_t kExplanations = 6;

/// How to read a sample's numbers under an explanation.
struct Reading {
  Convention convention = Convention::corners;
  double x_scale = 1;
  double y_scale = 1;
  bool exchange_size = false;
};

/// Empty when the explanation cannot hold for this sample, or needs a size that is not known.
std::optional<Reading> reading_under(Explanation explanation, const Sample& sample, const Canvas& canvas,
                                     const Storage& storage);

/// Whether a box is wrong as it stands: it has an error, lies within one pixel, or misses its mask.
bool bad_as_read(const Object& object, const Canvas& canvas, const Storage& storage);

/// Whether it is a good box when read so.
bool fits(const Object& object, const Reading& reading, const Canvas& canvas, const Storage& storage);

/// Counts alone, so that any split of a dataset merges to the same verdict.
struct CauseEvidence {
  std::uint64_t boxes = 0;
  std::uint64_t bad = 0;
  std::uint64_t like_percent = 0;  ///< Boxes that stay within 100, or 1000, on a larger image.
  std::array<std::uint64_t, kExplanations> fitting{};
  /// Bad boxes that fit, but that could not be rewritten safely.
  std::array<std::uint64_t, kExplanations> stuck{};
  std::array<std::uint64_t, kExplanations> refuting{};  ///< Good boxes that do not fit.

  void add(const Seen& seen);
  void merge(const CauseEvidence& later, std::uint64_t rows_before);
  void store(stored::State& out) const;
  void load(const stored::State& in, const Origin& origin);
  void store(stored::Causes& out) const;
  void load(const stored::Causes& in);
};

struct Causes {
  std::vector<Problem> problems;    ///< One for each rule that fires.
  std::optional<Explanation> undo;  ///< Set when just one explanation fits, and it can be undone.
  std::string doubt;                ///< Why undoing it may be wrong all the same.
};

Causes judge_causes(const CauseEvidence& evidence, const Storage& storage);

RuleId rule_of(Explanation explanation);

}  // namespace dsvalidate
