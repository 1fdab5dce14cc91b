#include "trainers/model_config.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "dsvalidate/error.h"
#include "pipeline.pb.h"

namespace dsvalidate {
namespace {

/// Fixed in the trainer's region proposal network.
constexpr double kProposalThreshold = 0.7;

Size size_of(int width, int height) { return {static_cast<double>(width), static_cast<double>(height)}; }

std::vector<double> doubles(const google::protobuf::RepeatedField<float>& values) {
  return {values.begin(), values.end()};
}

std::optional<Resizer> resizer_of(const proto::ImageResizer& config) {
  using Kind = Resizer::Kind;
  if (config.has_fixed_shape_resizer()) {
    return Resizer{.size =
                       size_of(config.fixed_shape_resizer().width(), config.fixed_shape_resizer().height())};
  }
  if (config.has_keep_aspect_ratio_resizer()) {
    const auto& keep = config.keep_aspect_ratio_resizer();
    if (keep.min_dimension() > keep.max_dimension()) {
      throw Error(fmt::format("min_dimension {} is above max_dimension {}", keep.min_dimension(),
                              keep.max_dimension()));
    }
    return Resizer{.kind = Kind::keep_aspect,
                   .min_side = static_cast<double>(keep.min_dimension()),
                   .max_side = static_cast<double>(keep.max_dimension()),
                   .pad_to_square = keep.pad_to_max_dimension()};
  }
  if (config.has_conditional_shape_resizer()) {
    using Conditional = proto::ImageResizer::Conditional;
    const Conditional& conditional = config.conditional_shape_resizer();
    if (conditional.condition() == Conditional::INVALID) return std::nullopt;
    const double side = conditional.size_threshold();
    return Resizer{.kind = conditional.condition() == Conditional::GREATER ? Kind::shrink : Kind::enlarge,
                   .min_side = side,
                   .max_side = side};
  }
  if (!config.has_identity_resizer() && !config.has_pad_to_multiple_resizer()) return std::nullopt;
  return Resizer{.kind = Kind::identity,
                 .pad_to_multiple = static_cast<double>(config.pad_to_multiple_resizer().multiple())};
}

std::vector<double> level_strides(int min_level, int max_level) {
  if (min_level > max_level)
    throw Error(fmt::format("min_level {} is above max_level {}", min_level, max_level));
  std::vector<double> strides;
  for (int level = min_level; level <= max_level; ++level) strides.push_back(std::exp2(level));
  return strides;
}

std::vector<double> level_strides(const proto::FeatureExtractor::Pyramid& pyramid) {
  return level_strides(pyramid.min_level(), pyramid.max_level());
}

std::string_view type_of(const proto::FeatureExtractor& config) {
  constexpr std::string_view kKeras = "_keras";
  std::string_view type = config.type();
  if (type.ends_with(kKeras)) type.remove_suffix(kKeras.size());
  return type;
}

/// Empty for a type that we do not know.
std::vector<double> ssd_strides(const proto::FeatureExtractor& config) {
  const std::string_view type = type_of(config);
  if (type == "embedded_ssd_mobilenet_v1") return level_strides(4, 8);
  if (!type.starts_with("ssd_")) return {};
  if (type.ends_with("_fpn")) return level_strides(config.fpn());
  if (type.ends_with("_bifpn")) return level_strides(config.bifpn());
  if (type.ends_with("_mnasfpn")) return level_strides(3, 6);
  for (const std::string_view version : {"v1", "v2", "v3_large", "v3_small", "edgetpu"}) {
    if (type == fmt::format("ssd_mobilenet_{}", version))
      return level_strides(4, 3 + std::min(config.num_layers(), 6));
  }
  const bool six_maps = type == "ssd_inception_v2" || type == "ssd_inception_v3" ||
                        type.starts_with("ssd_mobiledet_") || type.ends_with("_ppn");
  return six_maps ? level_strides(4, 9) : std::vector<double>();
}

Extractor ssd_extractor(const proto::FeatureExtractor& config) {
  return {ssd_strides(config), type_of(config) == "ssd_inception_v3",
          static_cast<double>(config.pad_to_multiple())};
}

Extractor faster_rcnn_extractor(const proto::FeatureExtractor& config) {
  const std::string_view type = type_of(config);
  if (type.starts_with("faster_rcnn_resnet") && type.ends_with("_fpn")) {
    // This extractor has default levels of its own.
    return {.strides = config.has_fpn() ? level_strides(config.fpn()) : level_strides(2, 6),
            .pad_to_multiple = static_cast<double>(config.pad_to_multiple())};
  }
  for (const std::string_view network :
       {"resnet50", "resnet101", "resnet152", "inception_v2", "inception_resnet_v2"}) {
    if (type == fmt::format("faster_rcnn_{}", network)) {
      return {.strides = {static_cast<double>(config.first_stage_features_stride())}};
    }
  }
  return {};
}

void require_one_a_map(std::string_view what, std::size_t count, const Extractor& extractor) {
  if (count == extractor.strides.size()) return;
  throw Error(fmt::format("the anchor generator has {}, but the feature extractor gives {}",
                          counted(count, what), counted(extractor.strides.size(), "feature map")));
}

std::vector<Size> per_layer(std::string_view what,
                            const google::protobuf::RepeatedField<std::int32_t>& widths,
                            const google::protobuf::RepeatedField<std::int32_t>& heights,
                            const Extractor& extractor) {
  std::vector<Size> sizes;
  if (heights.empty()) return sizes;
  for (int i = 0; i < std::min(widths.size(), heights.size()); ++i)
    sizes.push_back(size_of(widths[i], heights[i]));
  require_one_a_map(what, sizes.size(), extractor);
  return sizes;
}

SsdGenerator generator_of(const proto::AnchorGenerator::Ssd& config, const Extractor& extractor) {
  const int layers =
      config.scales().empty() ? config.num_layers() : std::min(config.num_layers(), config.scales_size());
  require_one_a_map("layer", static_cast<std::size_t>(layers), extractor);
  if (layers == 1 && config.scales().empty()) throw Error("one layer needs `scales`, not a range of them");
  return {.min_scale = config.min_scale(),
          .max_scale = config.max_scale(),
          .scales = doubles(config.scales()),
          .aspect_ratios = doubles(config.aspect_ratios()),
          .interpolated_ratio = config.interpolated_scale_aspect_ratio(),
          .reduce_lowest_layer = config.reduce_boxes_in_lowest_layer(),
          .base = {config.base_anchor_width(), config.base_anchor_height()},
          .strides = per_layer("stride pair", config.width_stride(), config.height_stride(), extractor),
          .offsets = per_layer("offset pair", config.width_offset(), config.height_offset(), extractor)};
}

MultiscaleGenerator generator_of(const proto::AnchorGenerator::Multiscale& config,
                                 const Extractor& extractor) {
  require_one_a_map("level", level_strides(config.min_level(), config.max_level()).size(), extractor);
  return {config.min_level(), config.anchor_scale(), config.scales_per_octave(),
          doubles(config.aspect_ratios())};
}

GridGenerator generator_of(const proto::AnchorGenerator::Grid& config, const Extractor& extractor) {
  require_one_a_map("grid", 1, extractor);
  return {.base = size_of(config.width(), config.height()),
          .stride = size_of(config.width_stride(), config.height_stride()),
          .offset = size_of(config.width_offset(), config.height_offset()),
          .scales = doubles(config.scales()),
          .aspect_ratios = doubles(config.aspect_ratios())};
}

/// SSD matches in fractions of the input and Faster R-CNN in pixels, so each takes only some generators.
ModelAnchors assemble(const std::optional<Resizer>& resizer, const Extractor& extractor,
                      std::string_view type, const proto::AnchorGenerator& generator, EdgeAnchors edge) {
  if (!resizer) return {.obstacle = "its image_resizer is missing, or not one that dsvalidate knows"};
  if (extractor.strides.empty()) {
    return {.obstacle = fmt::format("dsvalidate does not know the feature maps of the extractor {}",
                                    in_quotes(type))};
  }
  const bool in_fractions = edge == EdgeAnchors::kept;
  AnchorSettings settings{.resizer = *resizer, .extractor = extractor, .edge = edge};
  if (generator.has_ssd_anchor_generator() && in_fractions) {
    settings.generator = generator_of(generator.ssd_anchor_generator(), extractor);
  } else if (generator.has_multiscale_anchor_generator() &&
             generator.multiscale_anchor_generator().normalize_coordinates() == in_fractions) {
    settings.generator = generator_of(generator.multiscale_anchor_generator(), extractor);
  } else if (generator.has_grid_anchor_generator() && !in_fractions) {
    settings.generator = generator_of(generator.grid_anchor_generator(), extractor);
  } else if (generator.kind_case() == proto::AnchorGenerator::KIND_NOT_SET) {
    return {.obstacle = "its anchor generator is missing, or not one that dsvalidate knows"};
  } else {
    return {.obstacle =
                in_fractions
                    ? "its anchor generator gives pixels, where SSD needs normalised coordinates"
                    : "its anchor generator gives normalised coordinates, where Faster R-CNN needs pixels"};
  }
  return {.settings = std::move(settings)};
}

ModelAnchors ssd_anchors(const proto::Model::Ssd& ssd) {
  const proto::Matcher::Argmax& matcher = ssd.matcher().argmax_matcher();
  if (ssd.has_similarity_calculator() && !ssd.similarity_calculator().has_iou_similarity()) {
    return {.obstacle = "it does not match boxes to anchors by plain IoU"};
  }
  if (ssd.has_matcher() && (!ssd.matcher().has_argmax_matcher() || matcher.ignore_thresholds())) {
    return {.obstacle = "its matcher uses no threshold"};
  }
  ModelAnchors anchors = assemble(resizer_of(ssd.image_resizer()), ssd_extractor(ssd.feature_extractor()),
                                  ssd.feature_extractor().type(), ssd.anchor_generator(), EdgeAnchors::kept);
  // Back from float32 to the number as written.
  anchors.matched_threshold = std::round(matcher.matched_threshold() * 1e6) / 1e6;
  anchors.forced_matching = !ssd.has_matcher() || matcher.force_match_for_each_row();
  return anchors;
}

ModelAnchors faster_rcnn_anchors(const proto::Model::FasterRcnn& rcnn) {
  ModelAnchors anchors =
      assemble(resizer_of(rcnn.image_resizer()), faster_rcnn_extractor(rcnn.feature_extractor()),
               rcnn.feature_extractor().type(), rcnn.first_stage_anchor_generator(),
               rcnn.clip_anchors_to_image() ? EdgeAnchors::clipped : EdgeAnchors::pruned);
  anchors.matched_threshold = kProposalThreshold;
  return anchors;
}

}  // namespace

ModelAnchors anchors_of(const proto::Model& model) {
  if (model.has_ssd()) return ssd_anchors(model.ssd());
  if (model.has_faster_rcnn()) return faster_rcnn_anchors(model.faster_rcnn());
  if (model.has_center_net()) return {};
  return {.obstacle = "it is none of ssd, faster_rcnn and center_net"};
}

}  // namespace dsvalidate
