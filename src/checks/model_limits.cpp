// What only a particular model finds wrong: boxes that its anchors miss or its loader breaks, and more boxes
// than it reads.
#include <fmt/core.h>

#include <algorithm>

#include "checks/checks.h"
#include "checks/geometry.h"
#include "trainers/anchors.h"
#include "trainers/trainer.h"

namespace dsvalidate {
namespace {

Problem no_anchor(const Rect& fractions, double best_iou, const Canvas& canvas, const CheckContext& context) {
  const std::string size = canvas.size
                               ? fmt::format("{:.0f}x{:.0f} px", fractions.width() * canvas.size->width,
                                             fractions.height() * canvas.size->height)
                               : fmt::format("{:.3g}x{:.3g}", fractions.width(), fractions.height());
  // 0.297 must not read as "0.30, under 0.3".
  const int decimals = context.min_iou - best_iou < 0.005 ? 4 : 2;
  return {.rule = "box-no-anchor",
          .message = fmt::format("the {} box's best IoU with an anchor is {:.{}f}, under {:g}", size,
                                 best_iou, decimals, context.min_iou),
          .best_iou = best_iou};
}

void check_anchors(const Sample& sample, const Canvas& canvas, const Trainer& trainer,
                   const CheckContext& context, Problems& problems) {
  if (!trainer.anchors || !context.storage.has_boxes) return;
  const auto anchors = trainer.anchors->for_image(canvas.size);
  if (!anchors) return;
  if (anchors->count() == 0) {
    problems.push_back({.rule = "image-no-anchor",
                        .message = fmt::format("once the {} image is resized, no anchor of {} fits inside it",
                                               size_text(canvas.size.value_or(Size{})), trainer.title)});
    return;
  }
  // How well boxes fit is advice, which the first of several models gives.
  if (!context.check_anchors || &trainer != context.trainer) return;
  for (std::uint32_t i = 0; i < sample.objects.size(); ++i) {
    if (sample.objects[i].bounds() == nullptr) continue;
    const BoxState state = state_of(*sample.objects[i].bounds(), canvas, context.storage);
    const auto fractions = in_fractions(state.corners, context.storage.unit, canvas.size);
    if (!state.valid() || !fractions || anchors->reaches(*fractions, context.min_iou)) continue;
    problems.push_back(no_anchor(*fractions, anchors->best(*fractions).iou, canvas, context));
    problems.back().object = i;
  }
}

void check_zero_corners(const Sample& sample, const CheckContext& context, Problems& problems) {
  constexpr RuleId kRule = "box-at-zero";
  // Healthy data is full of these, so they are not even worded for a trainer that does not mind.
  const auto minds = [&](const Trainer& one) {
    return one.outcome(kRule, {}, context.storage.format) != nullptr;
  };
  if (!minds(*context.trainer) && std::ranges::none_of(context.trainer->others, minds)) return;
  for (std::uint32_t i = 0; i < sample.objects.size(); ++i) {
    const Box* box = sample.objects[i].bounds();
    if (box == nullptr || !is_finite(*box)) continue;
    const Rect corners = corners_of(*box, context.storage.convention);
    if (corners.xmin > 0 && corners.ymin > 0) continue;
    const bool x = corners.xmin <= 0;
    problems.push_back(
        {.rule = kRule,
         .message = fmt::format("{} is {}, and this loader counts pixels from 1; correct the labels or the "
                                "loader, then delete its .pkl cache",
                                x ? "xmin" : "ymin", number_text(x ? corners.xmin : corners.ymin)),
         .object = i});
  }
}

}  // namespace

void check_model_limits(const Sample& sample, const Canvas& canvas, const CheckContext& context,
                        Problems& problems) {
  if (context.trainer == nullptr || sample.kind != Sample::Kind::image) return;
  check_anchors(sample, canvas, *context.trainer, context, problems);
  for (const Trainer& other : context.trainer->others)
    check_anchors(sample, canvas, other, context, problems);
  check_zero_corners(sample, context, problems);
  const std::uint64_t most = context.max_boxes.value_or(sample.objects.size());
  for (std::uint64_t i = most; i < sample.objects.size(); ++i) {
    problems.push_back({.rule = "box-count",
                        .message = fmt::format("the image has {} boxes, and max_number_of_boxes is {}",
                                               sample.objects.size(), most),
                        .object = static_cast<std::uint32_t>(i)});
  }
}

}  // namespace dsvalidate
