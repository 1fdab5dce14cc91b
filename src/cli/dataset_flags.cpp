#include "cli/dataset_flags.h"

#include <algorithm>

#include "base/path.h"
#include "base/text.h"
#include "formats/format.h"
#include "trainers/trainer.h"

namespace dsvalidate::cli {
namespace {

template <typename Value>
void fall_back(Value& value, const Value& other) {
  if (value.empty()) value = other;
}

bool names_a_model(const Options& options) { return !options.model.empty() || !options.pipeline.empty(); }

/// The flags, with the config file's settings where there is none.
Options merged(Options options, const Options& configured) {
  // `model` and `pipeline` answer one question, so a flag for either replaces both.
  if (!names_a_model(options)) {
    options.model = configured.model;
    const auto is_pipeline = [](const std::string& file) { return path::extension(file) == ".config"; };
    if (std::ranges::none_of(options.paths, is_pipeline)) options.pipeline = configured.pipeline;
  }
  fall_back(options.paths, configured.paths);
  fall_back(options.exclude, configured.exclude);
  fall_back(options.label_map, configured.label_map);
  fall_back(options.images, configured.images);
  fall_back(options.baseline, configured.baseline);
  options.levels = configured.levels;
  options.config = configured.config;
  return options;
}

}  // namespace

Arguments DatasetFlags::input_arguments() {
  constexpr std::uint64_t kMostJobs = 1024;
  Argument model =
      text_option("--model", "PRESET", "Judge as this trainer would: " + join(preset_names(), ", "),
                  given_.options.model);
  model.choices = preset_names();
  return {
      {"PATH", Argument::Kind::list, "FILE",
       "Files, folders, globs, name@N or a pipeline.config (default: this folder)",
       [this](const std::string& path) { given_.options.paths.push_back(path); }},
      choice_option("--input-format", format_names(), "Read as this format, whatever the content suggests",
                    given_.options.input_format),
      {"--exclude", Argument::Kind::list, "GLOB", "Pass over these files and folders in a search",
       [this](const std::string& glob) { given_.options.exclude.push_back(glob); }},
      text_option("--pipeline", "FILE", "Hold the data against this Object Detection API config",
                  given_.options.pipeline),
      std::move(model),
      text_option("--label-map", "FILE",
                  "The .pbtxt label map (default: the config's, or the one beside the records)",
                  given_.options.label_map),
      text_option("--images", "DIR", "Where the image files are", given_.options.images),
      choice_option("--image-check", image_check_names(), "How far to look into images (default: header)",
                    given_.image_check),
      text_option("--config", "FILE", "Take settings from here (default: the nearest dsvalidate.yaml)",
                  config_),
      flag("--no-config", "Read no config file", no_config_),
      count_option("-j,--jobs", "Threads (default: one a core)",
                   [this](std::uint64_t count) {
                     given_.options.jobs = static_cast<unsigned>(std::min(count, +kMostJobs));
                   }),
  };
}

Arguments DatasetFlags::rule_arguments(bool with_min_size) {
  Arguments arguments{
      list_option("--select", "RULE", "Report only these: ids, families such as box, or globs",
                  given_.options.select),
      list_option("--ignore", "RULE", "Do not report these", given_.options.ignore),
      {"--min-iou", Argument::Kind::value, "IOU", "box-no-anchor fires under this best IoU (default: 0.3)",
       [this](const std::string& text) { given_.min_iou = parse_iou(text); }},
  };
  if (with_min_size) {
    arguments.push_back({"--min-size", Argument::Kind::value, "SIZE",
                         "box-too-small fires under this: 0.02, 2% or 16px (default: 2px)",
                         [this](const std::string& text) { given_.min_size = MinSize::parse(text); }});
  }
  return arguments;
}

Arguments DatasetFlags::gate_arguments() {
  gated_ = true;
  return {
      choice_option("--fail-on", fail_on_names(),
                    "The least severity that gives exit status 1 (default: error)", given_.fail_on),
      count_option("--max-findings", "Findings shown for each rule; 0 is all. Totals stay exact",
                   [this](std::uint64_t count) { max_findings_ = count; }),
      text_option("--baseline", "FILE", "Count the findings that this file holds, and report only new ones",
                  given_.options.baseline),
      flag("--no-baseline", "Report the findings of the configured baseline too", no_baseline_),
  };
}

Options DatasetFlags::options() {
  if (no_config_ && !config_.empty()) throw Error("--config and --no-config exclude each other");
  if (no_baseline_ && !given_.options.baseline.empty())
    throw Error("--baseline and --no-baseline exclude each other");
  if (!no_config_) configured_ = load_config(local_file_system(), config_);
  Options options = merged(given_.options, configured_.options);
  if (!gated_ || no_baseline_) options.baseline.clear();
  options.min_size = given_.min_size.value_or(configured_.min_size.value_or(options.min_size));
  options.min_iou = given_.min_iou.value_or(configured_.min_iou.value_or(options.min_iou));
  const std::string& image_check = given_.image_check.empty() ? configured_.image_check : given_.image_check;
  if (image_check == "none") options.image_check = ImageCheck::none;
  if (image_check == "decode") options.image_check = ImageCheck::decode;
  if (ProgressBar::wanted())
    options.progress = [this](std::uint64_t done, std::uint64_t total) { bar_.update(done, total); };
  return options;
}

ReportOptions DatasetFlags::report_options() const {
  const Options& given = given_.options;
  ReportOptions report{.max_findings = max_findings_,
                       .colour = output_has_colour(),
                       .paths = given.paths,
                       .fail_on = fail_on()};
  const auto share = [&](const char* name, const std::string& value) {
    if (!value.empty()) report.shared_flags.insert(report.shared_flags.end(), {name, value});
  };
  share("--config", config_);
  if (no_config_) report.shared_flags.emplace_back("--no-config");
  share("--input-format", given.input_format);
  for (const std::string& glob : given.exclude) share("--exclude", glob);
  share("--pipeline", given.pipeline);
  if (names_a_model(configured_.options)) share("--model", given.model);
  share("--label-map", given.label_map);
  share("--images", given.images);
  if (given_.image_check == "none" || !configured_.image_check.empty())
    share("--image-check", given_.image_check);
  share("--baseline", given.baseline);
  if (no_baseline_) report.shared_flags.emplace_back("--no-baseline");
  return report;
}

std::optional<Severity> DatasetFlags::fail_on() const {
  const std::string& name = given_.fail_on.empty() ? configured_.fail_on : given_.fail_on;
  return name.empty() ? Severity::error : severity_named(name);
}

bool DatasetFlags::fails(const Summary& summary) const {
  const std::optional<Severity> least = fail_on();
  return least && summary.reaches(*least);
}

Arguments joined(std::initializer_list<Arguments> lists) {
  Arguments all;
  for (const Arguments& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

}  // namespace dsvalidate::cli
