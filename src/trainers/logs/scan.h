#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "trainers/logs/curve.h"
#include "trainers/logs/lines.h"

namespace dsvalidate::logs {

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
  std::uint64_t last_not_finite_line = 0;
  LossScale scale;
  Quote last_scale;

  /// Null when no line showed it.
  const Fact* find(std::string_view id) const;
  bool has(std::string_view id) const { return find(id) != nullptr; }
};

/// Reads a training log once. Throws Error when it is empty or not text.
LogFacts scan_log(const ReadBytes& read, const std::string& name);

/// Adds what the output of nvidia-smi, pip list or conda list says of the machine. The log's own word comes
/// first. Returns whether the text named any GPU or version.
bool scan_environment(const ReadBytes& read, const std::string& name, LogFacts& log);

}  // namespace dsvalidate::logs
