#include "trainers/pipeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/limits.h"
#include "base/text.h"
#include "pipeline.pb.h"
#include "syntax/text_file.h"
#include "trainers/model_config.h"
#include "trainers/trainer.h"

namespace dsvalidate {
namespace {

struct Range {
  std::string_view field;
  double least;
  double most;
};

constexpr double kLongestSide = 1e6;
constexpr double kTiny = 1e-6;
constexpr double kHuge = 1e6;

/// For the fields of these names in the blocks that decide the anchors.
constexpr auto kRanges = std::to_array<Range>({
    {"height", 1, kLongestSide},
    {"width", 1, kLongestSide},
    {"min_dimension", 1, kLongestSide},
    {"max_dimension", 1, kLongestSide},
    {"size_threshold", 1, kLongestSide},
    {"multiple", 1, kLongestSide},
    {"pad_to_multiple", 1, kLongestSide},
    {"height_stride", 1, kLongestSide},
    {"width_stride", 1, kLongestSide},
    {"first_stage_features_stride", 1, kLongestSide},
    {"height_offset", -kLongestSide, kLongestSide},
    {"width_offset", -kLongestSide, kLongestSide},
    {"min_level", 0, 20},
    {"max_level", 0, 20},
    {"num_layers", 1, 20},
    {"scales_per_octave", 1, 100},
    {"min_scale", kTiny, kHuge},
    {"max_scale", kTiny, kHuge},
    {"scales", kTiny, kHuge},
    {"anchor_scale", kTiny, kHuge},
    {"aspect_ratios", kTiny, kHuge},
    {"base_anchor_height", kTiny, kHuge},
    {"base_anchor_width", kTiny, kHuge},
    {"interpolated_scale_aspect_ratio", -kHuge, kHuge},
    {"matched_threshold", 0, 1},
});

constexpr auto kAnchorBlocks = std::to_array<std::string_view>(
    {"image_resizer", "feature_extractor", "anchor_generator", "first_stage_anchor_generator", "matcher"});

/// A config that parses, and the places of its fields.
class ConfigReader {
 public:
  ConfigReader(const std::string& path, std::string_view text, const proto::Pipeline& config)
      : path_(path), text_(text), config_(config), root_(outline_of(text)) {}

  Pipeline read(std::string_view preset) const {
    Pipeline pipeline;
    const TextField* model = model_block();
    pipeline.trainer = read_trainer(preset, model);
    if (const TextField* classes = model != nullptr ? model->last({"num_classes"}) : nullptr) {
      pipeline.num_classes_line = classes->line;
      pipeline.trainer.num_classes = num_classes();
    }
    read_inputs(pipeline);
    remark_on_ignored_box_limit(pipeline.trainer);
    return pipeline;
  }

 private:
  std::string_view spelling(const TextField& field) const {
    return text_.substr(field.value.offset, field.value.length);
  }

  /// Null for a model of another kind.
  const TextField* model_block() const {
    if (config_.model().has_ssd()) return root_.last({"model", "ssd"});
    if (config_.model().has_faster_rcnn()) return root_.last({"model", "faster_rcnn"});
    return root_.last({"model", "center_net"});
  }

  std::int64_t num_classes() const {
    const proto::Model& model = config_.model();
    if (model.has_ssd()) return model.ssd().num_classes();
    return model.has_faster_rcnn() ? model.faster_rcnn().num_classes() : model.center_net().num_classes();
  }

  void check_range(const TextField& field, const Range& range) const {
    const std::string written(spelling(field));
    char* end = nullptr;
    const double value = std::strtod(written.c_str(), &end);
    if (end != written.c_str() && value >= range.least && value <= range.most) return;
    throw Error(fmt::format("{}:{}: {} is {}; it must be from {} to {}", path_, field.line, field.name,
                            written.substr(0, 40), range.least, range.most));
  }

  void check_ranges(const TextField& field, bool decides_anchors) const {
    const auto range = std::ranges::find(kRanges, field.name, &Range::field);
    if (decides_anchors && range != kRanges.end()) check_range(field, *range);
    decides_anchors = decides_anchors || std::ranges::find(kAnchorBlocks, field.name) != kAnchorBlocks.end();
    for (const TextField& inner : field.fields) check_ranges(inner, decides_anchors);
  }

  bool crops_at_random() const {
    return std::ranges::any_of(
        root_.all({"train_config", "data_augmentation_options"}), [](const TextField* step) {
          return std::ranges::any_of(step->fields, [](const TextField& kind) {
            return kind.name.starts_with("ssd_random_crop") || kind.name.starts_with("random_crop");
          });
        });
  }

