#include "checks/checks.h"

#include <algorithm>

namespace dsvalidate {

void check_sample(const Sample& sample, const Frame& frame, const CheckContext& context, Problems& problems) {
  if (sample.kind == Sample::Kind::image) check_image(sample, frame, context, problems);
  check_boxes(sample, frame, context, problems);
  check_model_limits(sample, frame, context, problems);
  check_keypoints(sample, frame, context, problems);
  check_labels(sample, context, problems);
  if (problems.size() > 1) std::ranges::stable_sort(problems, {}, &Problem::object);
}

}  // namespace dsvalidate
