#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "commands/diagnose/lines.h"

namespace dsvalidate::logs {

/// The shape of a run of finite losses, in constant memory. With small batches a healthy loss jumps about by
/// a factor of ten, so one high value proves little.
class LossCurve {
 public:
  void add(double loss);

  /// Redraws of one value count once.
  std::uint64_t count() const { return count_; }
  double last() const { return back(0); }
  /// Where it was before it climbed.
  double low() const;

  /// Whether it ends in a rise that noise does not explain.
  bool climbs() const;
  /// Whether it ends so far above its start that the run is lost even without a NaN.
  bool exploded() const;
  /// Whether it ends at a size that no detector's loss has on sound targets, however it began.
  bool stays_huge() const;

 private:
  static constexpr std::size_t kRecent = 5;
  static constexpr std::size_t kEarly = 3;

  /// The value `steps` before the last.
  double back(std::size_t steps) const { return recent_[(count_ - 1 - steps) % kRecent]; }
  /// The greatest size among the first few values, of the first `limit`.
  double early(std::uint64_t limit) const;

  std::uint64_t count_ = 0;
  std::array<double, kEarly> first_{};
  std::array<double, kRecent> recent_{};
  double floor_ = 0;         ///< The lowest median of kRecent values in a row; until then, the lowest value.
  std::uint64_t rises_ = 0;  ///< In a row, at the end.
  double rise_start_ = 0;
};

/// The loss scale of mixed precision. It halves at each overflow, which is normal now and then.
class LossScale {
 public:
  void add(double scale);

  /// Whether it has only fallen lately, to where scaling no longer helps.
  bool collapsed() const;
  /// Whether it has only fallen lately, by more than finding its level takes.
  bool keeps_falling() const;

 private:
  double last_ = 0;
  double peak_ = 0;  ///< Where the present fall began.
};

/// A line that a signature matched.
struct Fact : Quote {
  std::string value;
};

/// All that is kept of a log, however long it is.
struct LogFacts {
  std::string name;
  std::uint64_t lines = 0;
  std::map<std::string, Fact, std::less<>> facts;  ///< By signature id.

  std::optional<Quote> not_finite;  ///< The first sign of a NaN or infinite loss.
  std::optional<Quote> validation_not_finite;
  LossCurve curve;                     ///< Up to `not_finite`.
  Quote last_loss;                     ///< The end of `curve`.
  std::uint64_t last_finite_line = 0;  ///< Of any finite training loss, also after `not_finite`.
  std::uint64_t last_step_line = 0;    ///< Of the last such loss that is no redraw of the one before.
  std::uint64_t step_before_line = 0;  ///< Where the loss before that one was last printed.
  std::uint64_t last_not_finite_line = 0;
  LossScale scale;
  Quote last_scale;

  /// Null when no line showed it.
  const Fact* find(std::string_view id) const;
  bool has(std::string_view id) const { return find(id) != nullptr; }
  bool has_all(const std::vector<std::string>& ids) const;
  /// Whether training took a new step after that line. A dying run may still redraw its bar or flush its
  /// last loss, so after a traceback it takes two losses that differ.
  bool outlived(std::uint64_t line) const;
};

/// Reads a training log once. Throws Error when it is empty or not text.
LogFacts scan_log(const ReadBytes& read, const std::string& name);

/// Adds what the output of nvidia-smi, pip list or conda list says of the machine. The log's own word comes
/// first. Returns whether the text named any GPU or version.
bool scan_environment(const ReadBytes& read, const std::string& name, LogFacts& log);

}  // namespace dsvalidate::logs