  bool predicts_masks(const TextField& block) const {
    return std::ranges::any_of(block.fields, [&](const TextField& field) {
      const bool on = field.name == "predict_instance_masks" && spelling(field).find_first_of("tT1") == 0;
      return on || field.name == "mask_estimation_task" || predicts_masks(field);
    });
  }

  /// The file of rules/models/ for today's trainer with this kind of model.
  std::string_view outcomes_file() const {
    if (config_.model().has_ssd()) return "shared/ssd";
    if (config_.model().has_faster_rcnn()) return "faster-rcnn";
    return config_.model().has_center_net() ? "centernet" : "shared/object-detection-current";
  }

  std::string title(const ModelAnchors& anchors) const {
    const proto::Model& model = config_.model();
    if (model.has_center_net()) return "CenterNet";
    std::string type(
        (model.has_ssd() ? model.ssd().feature_extractor() : model.faster_rcnn().feature_extractor()).type());
    if (!anchors.settings)
      return model.has_ssd() ? "SSD" : model.has_faster_rcnn() ? "Faster R-CNN" : "an unknown model";
    const Resizer& resizer = anchors.settings->resizer;
    if (resizer.kind == Resizer::Kind::fixed)
      return fmt::format("{} {}x{}", type, resizer.size.width, resizer.size.height);
    if (resizer.pad_to_square) return fmt::format("{0} {1}x{1}", type, resizer.max_side);
    if (resizer.kind != Resizer::Kind::keep_aspect) return type;
    return fmt::format("{} {} to {} px", type, resizer.min_side, resizer.max_side);
  }

  Trainer read_trainer(std::string_view preset_name, const TextField* model) const {
    for (const TextField* block : root_.all({"model"})) check_ranges(*block, false);
    ModelAnchors anchors;
    std::shared_ptr<const AnchorModel> anchor_model;
    try {
      anchors = anchors_of(config_.model());
      if (anchors.settings) anchor_model = std::make_shared<const AnchorModel>(*anchors.settings);
    } catch (const Error& error) {
      throw Error(fmt::format("{}:{}: {}", path_, model != nullptr ? model->line : 1, error.what()));
    }

    proto::Preset preset;
    if (preset_name.empty()) {
      merge_preset_file(outcomes_file(), preset);
    } else {
      merge_named_preset(preset_name, preset);
    }
    if (!anchors.forced_matching) merge_preset_file("shared/unforced", preset);
    const std::string_view own_name = model != nullptr ? model->name : "unknown";
    Trainer trainer = trainer_of(preset_name.empty() ? own_name : preset_name, preset, crops_at_random());
    trainer.title = title(anchors);
    trainer.config = path_;
    trainer.anchors = std::move(anchor_model);
    trainer.matched_threshold = anchors.matched_threshold;

    if (!anchors.obstacle.empty()) {
      trainer.remarks.push_back(
          fmt::format("Anchors were not checked for this model: {}.", anchors.obstacle));
    } else if (!anchors.forced_matching) {
      trainer.remarks.push_back(
          fmt::format("The matcher leaves force_match_for_each_row off, so every box whose best IoU is under "
                      "{0} is left out of training; --min-iou {0} lists them all.",
                      anchors.matched_threshold));
    }
    if (!preset_name.empty() && preset.model().kind_case() != config_.model().kind_case()) {
      trainer.remarks.push_back(
          fmt::format("This is another kind of model than {0}. The anchors are the config's, and the effects "
                      "are those of {0}.",
                      preset_name));
    }
    return trainer;
  }

  ConfiguredPath configured_path(std::string_view value, const TextField* field, Pipeline& pipeline) const {
    if (field == nullptr) return {std::string(value)};
    if (has_accidental_escape(spelling(*field))) {
      pipeline.problems.push_back(
          {.rule = "config-path-missing",
           .message =
               fmt::format("the trainer reads a backslash in this {} as an escape, and will not find the "
                           "file; write the path with forward slashes",
                           field->name),
           .line = field->line});
    }
    return {std::string(value), field->line};
  }

