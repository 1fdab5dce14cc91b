// Weighs what isolation.cpp gathered. Scores are bits of evidence for a mistake and against slips, so a
// threshold of 7 is odds of about a hundred to one. docs/fix.md gives the error rates that these reach.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "checks/isolation.h"

namespace dsvalidate {
namespace {

constexpr double kConvincing = 7;
/// Nothing but a separator writes 1.024 among whole numbers, so one such box convinces.
constexpr double kBitsOfSeparator = 20;
/// Overshoots that nearly all pass the same two edges are suspect from this share of the boxes on.
constexpr double kOneSidedShare = 0.015;
/// A mistake among shuffled images leaves fewer traces than one in a run, so it starts with this much credit.
constexpr double kCreditForScattered = 1.5;

double bits_of(const Stretch& stretch) { return static_cast<double>(stretch.score) / kBit; }

/// Each bad object is one more place where a stretch could start, so it takes more to convince.
bool stands_out(const Streak& streak, double margin) {
  return streak.best.bad >= 3 && bits_of(streak.best) >= margin + std::log2(streak.whole.bad);
}

/// All of the split or a stretch of it, where too many objects are bad for each to be a slip.
std::optional<Stretch> too_many(const Streak& streak) {
  const bool throughout = streak.whole.bad >= 3 && bits_of(streak.whole) >= kConvincing;
  // A stretch that leaves out much that is sound says better where to look.
  if (stands_out(streak, 12) && (!throughout || streak.best.all * 2 < streak.whole.all)) return streak.best;
  return throughout ? std::optional(streak.whole) : std::nullopt;
}

struct Suspicion {
  std::string reason;
  double bits = 0;
  std::optional<std::uint64_t> row;  ///< Where the stretch starts, unless it is all of the split.
  bool gross = false;                ///< A named mistake, with more to show for it than slight overshoots.
};

std::string_view describe(Misreading misreading) {
  constexpr std::array<std::string_view, kMisreadings> kWords{
      "hold xmin, ymin, xmax, ymax",
      "hold a top left corner, a width and a height",
      "hold a centre, a width and a height",
      "have x and y exchanged",
      "hold xmin, xmax, ymin, ymax, in that order",
      "count y from the bottom of the image",
      "have a thousands separator, as in 1.024 for 1024",
      "have been converted as corners, from a top left corner, a width and a height",
      "have been converted as corners, from a centre, a width and a height",
      "have been converted as xmin, ymin, xmax, ymax, from xmin, xmax, ymin, ymax"};
  return kWords.at(static_cast<std::size_t>(misreading));
}

/// For a mistake through all of a split, which nearly no sound box may then refute.
double bits_throughout(const Support& support) {
  const auto& n = support.counts;
  const std::int64_t against = n[Support::refuting] + n[Support::unexplained];
  if (n[Support::explained] <= against || against * 20 > n[Support::explained] + n[Support::fitting] + 20)
    return 0;
  // Boxes are not independent (a video repeats them), so it takes many to convict a lone bad one.
  if (n[Support::explained] == 1) return n[Support::supporting] >= 40 ? kConvincing : 0;
  return static_cast<double>(n[Support::weight] + n[Support::supporting] - 6 * n[Support::refuting] -
                             3 * n[Support::unexplained]);
}

/// For a mistake whose images are shuffled among sound ones: it explains the bad boxes far more often than it
/// fits the good ones.
double bits_scattered(const Support& support, Misreading misreading) {
  const auto& n = support.counts;
  if (n[Support::swapped] + n[Support::far] < 2) return 0;
  const double luck =
      std::log2((n[Support::fitting] + n[Support::refuting] + 2.0) / (n[Support::fitting] + 1.0));
  return std::min(luck, unconverted(misreading) == Misreading::center_size ? 1.0 : 2.0) *
             n[Support::swapped] +
         std::min(luck, 4.0) * n[Support::far] +
         std::min(luck, 1.0) * std::min<std::int64_t>(n[Support::together], 4) -
         3.0 * n[Support::unexplained];
}

Suspicion suspect(const Support& support, Misreading misreading, std::int64_t boxes) {
  const std::int64_t explained = support.counts[Support::explained];
  Suspicion found{.gross =
                      support.counts[Support::weight] > explained || support.counts[Support::swapped] > 0};
  Stretch where{.all = boxes, .bad = explained};
  if (misreading == Misreading::thousands) {
    found = {.bits = kBitsOfSeparator * explained, .gross = true};
  } else {
    found.bits = bits_throughout(support);
  }
  // Some boxes counted from the bottom look just like a labeller who drags upwards.
  if (found.bits < kConvincing && misreading != Misreading::upward) {
    if (stands_out(support.streak, 10)) {
      where = support.streak.best;
      found.bits = bits_of(where);
      found.row = where.first_row;
    } else {
      found.bits = bits_scattered(support, misreading) + kCreditForScattered;
    }
  }
  if (found.bits < kConvincing) return {};
  found.reason = fmt::format("the boxes may {}: {}{} are bad as read and good that way", describe(misreading),
                             share_text(where.bad, where.all, "box", "boxes"), found.row ? " in a row" : "");
  return found;
}

Suspicion suspect_outside(const Spread& spread) {
  const Stretch& whole = spread.outside.whole;
  const auto [few, many] =
      std::minmax(spread.counts[Spread::past_origin], spread.counts[Spread::past_corner]);
  const bool one_sided = many >= 6 && few * 6 <= many && many >= kOneSidedShare * whole.all;
  const std::optional<Stretch> crowded = too_many(spread.outside);
  if (!crowded && !one_sided) return {};
  const Stretch where = crowded.value_or(whole);
  const bool part = where.all < whole.all;
  return {.reason = fmt::format("{}{} pass an edge, too many for slips: the images may have been resized or "
                                "cropped after labelling, or the boxes divided by the wrong size",
                                share_text(where.bad, where.all, "box", "boxes"), part ? " in a row" : ""),
          .row = part ? std::optional<std::uint64_t>(where.first_row) : std::nullopt};
}

std::int64_t swapped_boxes(const Spread& spread) {
  return spread.counts[Spread::swapped_x] + spread.counts[Spread::swapped_y] +
         spread.counts[Spread::swapped_both];
}

/// A labeller drags one way. Other numbers in the place of corners reverse now one axis, now the other.
bool swapped_one_way(const Spread& spread) {
  return std::max({spread.counts[Spread::swapped_x], spread.counts[Spread::swapped_y],
                   spread.counts[Spread::swapped_both]}) == swapped_boxes(spread);
}

Suspicion suspect_unsized(const Spread& spread) {
  const std::int64_t swapped = swapped_boxes(spread);
  const std::int64_t all = spread.counts[Spread::unsized] + spread.outside.whole.all;
  if (spread.counts[Spread::unsized] * 2 < all || swapped < 4 || swapped * 10 < all ||
      swapped_one_way(spread))
    return {};
  return {.reason =
              fmt::format("{} are reversed, in several ways, and with no image size that cannot be told "
                          "from a width and height in the place of corners (see --images)",
                          share_text(swapped, all, "box", "boxes"))};
}

Suspicion suspect_specks(const Spread& spread, const Storage& storage) {
  const std::int64_t specks = spread.counts[Spread::specks];
  const std::int64_t all = spread.outside.whole.all + spread.counts[Spread::unsized];
  if (specks < 3 || specks * 100 < all) return {};
  const std::string_view cause = storage.unit == Unit::pixel
                                     ? "be fractions of the image, where pixels belong"
                                 : storage.percent ? "be fractions of the image, where percentages belong"
                                                   : "have been divided by the image's size twice";
  return {.reason = fmt::format("{} are specks in the top left corner: they may {}",
                                share_text(specks, all, "box", "boxes"), cause),
          .gross = true};
}

Suspicion suspect_boxes(const Spread& spread) {
  Suspicion best;
  for (std::size_t i = 0; i < kMisreadings; ++i) {
    const auto misreading = static_cast<Misreading>(i);
    // These two fit much of any habit by chance, and could not have left so even a pattern themselves.
    const Misreading source = unconverted(misreading);
    const bool loose = source == Misreading::x_first || source == Misreading::center_size;
    if (loose && spread.readings[i].counts[Support::swapped] >= 8 && swapped_one_way(spread)) continue;
    Suspicion other =
        suspect(spread.readings[i], misreading, spread.outside.whole.all + spread.counts[Spread::unsized]);
    if (other.bits > best.bits) best = std::move(other);
  }
  if (best.reason.empty()) best = suspect_outside(spread);
  return best.reason.empty() ? suspect_unsized(spread) : best;
}

/// A new size alone is right for pixels that were measured on the real image, and for fractions of any size.
std::string doubt_sizes(const Spread& spread, const Storage& storage) {
  const auto& n = spread.counts;
  const bool on_real = n[Spread::only_declared] == 0 &&
                       ((n[Spread::only_real] > 0 && n[Spread::only_real] * 10 >= n[Spread::resized]) ||
                        n[Spread::cramped] >= (storage.unit == Unit::pixel ? 6 : 12) * kBit);
  if (storage.unit == Unit::fraction)
    return on_real ? "the boxes seem to have been divided by the wrong declared size" : "";
  if (on_real || n[Spread::resized_images] == 0) return {};
  return "nothing shows that the boxes were drawn at the real size: the images may have been resized after "
         "labelling, and the boxes would then need scaling too";
}

std::string doubt_invalid(const Spread& spread) {
  constexpr std::string_view kWhy = "they may be real objects, labelled with a point or lost in an export";
  for (const auto& [name, share] : spread.invalid_by_class) {
    if ((share.bad >= 2 && share.bad == share.all) || (share.bad >= 3 && share.bad * 4 >= share.all)) {
      return fmt::format("{} of class {} are empty or not finite: {}",
                         share_text(share.bad, share.all, "box", "boxes"), in_quotes(name), kWhy);
    }
  }
  std::optional<Stretch> where = too_many(spread.invalid);
  const std::int64_t placeholders = spread.counts[Spread::placeholders];
  if (placeholders >= 3 && placeholders > spread.invalid.whole.all)
    where = {.all = placeholders + spread.invalid.whole.all, .bad = placeholders};
  if (!where) return {};
  return fmt::format("{} are empty or not finite: {}", share_text(where->bad, where->all, "box", "boxes"),
                     kWhy);
}

std::string doubt_unreadable(const Spread& spread) {
  std::optional<Stretch> where = too_many(spread.unreadable);
  if (spread.unreadable.whole.bad >= 2 && spread.unreadable.whole.bad == spread.unreadable.whole.all)
    where = spread.unreadable.whole;
  if (!where) return {};
  return fmt::format(
      "{} cannot be read, too many for damage: the writer may be at fault, and the labels sound",
      share_text(where->bad, where->all, "entry", "entries"));
}

std::string doubt_broken_points(const Spread& spread) {
  for (const auto& [animal, shares] : spread.broken_points) {
    for (std::size_t point = 0; point < shares.size(); ++point) {
      const auto [all, bad] = shares[point];
      if ((bad >= 4 && bad == all) || (bad >= 5 && bad * 5 >= all)) {
        return fmt::format("point {} is broken {}: a column may have been lost or moved", point,
                           share_text(bad, all, "time"));
      }
    }
  }
  return {};
}

std::string doubt_outside_points(const Spread& spread) {
  const std::int64_t bad = spread.counts[Spread::points_outside];
  if (bad < 8 || bad * 10 < spread.counts[Spread::points]) return {};
  return fmt::format("{} are outside: the images may have been resized or cropped after labelling",
                     share_text(bad, spread.counts[Spread::points], "point"));
}

/// Whether boxes often come near the left or top edge and never near the opposite one, as they do when they
/// were drawn on smaller images.
bool stop_short(const Spread& spread) {
  // Boxes are not independent, and a fixed camera may show them all in one place.
  constexpr std::int64_t kMany = 20;
  for (std::size_t i = 0; i < spread.near_edges.size(); ++i) {
    const std::int64_t near = spread.near_edges[i];
    if (i % 4 < 2 && near >= kMany && 4 * near <= 3 * spread.outside.whole.all &&
        spread.near_edges[i + 2] == 0)
      return true;
  }
  return false;
}

/// With the unit wrong, the convention is as likely to be: one that leaves no bad box is then a rival.
std::string doubt_convention(const Spread& spread) {
  for (const Misreading rival : {Misreading::corners, Misreading::corner_size, Misreading::center_size}) {
    const auto& n = spread.readings[static_cast<std::size_t>(rival)].counts;
    if (n[Support::weight] > 1 && n[Support::refuting] + n[Support::unexplained] == 0)
      return fmt::format("it fits better that the boxes also {}", describe(rival));
  }
  return {};
}

/// Why undoing a certain cause may still leave wrong boxes.
std::string doubt_undo(Explanation explanation, const Spread& spread, const Suspicion& afterwards) {
  if (explanation == Explanation::pixels || explanation == Explanation::fractions) {
    if (spread.counts[Spread::reaching] == 0)
      return "every box would lie in the top left quarter of its image, so the scale may be another";
    if (explanation == Explanation::pixels && stop_short(spread))
      return "the boxes stop short of the right or bottom edge, as if they had been drawn on smaller images";
    return afterwards.reason.empty() ? doubt_convention(spread) : afterwards.reason;
  }
  if (explanation != Explanation::corners && explanation != Explanation::corner_size) return {};
  const Misreading chosen =
      explanation == Explanation::corners ? Misreading::corners : Misreading::corner_size;
  const auto good = [&](Misreading misreading) {
    const auto& n = spread.readings[static_cast<std::size_t>(misreading)].counts;
    return n[Support::explained] + n[Support::fitting];
  };
  for (std::size_t i = 0; i < kMisreadings; ++i) {
    const auto rival = static_cast<Misreading>(i);
    if (rival != chosen && good(rival) > 0 && good(rival) >= good(chosen))
      return fmt::format("it fits as well that the boxes {}", describe(rival));
  }
  return {};
}

}  // namespace

std::string_view Doubts::against(RuleId rule) const {
  if (rule == "image-size-mismatch") return reasons[sizes];
  if (rule == "label-unknown") return reasons[ids];
  if (rule == "record-corrupt" || rule == "record-truncated" || rule == "file-malformed")
    return reasons[damage];
  if (rule == "keypoint-out-of-bounds") return reasons[reasons[boxes].empty() ? outside_points : boxes];
  if (rule == "keypoint-not-finite" || rule == "keypoint-half-labelled" || rule == "keypoint-visibility")
    return reasons[broken_points];
  if (!rule.starts_with("box-") && rule != "mask-out-of-bounds") return {};
  const bool lost = rule == "box-empty" || rule == "box-not-finite";
  return reasons[lost && reasons[boxes].empty() ? invalid : boxes];
}

Assessment Isolation::conclude(const CauseEvidence& evidence, const Storage& storage) const {
  Causes causes = judge_causes(evidence, storage);
  Assessment result{.certain = !causes.problems.empty(), .undo = causes.undo};
  Suspicion suspicion;
  Spread all;
  const auto weigh = [&](const Spread& spread, const std::string& prefix) {
    if (suspicion.reason.empty()) {
      // Under a certain cause, what counts is the doubt that would be left after undoing it.
      if (!result.certain) suspicion = suspect_specks(spread, storage);
      if (suspicion.reason.empty()) suspicion = suspect_boxes(spread);
      if (!suspicion.reason.empty()) suspicion.reason.insert(0, prefix);
    }
    const std::array<std::string, Doubts::kKinds> found{"",
                                                        doubt_sizes(spread, storage),
                                                        doubt_invalid(spread),
                                                        doubt_unreadable(spread),
                                                        doubt_broken_points(spread),
                                                        doubt_outside_points(spread)};
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (result.doubts.reasons[i].empty() && !found[i].empty()) result.doubts.reasons[i] = prefix + found[i];
    }
  };
  for (const auto& [name, spread] : splits) all.merge(spread, 0);
  weigh(all, "");
  for (const auto& [name, spread] : splits) {
    if (splits.size() > 1 && !name.empty()) weigh(spread, fmt::format("in split {}, ", in_quotes(name)));
  }
  result.doubts.reasons[Doubts::boxes] = suspicion.reason;

