#pragma once

#include <optional>
#include <string_view>
#include <vector>

/// The ways in which trainers print a loss.
namespace dsvalidate::logs {

/// A number that a trainer printed under a name with "loss" in it.
struct LossReading {
  enum class Kind {
    total,       ///< The training loss.
    term,        ///< One term of it, or a running average.
    validation,  ///< On held-out data.
    scale,       ///< The factor by which mixed precision multiplies it.
  };

  Kind kind = Kind::total;
  double value = 0;
  bool of_boxes = false;  ///< A term that is 0 for a batch without objects.
};

/// Reads "loss = 9.5", "'Loss/total_loss': nan" and their like, given where "loss" is in the line. Empty for
/// prose, and for settings and records such as "loss_weight=1.0" and "best_loss: inf".
std::optional<LossReading> read_named_loss(std::string_view line, std::size_t position);

/// The losses in one row of a table. Each is empty where the row has none.
struct LossRow {
  std::optional<double> total;
  std::optional<double> box;  ///< YOLO's first term, which is 0 for a batch without objects.
  std::optional<double> validation;
};

/// A row of YOLO's progress table: "3/100  2.41G  1.52  2.31  1.44  37  640: 12%".
LossRow read_progress_row(std::string_view line);

/// A CSV with a row for each epoch or step: Ultralytics' results.csv, Lightning's metrics.csv and
/// DeepLabCut's learning_stats.csv.
class LossTable {
 public:
  /// Empty unless the line is the header of one.
  static std::optional<LossTable> headed_by(std::string_view line);

  LossRow read(std::string_view line) const;

 private:
  char separator_ = ',';
  std::vector<std::optional<LossReading::Kind>> columns_;
  std::optional<std::size_t> box_column_;
};

}  // namespace dsvalidate::logs
