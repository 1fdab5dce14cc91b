#include "shards/settings.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "formats/tfrecord/format.h"
#include "lint/findings.h"
#include "lint/option_list.h"
#include "part.pb.h"
#include "shards/stand_ins.h"
#include "trainers/label_map.h"
#include "trainers/pipeline.h"

namespace dsvalidate::shards {
namespace {

void attach(FileSystem& fs, const std::string& file, stored::NamedFile& out) {
  out.set_name(file);
  out.set_content(read_file(fs, file, limits::kConfigBytes));
  out.set_digest(XXH3_64bits(out.content().data(), out.content().size()));
}

void drop_contents(stored::Settings& settings) {
  if (settings.has_pipeline()) settings.mutable_pipeline()->clear_content();
  if (settings.has_label_map()) settings.mutable_label_map()->clear_content();
}

void add_option(stored::Settings& settings, const std::string& flag, const std::string& value) {
  stored::OptionSetting& entry = *settings.add_options();
  entry.set_flag(flag);
  entry.set_value(value);
}

/// A release that lacked an option read as its default does.
std::string value_in(const stored::Settings& settings, const Option& option) {
  for (const stored::OptionSetting& entry : settings.options()) {
    if (entry.flag() == option.flag) return entry.value();
  }
  return option.field.get({});
}

stored::Settings parsed(const std::string& bytes) {
  stored::Settings settings;
  if (!settings.ParseFromString(bytes)) throw Error("the settings of a partial result cannot be read");
  if (settings.has_min_size()) {  // Stored results may have a field for each of these.
    add_option(settings, "--min-size", exact_text({settings.min_size(), settings.min_size_in_pixels()}));
    add_option(settings, "--min-iou", fmt::format("{}", settings.min_iou()));
    add_option(settings, "--image-check", settings.image_check());
    add_option(settings, "--model", settings.model());
  }
  return settings;
}

const stored::RuleSetting* setting_of(const stored::Settings& settings, const std::string& rule) {
  const auto found = std::find_if(settings.rules().begin(), settings.rules().end(),
                                  [&](const stored::RuleSetting& each) { return each.rule() == rule; });
  return found == settings.rules().end() ? nullptr : &*found;
}

std::string differs(std::string_view what, const std::string& theirs, const std::string& ours) {
  const auto shown = [](const std::string& value) { return value.empty() ? "none" : value; };
  return theirs == ours ? ""
                        : fmt::format("with {} {}, and this run has {}", what, shown(theirs), shown(ours));
}

/// Machines keep the same file under different names.
std::string differs(std::string_view what, const stored::NamedFile& theirs, const stored::NamedFile& ours) {
  if (theirs.digest() == ours.digest()) return {};
  if (theirs.name() != ours.name()) return differs(what, theirs.name(), ours.name());
  return fmt::format("before {} changed", ours.name());
}

std::string rules_differ(const stored::Settings& theirs, const stored::Settings& ours) {
  for (const stored::RuleSetting& wanted : ours.rules()) {
    const stored::RuleSetting* had = setting_of(theirs, wanted.rule());
    if (!wanted.on() || had == nullptr) continue;
    if (!had->on()) return fmt::format("without the rule {}, which this run has on", wanted.rule());
    if (had->level() != wanted.level())
      return differs(fmt::format("the configured level of {}", wanted.rule()), had->level(), wanted.level());
  }
  return {};
}

}  // namespace

JobSettings settings_of(FileSystem& fs, const Job& job, const Options& options) {
  stored::Settings settings;
  const RuleSettings chosen(options);
  for (const Rule& rule : rules()) {
    stored::RuleSetting& entry = *settings.add_rules();
    entry.set_rule(std::string(rule.id));
    entry.set_on(chosen.is_on(rule));
    const auto level = options.levels.find(entry.rule());
    if (level != options.levels.end() && level->second) entry.set_level(std::string(name_of(*level->second)));
  }
  for (const Option& option : option_list()) {
    if (option.stored) add_option(settings, option.flag, option.field.get(options));
  }
  if (job.trainer && !job.trainer->config.empty())
    attach(fs, job.trainer->config, *settings.mutable_pipeline());
  if (job.label_map) attach(fs, job.label_map->list().file, *settings.mutable_label_map());
  if (job.max_boxes) settings.set_max_boxes(*job.max_boxes);

  JobSettings result{.for_task = settings.SerializeAsString()};
  drop_contents(settings);
  result.for_part = settings.SerializeAsString();
  return result;
}

std::string mismatch(const std::string& theirs, const std::string& ours) {
  if (theirs == ours) return {};
  const stored::Settings a = parsed(theirs);
  const stored::Settings b = parsed(ours);
  for (const Option& option : option_list()) {
    if (option.stored && value_in(a, option) != value_in(b, option))
      return differs(option.flag, value_in(a, option), value_in(b, option));
  }
  const auto max_boxes = [](const stored::Settings& s) {
    return s.has_max_boxes() ? std::to_string(s.max_boxes()) : "";
  };
  for (const std::string& reason :
       {differs("--pipeline", a.pipeline(), b.pipeline()),
        differs("--label-map", a.label_map(), b.label_map()),
        differs("max_number_of_boxes", max_boxes(a), max_boxes(b)), rules_differ(a, b)}) {
    if (!reason.empty()) return reason;
  }
  return {};
}

std::vector<std::string> rules_unknown_to(const std::string& theirs, const std::string& ours) {
  const stored::Settings old = parsed(theirs);
  const stored::Settings current = parsed(ours);
  std::vector<std::string> unknown;
  for (const stored::RuleSetting& wanted : current.rules()) {
    if (wanted.on() && setting_of(old, wanted.rule()) == nullptr) unknown.push_back(wanted.rule());
  }
  return unknown;
}

WorkerSetup setup_from(stored::Settings& settings, const std::string& file) {
  Options options;
  for (const Option& option : option_list()) {
    if (option.stored && !value_in(settings, option).empty())
      option.apply(options, value_in(settings, option));
  }
  for (const stored::RuleSetting& entry : settings.rules()) {
    if (!entry.on()) options.ignore.push_back(entry.rule());
    if (!entry.level().empty()) options.levels[entry.rule()] = severity_named(entry.level());
  }

  StandIns files(local_file_system());
  Job job{.dataset = tfrecord_format().from_file(files, file), .format = &tfrecord_format()};
  if (settings.has_pipeline()) {
    files.add(settings.pipeline().name(), settings.pipeline().content());
    job.trainer = std::make_shared<const Trainer>(
        read_pipeline(files, settings.pipeline().name(), options.model).trainer);
  } else {
    job.trainer = std::make_shared<const Trainer>(options.model.empty() ? default_trainer()
                                                                        : preset_trainer(options.model));
  }
  job.loader = loader_of(*job.format, job.trainer.get());
  if (settings.has_label_map()) {
    files.add(settings.label_map().name(), settings.label_map().content());
    job.label_map =
        std::make_shared<const ClassTable>(read_label_map(files, settings.label_map().name()).classes);
  }
  if (settings.has_max_boxes()) job.max_boxes = settings.max_boxes();
  drop_contents(settings);
  return {std::move(options), std::move(job)};
}

}  // namespace dsvalidate::shards
