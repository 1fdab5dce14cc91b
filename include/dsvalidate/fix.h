#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dsvalidate/lint.h"

namespace dsvalidate {

/// Which repairs to make. They run in the order text, paths, classes, sizes, normalize, swap, clip, drop,
/// fields.
struct Repairs {
  bool fix_sizes = false;
  bool normalize = false;
  bool swap_coords = false;
  bool clip = false;
  bool clear_keypoints = false;
  bool relabel = false;
  bool drop_invalid = false;
  std::optional<MinSize> min_size;  ///< Drops the valid boxes under it.
  std::vector<std::string> drop;    ///< Rule ids: removes whatever has that finding.
  bool drop_empty_images = false;
  std::string sync_from;  ///< "h5" or "csv": which copy of DeepLabCut's labels wins where they differ.
  bool insist = false;    ///< Also repairs where a wider mistake is only suspected.
  bool fix_text = false;
  bool fix_paths = false;
  bool fix_fields = false;
  bool mend_errors = false;  ///< Makes those three repairs only where they clear an error.
  std::map<std::string, std::string> map_class;  ///< New names, by the old ones.
  bool align_classes = false;

  /// What a bare `fix` does. It drops no object.
  static Repairs safe() { return {.swap_coords = true, .clip = true, .clear_keypoints = true}; }
};

struct FixOptions {
  Options lint;
  Repairs repairs = Repairs::safe();
  std::string output;  ///< For one dataset. Empty gives NAME.fixed.EXT or NAME.fixed/.
  bool in_place = false;
  bool dry_run = false;
  bool force = false;  ///< Replace an existing output; drop many small boxes in place.
};

/// One value before and after. It is empty where there is no number.
struct ChangedField {
  std::string name;
  std::optional<double> before;
  std::optional<double> after;
  /// In place of the numbers, for a value that is text.
  std::optional<std::string> text_before;
  std::optional<std::string> text_after;
  /// In place of the numbers, for an outline: x, y, x, y and so on, for each of its parts.
  std::vector<std::vector<double>> polygons_before;
  std::vector<std::vector<double>> polygons_after;
};

/// One thing that a fix did. The place is that in the input.
struct Change : Place {
  /// "fix-text", "fix-paths", "fix-fields", "map-class", "align-classes", "fix-sizes", "normalize",
  /// "swap-coords", "clip", "clear-keypoint", "relabel", "drop-object", "drop-image", "drop-record" or
  /// "sync".
  std::string action;
  std::string rule;  ///< The finding that it answers, if any.
  std::vector<ChangedField> fields;
};

/// Repairs that were asked for and not made, since they could have hidden wrong labels.
struct LeftAlone {
  std::string action;
  std::string reason;
  std::uint64_t count = 0;
  Place first;
};

struct FixResult {
  std::vector<std::string> outputs;              ///< Written; or, in a dry run, what would be.
  std::vector<std::string> backups;              ///< Folders that hold the originals of a fix in place.
  std::map<std::string, std::uint64_t> changes;  ///< By action.
  std::map<std::string, std::uint64_t> dropped_by_class;  ///< Objects.
  std::uint64_t objects_before = 0;
  std::uint64_t images_left_empty = 0;
  std::uint64_t images_partly_labelled = 0;  ///< They lost some objects and kept others.
  bool no_object_remains = false;            ///< In some dataset that had any.
  std::vector<LeftAlone> left_alone;
  std::vector<std::string> warnings;
  std::vector<std::string> next_steps;
  Summary remaining;  ///< The lint of the output.
};

using ChangeSink = std::function<void(const Change&)>;

/// Writes corrected datasets, whole or not at all. The sinks may be empty. They are told of each change, and
/// of each finding that remains, by one thread at a time and before any output appears. Throws Error when the
/// job cannot be done.
FixResult fix(const FixOptions& options, const ChangeSink& changed = {}, const FindingSink& remains = {});

}  // namespace dsvalidate