  /// `blocks` are merged into `reader`.
  PipelineInput read_input(std::string split, const proto::Pipeline::Reader& reader,
                           const std::vector<const TextField*>& blocks, Pipeline& pipeline) const {
    Trainer& trainer = pipeline.trainer;
    std::vector<const TextField*> paths;
    const TextField* label_map = nullptr;
    for (const TextField* block : blocks) {
      std::ranges::copy(block->all({"tf_record_input_reader", "input_path"}), std::back_inserter(paths));
      for (const TextField* field : block->all({"label_map_path"})) label_map = field;
      for (const TextField* field : block->all({"max_number_of_boxes"}))
        check_range(*field, {field->name, 1, 1e9});
    }
    PipelineInput input{.split = std::move(split)};
    for (const auto& value : reader.tf_record_input_reader().input_path()) {
      const std::size_t index = input.input_paths.size();
      input.input_paths.push_back(
          configured_path(value, index < paths.size() ? paths[index] : nullptr, pipeline));
    }
    if (!reader.label_map_path().empty())
      input.label_map = configured_path(reader.label_map_path(), label_map, pipeline);
    trainer.needs[input.split] = {.loads_masks = reader.load_instance_masks(),
                                  .png_masks = reader.mask_type() == proto::Pipeline::Reader::PNG_MASKS,
                                  .learns_masks = reader.load_instance_masks() && predicts_masks(root_),
                                  .keypoints = reader.num_keypoints()};
    if (trainer.max_boxes) input.max_boxes = reader.max_number_of_boxes();
    return input;
  }

  void read_inputs(Pipeline& pipeline) const {
    if (config_.has_train_input_reader()) {
      pipeline.inputs.push_back(
          read_input("train", config_.train_input_reader(), root_.all({"train_input_reader"}), pipeline));
      pipeline.trainer.max_boxes = pipeline.inputs.back().max_boxes;
    }
    const auto blocks = root_.all({"eval_input_reader"});
    for (int i = 0; i < config_.eval_input_reader_size() && i < std::ssize(blocks); ++i) {
      pipeline.inputs.push_back(
          read_input("val", config_.eval_input_reader(i), {blocks[static_cast<std::size_t>(i)]}, pipeline));
    }
  }

  void remark_on_ignored_box_limit(Trainer& trainer) const {
    const std::int64_t ignored = config_.train_config().max_number_of_boxes();
    if (!trainer.max_boxes || std::cmp_less_equal(ignored, *trainer.max_boxes)) return;
    trainer.remarks.push_back(
        fmt::format("The trainer ignores max_number_of_boxes under train_config. The limit is {}, not {}, "
                    "until it is set under train_input_reader.",
                    *trainer.max_boxes, ignored));
  }

  const std::string& path_;
  std::string_view text_;
  const proto::Pipeline& config_;
  TextField root_;
};

}  // namespace

bool looks_like_pipeline(std::string_view head) {
  const std::string text = decode_head(head);
  const TextField root = outline_of(text);
  if (root.fields.empty()) return false;
  const TextField& first = root.fields.front();
  // YAML and Caffe files have a `model` too.
  if (first.name == "model") {
    const auto is_detector = [](const TextField& kind) {
      return kind.name == "ssd" || kind.name == "faster_rcnn" || kind.name == "center_net" ||
             kind.name == "experimental_model" || kind.last({"image_resizer"}) != nullptr;
    };
    return std::ranges::any_of(first.fields, is_detector) ||
           root.last({"train_input_reader", "tf_record_input_reader"}) != nullptr;
  }
  constexpr auto kSections = std::to_array<std::string_view>(
      {"train_config", "train_input_reader", "eval_config", "eval_input_reader", "graph_rewriter"});
  return !first.fields.empty() && std::ranges::find(kSections, first.name) != kSections.end();
}

Pipeline read_pipeline(FileSystem& fs, const std::string& path, std::string_view preset) {
  const TextFile file = decode_text(read_file(fs, path, limits::kConfigBytes));
  if (!file.error.empty()) return {.error = SyntaxError{line_at(file.text, file.text.size()), file.error}};
  proto::Pipeline config;
  if (auto error = parse_text_format(file.text, config, UnknownFields::pass_over))
    return {.error = std::move(error)};
  Pipeline pipeline = ConfigReader(path, file.text, config).read(preset.substr(0, preset.find(',')));
  add_other_presets(preset, pipeline.trainer);
  if (!file.encoding.plain) {
    pipeline.problems.push_back(
        {.rule = "text-encoding",
         .message =
             "the trainer cannot read this config as it is saved; save it as UTF-8 without a byte-order mark",
         .line = file.encoding.fault_line});
  }
  return pipeline;
}

}  // namespace dsvalidate