  if (result.certain) {
    result.doubts.reasons[Doubts::boxes] =
        "one mistake runs through the whole dataset, and must be undone first";
    // Fractions that were computed from a wrong size must be undone with that size, before it is replaced.
    if (std::ranges::count(causes.problems, RuleId("size-transposed"), &Problem::rule) > 0 &&
        storage.unit == Unit::fraction)
      result.doubts.reasons[Doubts::sizes] = result.doubts.reasons[Doubts::boxes];
  }
  if (causes.undo && causes.doubt.empty()) causes.doubt = doubt_undo(*causes.undo, all, suspicion);
  result.undo_is_safe = causes.undo && causes.doubt.empty();
  for (Problem& problem : causes.problems) {
    if (result.undo_is_safe) problem.repair = Repair::normalize;
    if (!causes.doubt.empty())
      problem.message += fmt::format("; but {}, so correct the export", causes.doubt);
    result.causes.push_back({.problem = std::move(problem)});
  }
  if (!result.certain && !suspicion.reason.empty()) {
    Problem problem{.rule = "coords-suspect", .message = suspicion.reason};
    if (!suspicion.gross) problem.severity = Severity::warning;
    result.causes.push_back({.problem = std::move(problem), .row = suspicion.row, .identity = "dataset"});
  }
  return result;
}

}  // namespace dsvalidate
