#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "support/files.h"
#include "trainers/pipeline.h"

/// Small pipeline configs, made from their parts.
namespace dsvalidate::test {

inline constexpr std::string_view kFixed300 = "fixed_shape_resizer {}";
inline constexpr std::string_view kKeepAspect = "keep_aspect_ratio_resizer {}";
inline constexpr std::string_view kMobileNet = "type: 'ssd_mobilenet_v2'";
inline constexpr std::string_view kResNet = "type: 'faster_rcnn_resnet50_keras'";
inline constexpr std::string_view kSsdAnchors =
    "ssd_anchor_generator { aspect_ratios: [1, 2, 0.5, 3, 0.3333] }";
inline constexpr std::string_view kGridAnchors =
    "grid_anchor_generator { scales: [0.25, 0.5, 1, 2] aspect_ratios: [0.5, 1, 2] }";

/// The resizer is on line 2, the extractor on line 3, the generator on line 4 and `rest` on line 5.
inline std::string ssd_config(std::string_view resizer = kFixed300, std::string_view extractor = kMobileNet,
                              std::string_view generator = kSsdAnchors, std::string_view rest = {}) {
  return fmt::format(
      "model {{ ssd {{\nimage_resizer {{ {} }}\nfeature_extractor {{ {} }}\nanchor_generator {{ {} }}\n{} }} "
      "}}\n",
      resizer, extractor, generator, rest);
}

inline std::string faster_rcnn_config(std::string_view resizer = kKeepAspect,
                                      std::string_view extractor = kResNet,
                                      std::string_view generator = kGridAnchors, std::string_view rest = {}) {
  return fmt::format(
      "model {{ faster_rcnn {{\nimage_resizer {{ {} }}\nfeature_extractor {{ {} }}\n"
      "first_stage_anchor_generator {{ {} }}\n{} }} }}\n",
      resizer, extractor, generator, rest);
}

inline Pipeline pipeline_from(std::string_view bytes, std::string_view preset = {}) {
  const TempFolder folder;
  return read_pipeline(local_file_system(), folder.write("pipeline.config", bytes), preset);
}

/// For ASCII text.
inline std::string as_utf16(std::string_view text) {
  std::string bytes = "\xFF\xFE";
  for (const char c : text) bytes += {c, '\0'};
  return bytes;
}

}  // namespace dsvalidate::test
