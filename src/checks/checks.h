#pragma once

#include <vector>

#include "checks/class_table.h"
#include "checks/frame.h"
#include "dsvalidate/options.h"
#include "model/sample.h"

/// Sample checks: pure functions from one sample to its problems. They know formats only through Traits.
namespace dsvalidate {

struct Trainer;

/// What a dataset's samples are held against.
struct CheckContext {
  Traits traits;
  MinSize min_size;
  double min_iou = 0.3;
  const Trainer* trainer = nullptr;
  bool check_anchors = false;
  std::optional<std::uint64_t> max_boxes;
  const ClassTable* label_map = nullptr;
  const ClassTable* own_classes = nullptr;  ///< Those that the dataset declares.
  bool images_sought = false;               ///< Image files were looked for, so one not found is missing.
};

using Problems = std::vector<Problem>;

/// Appends what every sample check finds.
void check_sample(const Sample& sample, const Frame& frame, const CheckContext& context, Problems& problems);

void check_image(const Sample& sample, const Frame& frame, const CheckContext& context, Problems& problems);
void check_boxes(const Sample& sample, const Frame& frame, const CheckContext& context, Problems& problems);
void check_model_limits(const Sample& sample, const Frame& frame, const CheckContext& context,
                        Problems& problems);
void check_keypoints(const Sample& sample, const Frame& frame, const CheckContext& context,
                     Problems& problems);
void check_labels(const Sample& sample, const CheckContext& context, Problems& problems);

/// Each valid box that repeats an earlier one of the same class, as (later, first), in order.
std::vector<std::pair<std::uint32_t, std::uint32_t>> duplicate_boxes(const Sample& sample, const Frame& frame,
                                                                     const Traits& traits);

}  // namespace dsvalidate
