#pragma once

#include <optional>
#include <string>

#include "trainers/anchors.h"

namespace dsvalidate {

namespace proto {
class Model;
}

/// What the `model` block of a pipeline config says about anchors.
struct ModelAnchors {
  std::optional<AnchorSettings> settings;
  std::string obstacle;  ///< Why there are no settings, as a clause. Empty for a model without anchors.
  double matched_threshold = 0.5;
  bool forced_matching = true;  ///< A box that reaches no anchor still gets its best one.
};

/// Each number must already be within its range. Parts that contradict each other are an Error.
ModelAnchors anchors_of(const proto::Model& model);

}  // namespace dsvalidate
