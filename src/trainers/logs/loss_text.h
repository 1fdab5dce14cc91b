#pragma once

#include <optional>
#include <string_view>

namespace dsvalidate::logs {

/// A number that a trainer printed under a name with "loss" in it.
struct LossReading {
  enum class Kind {
    total,       ///< The training loss.
    part,        ///< One term of it, or a running average.
    validation,  ///< On held-out data.
    scale,       ///< The factor by which mixed precision multiplies it.
  };

  Kind kind = Kind::total;
  double value = 0;
};

/// Reads "loss = 9.5", "'Loss/total_loss': nan" and their like, given where "loss" is in the line. Empty for
/// prose, and for settings and records such as "loss_weight=1.0" and "best_loss: inf".
std::optional<LossReading> read_named_loss(std::string_view line, std::size_t position);

/// The loss in a row of YOLO's progress table: "3/100  2.41G  1.52  2.31  1.44  37  640: 12%".
std::optional<double> read_table_loss(std::string_view line);

}  // namespace dsvalidate::logs
