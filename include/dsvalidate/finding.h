#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dsvalidate {

/// In rising order, so that severities compare.
enum class Severity { note, warning, error };

/// What a defect does to training.
enum class Effect { nan_loss, crash, silently_wrong, advice };

/// The spellings used in reports: "warning", "nan-loss".
std::string_view name_of(Severity severity);
std::string_view name_of(Effect effect);
std::optional<Severity> severity_named(std::string_view name);
std::optional<Effect> effect_named(std::string_view name);

/// Where in a dataset something is. Parts that do not apply are empty.
/// The strings are the dataset's own bytes: they may hold anything, invalid UTF-8 included.
struct Place {
  std::string file;
  std::optional<std::uint64_t> record;  ///< From 0, within the file.
  std::optional<std::uint64_t> line;    ///< From 1.
  std::optional<std::uint64_t> offset;  ///< In bytes; for a compressed file, after decompression.
  std::string image;
  std::optional<std::uint64_t> object;  ///< From 0, within the image.
  std::string label;                    ///< The object's class.
  std::string annotation;               ///< The object's id, where the format has one.
  std::string individual;               ///< The animal, in a multi-animal project.
  std::optional<std::uint64_t> point;   ///< From 0, within the object.
  std::string keypoint;                 ///< The point's name.
};

/// One defect in one place.
struct Finding : Place {
  std::string rule;
  Severity severity = Severity::error;
  Effect effect = Effect::advice;
  std::string message;
  std::string consequence;  ///< The effect in words: what the trainer does with this.
  std::string fix;          ///< The flags of `fix` that clear it. Empty when none does.
  std::size_t dataset = 0;  ///< Index into Summary::datasets.
  /// A hash of the rule, the image and the object's content. It survives reordering and resharding.
  std::uint64_t fingerprint = 0;
  std::optional<double> best_iou;  ///< For box-no-anchor.
  /// A hash of what else tells it from another defect with that fingerprint, such as how far a box is
  /// outside.
  std::uint64_t detail = 0;
  std::uint64_t cases = 0;  ///< How many defects it sums up; 0 when it is about one.
};

}  // namespace dsvalidate
