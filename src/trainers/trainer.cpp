#include "trainers/trainer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <stdexcept>

#include "base/embedded.h"
#include "base/text.h"
#include "dsvalidate/error.h"
#include "pipeline.pb.h"
#include "syntax/pbtxt.h"
#include "trainers/model_config.h"

namespace dsvalidate {
namespace {

constexpr std::string_view kFolder = "rules/models/";
constexpr std::string_view kExtension = ".txtpb";

Loss loss_named(std::string_view name) {
  constexpr std::array<std::string_view, 5> kNames{"", "object", "labels", "image", "all"};
  const auto* const found = std::ranges::find(kNames, name);
  if (found == kNames.end()) throw std::logic_error(fmt::format("no loader loses {}", in_quotes(name)));
  return static_cast<Loss>(found - kNames.begin());
}

Outcome outcome_of(const proto::Preset::Outcome& entry, bool crops_at_random) {
  if (entry.severity() == "none")
    return {.format = std::string(entry.format()), .loss = loss_named(entry.loses()), .reported = false};
  const Effect effect = effect_named(entry.effect()).value();
  const Severity by_effect = effect == Effect::advice ? Severity::warning : Severity::error;
  std::string consequence(entry.consequence());
  if (crops_at_random && entry.has_with_crop()) consequence.append("; ").append(entry.with_crop());
  return {.severity = entry.has_severity() ? severity_named(entry.severity()).value() : by_effect,
          .effect = effect,
          .consequence = std::move(consequence),
          .format = std::string(entry.format()),
          .loss = loss_named(entry.loses())};
}

/// Many presets include the same files, so each is parsed once.
const proto::Preset& parsed_preset(const std::string& path) {
  static std::mutex mutex;
  static std::map<std::string, proto::Preset> parsed;
  const std::scoped_lock lock(mutex);
  const auto [entry, added] = parsed.try_emplace(path);
  if (!added) return entry->second;
  if (const auto error = parse_text_format(embedded_file(path), entry->second, UnknownFields::refuse))
    throw std::logic_error(fmt::format("{}:{}: {}", path, error->line, error->message));
  return entry->second;
}

std::vector<std::string> rules_of(const proto::Preset::Outcome& entry) {
  std::vector<std::string> ids;
  for (const std::string_view name : entry.rule()) {
    if (!name.ends_with('*')) {
      ids.emplace_back(name);
      continue;
    }
    for (const Rule& rule : rules()) {
      if (rule.id.starts_with(name.substr(0, name.size() - 1))) ids.emplace_back(rule.id);
    }
  }
  return ids;
}

AnchorSettings torchvision_settings(const proto::Preset::Torchvision& config) {
  TorchvisionGenerator generator{
      .aspect_ratios = {config.aspect_ratios().begin(), config.aspect_ratios().end()}};
  Extractor extractor;
  for (const auto& level : config.level()) {
    extractor.strides.push_back(level.stride());
    generator.sizes.emplace_back(level.sizes().begin(), level.sizes().end());
  }
  return {.resizer = {.kind = Resizer::Kind::torchvision,
                      .min_side = static_cast<double>(config.min_size()),
                      .max_side = static_cast<double>(config.max_size()),
                      .pad_to_multiple = static_cast<double>(config.size_divisible())},
          .extractor = std::move(extractor),
          .generator = std::move(generator)};
}

}  // namespace

const Loader* Trainer::loader_for(std::string_view format) const {
  const auto found = std::find_if(loaders.rbegin(), loaders.rend(), [&](const Loader& one) {
    return one.format.empty() || one.format == format;
  });
  return found == loaders.rend() ? nullptr : &*found;
}

const Outcome* Trainer::outcome(std::string_view rule, std::string_view variant,
                                std::string_view format) const {
  const auto of_rule = outcomes.find(rule);
  if (of_rule == outcomes.end()) return nullptr;
  auto found = of_rule->second.find(variant);
  while (found == of_rule->second.end() && !variant.empty()) {
    const std::size_t dot = variant.rfind('.');
    variant = variant.substr(0, dot == std::string_view::npos ? 0 : dot);
    found = of_rule->second.find(variant);
  }
  if (found == of_rule->second.end()) return nullptr;
  const Outcome& entry = found->second;
  return format.empty() || entry.format.empty() || entry.format == format ? &entry : nullptr;
}

bool Trainer::minds(std::string_view rule, std::string_view variant, std::string_view format) const {
  const Outcome* own = outcome(rule, variant, format);
  return (own != nullptr && own->reported) || std::ranges::any_of(others, [&](const Trainer& other) {
           return other.minds(rule, variant, format);
         });
}

void merge_preset_file(std::string_view name, proto::Preset& preset) {
  const std::string file = fmt::format("{}{}{}", kFolder, name, kExtension);
  const proto::Preset& own = parsed_preset(file);
  for (const auto& included : own.include()) merge_preset_file(included, preset);
  preset.MergeFrom(own);
}

void merge_named_preset(std::string_view name, proto::Preset& preset) {
  const std::vector<std::string> names = preset_names();
  if (std::ranges::find(names, name) == names.end()) {
    const std::string hint = did_you_mean(name, names);
    throw Error(fmt::format("unknown model {}{} The models are {}", in_quotes(name),
                            hint.empty() ? "." : hint, join(names, ", ")));
  }
  merge_preset_file(name, preset);
}

Trainer trainer_of(std::string_view name, const proto::Preset& preset, bool crops_at_random) {
  Trainer trainer{.name = std::string(name),
                  .title = std::string(preset.title()),
                  .family = std::string(preset.has_family() ? preset.family() : preset.title()),
                  .version = std::string(preset.version()),
                  .named = true};
  for (const auto& loader : preset.loader()) trainer.loaders.push_back(loader_named(loader));
  trainer.exact_edges = preset.exact_edges();
  if (preset.has_max_boxes()) trainer.max_boxes = preset.max_boxes();
  for (const proto::Preset::Outcome& entry : preset.outcome()) {
    const Outcome outcome = outcome_of(entry, crops_at_random);
    for (const std::string& rule : rules_of(entry)) {
      if (entry.variant().empty()) trainer.outcomes[rule][""] = outcome;
      for (const auto& variant : entry.variant()) trainer.outcomes[rule][variant] = outcome;
    }
  }
  return trainer;
}

Trainer default_trainer() {
  // Nearly every run starts here, so these few values are not parsed from their preset. A test compares them.
  AnchorSettings settings{
      .extractor = {.strides = {16, 32, 64, 128, 256, 512}},
      .generator =
          SsdGenerator{.min_scale = 0.2F, .max_scale = 0.95F, .aspect_ratios = {1, 2, 0.5, 3, 0.3333F}}};
  return {.name = "ssd-mobilenet",
          .title = "SSD MobileNet 300x300",
          .anchors = std::make_shared<const AnchorModel>(std::move(settings))};
}

void add_other_presets(std::string_view names, Trainer& first) {
  const std::vector<std::string_view> all = split(names, ',');
  for (std::size_t i = 1; i < all.size(); ++i) {
    Trainer other = preset_trainer(trim(all[i]));
    first.title += (i + 1 < all.size() ? ", " : " and ") + other.title;
    if (other.max_boxes && other.max_boxes < first.max_boxes.value_or(*other.max_boxes + 1))
      first.max_boxes = other.max_boxes;
    first.exact_edges = first.exact_edges || other.exact_edges;
    for (const Loader& theirs : other.loaders) {
      for (Loader& ours : first.loaders) {
        if (ours.format != theirs.format) continue;
        ours.skips_crowds = ours.skips_crowds || theirs.skips_crowds;
        ours.wants = std::max(ours.wants, theirs.wants);
        ours.task = std::max(ours.task, theirs.task);
      }
    }
    first.loaders.insert(first.loaders.begin(), other.loaders.begin(), other.loaders.end());
    first.others.push_back(std::move(other));
  }
}

Trainer preset_trainer(std::string_view names) {
  const std::string_view name = trim(names.substr(0, names.find(',')));
  proto::Preset preset;
  merge_named_preset(name, preset);
  Trainer trainer = trainer_of(name, preset, false);
  if (preset.has_torchvision()) {
    trainer.anchors = std::make_shared<const AnchorModel>(torchvision_settings(preset.torchvision()));
    trainer.matched_threshold = preset.torchvision().matched_threshold();
  } else if (ModelAnchors anchors = anchors_of(preset.model()); anchors.settings) {
    trainer.anchors = std::make_shared<const AnchorModel>(std::move(*anchors.settings));
    trainer.matched_threshold = anchors.matched_threshold;
  }
  add_other_presets(names, trainer);
  return trainer;
}

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : embedded_in(kFolder, kExtension)) names.emplace_back(file.path);
  return names;
}

}  // namespace dsvalidate
