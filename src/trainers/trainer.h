#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dsvalidate/finding.h"
#include "model/loader.h"
#include "model/sample.h"
#include "trainers/anchors.h"

namespace dsvalidate {

/// What one trainer does with one kind of defect.
struct Outcome {
  std::optional<Severity> severity;  ///< Empty leaves the finding's own.
  Effect effect = Effect::advice;
  std::string consequence;
  std::string format;  ///< When set, it holds only for data in that format.
  Loss loss = Loss::none;
  bool reported = true;
};

/// What an input reader of a pipeline config takes from each object, besides its box.
struct Needs {
  bool loads_masks = false;
  bool png_masks = false;     ///< Else as floats.
  bool learns_masks = false;  ///< So every object must have one.
  std::uint32_t keypoints = 0;
};

/// The model and the training code that a dataset is held against.
struct Trainer {
  std::string name;    ///< The preset's, or else the config's kind of model.
  std::string title;   ///< "SSD MobileNet 300x300".
  std::string family;  ///< "torchvision".
  std::string version;
  std::string config;                          ///< The file that it was read from. Empty for a preset.
  bool named = false;                          ///< False for the default.
  std::shared_ptr<const AnchorModel> anchors;  ///< Null when it has none, or they are not modelled.
  double matched_threshold = 0.5;
  bool exact_edges = false;  ///< It, or one of `others`, makes no allowance for rounding at an image's edge.
  std::optional<std::uint64_t> max_boxes;
  std::optional<std::int64_t> num_classes;
  std::vector<std::string> remarks;  ///< What could not be modelled, in sentences.
  std::vector<Loader> loaders;
  std::map<std::string, Needs> needs;  ///< By split.
  /// By rule, then by variant. The empty variant stands for those that are not listed.
  std::map<std::string, std::map<std::string, Outcome, std::less<>>, std::less<>> outcomes;
  std::vector<Trainer> others;  ///< Named after it. The worst outcome counts.

  /// Null when the format's usual loader holds.
  const Loader* loader_for(std::string_view format) const;
  /// Null when the rule's own page holds; a rule that needs a model then stays silent.
  /// Give the dataset's `format`: a wrong image size is harmless in a TFRecord, but not in the VOC file that
  /// one will be made from.
  const Outcome* outcome(std::string_view rule, std::string_view variant, std::string_view format = {}) const;
  /// Whether it, or one of `others`, has an outcome for this that is reported.
  bool minds(std::string_view rule, std::string_view variant, std::string_view format) const;
};

/// The anchors of SSD MobileNet 300x300, and nothing else of that model.
Trainer default_trainer();

/// One of rules/models/, or several with commas between. An unknown name is an Error that lists them.
Trainer preset_trainer(std::string_view names);

/// Adds the presets that follow the first of `names`.
void add_other_presets(std::string_view names, Trainer& first);

/// Sorted.
std::vector<std::string> preset_names();

// The files of rules/models/, each named by its path there without the extension.
namespace proto {
class Preset;
}

/// Adds a file to `preset`, after those that it includes.
void merge_preset_file(std::string_view name, proto::Preset& preset);

/// The file of a preset that a user may name. Any other name is an Error that lists them.
void merge_named_preset(std::string_view name, proto::Preset& preset);

/// The outcomes, title and box limit of `preset`, without its anchors.
Trainer trainer_of(std::string_view name, const proto::Preset& preset, bool crops_at_random);

}  // namespace dsvalidate
