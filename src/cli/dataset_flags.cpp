#include "cli/dataset_flags.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/registry.h"
#include "model/text.h"
#include "trainers/trainer.h"

namespace dsvalidate::cli {

Arguments DatasetFlags::input_arguments() {
  constexpr std::uint64_t kMostJobs = 1024;
  Argument model = text_option("--model", "PRESET",
                               "Judge as this trainer would: " + join(preset_names(), ", "), options_.model);
  model.choices = preset_names();
  return {
      {"PATH", Argument::Kind::list, "FILE",
       "Files, folders, globs, name@N or a pipeline.config (default: this folder)",
       [this](const std::string& path) { options_.paths.push_back(path); }},
      choice_option("--input-format", format_names(), "Read as this format, whatever the content suggests",
                    options_.input_format),
      {"--exclude", Argument::Kind::list, "GLOB", "Pass over these files and folders in a search",
       [this](const std::string& glob) { options_.exclude.push_back(glob); }},
      text_option("--pipeline", "FILE", "Hold the data against this Object Detection API config",
                  options_.pipeline),
      std::move(model),
      text_option("--label-map", "FILE",
                  "The .pbtxt label map (default: the config's, or the one beside the records)",
                  options_.label_map),
      text_option("--images", "DIR", "Where the image files are", options_.images),
      choice_option("--image-check", {"none", "header", "decode"},
                    "How far to look into images (default: header)", image_check_),
      count_option("-j,--jobs", "Threads (default: one a core)",
                   [this](std::uint64_t count) {
                     options_.jobs = static_cast<unsigned>(std::min(count, +kMostJobs));
                   }),
  };
}

Arguments DatasetFlags::rule_arguments(bool with_min_size) {
  Arguments arguments{
      list_option("--select", "RULE", "Report only these: ids, families such as box, or globs",
                  options_.select),
      list_option("--ignore", "RULE", "Do not report these", options_.ignore),
      {"--min-iou", Argument::Kind::value, "IOU", "box-no-anchor fires under this best IoU (default: 0.3)",
       [this](const std::string& text) {
         min_iou_ = parse_value(text, 0).number;
         if (!(*min_iou_ >= 0 && *min_iou_ <= 1))
           throw Error(fmt::format("{} is not a number from 0 to 1", in_quotes(text)));
       }},
  };
  if (with_min_size) {
    arguments.push_back({"--min-size", Argument::Kind::value, "SIZE",
                         "box-too-small fires under this: 0.02, 2% or 16px (default: 2px)",
                         [this](const std::string& text) { min_size_ = MinSize::parse(text); }});
  }
  return arguments;
}

Arguments DatasetFlags::gate_arguments() {
  return {
      choice_option("--fail-on", {"error", "warning", "note", "never"},
                    "The least severity that gives exit status 1 (default: error)", fail_on_),
      count_option("--max-findings", "Findings shown for each rule; 0 is all. Totals stay exact",
                   [this](std::uint64_t count) { max_findings_ = count; }),
  };
}

Options DatasetFlags::options() {
  Options options = options_;
  options.min_size = min_size_.value_or(options.min_size);
  options.min_iou = min_iou_.value_or(options.min_iou);
  if (image_check_ == "none") options.image_check = ImageCheck::none;
  if (image_check_ == "decode") options.image_check = ImageCheck::decode;
  if (ProgressBar::wanted())
    options.progress = [this](std::uint64_t done, std::uint64_t total) { bar_.update(done, total); };
  return options;
}

ReportOptions DatasetFlags::report_options() const {
  ReportOptions report{.max_findings = max_findings_, .colour = output_has_colour(), .paths = options_.paths};
  const auto share = [&](const char* name, const std::string& value) {
    if (!value.empty()) report.shared_flags.insert(report.shared_flags.end(), {name, value});
  };
  share("--input-format", options_.input_format);
  for (const std::string& glob : options_.exclude) share("--exclude", glob);
  share("--pipeline", options_.pipeline);
  share("--label-map", options_.label_map);
  share("--images", options_.images);
  if (image_check_ == "none") share("--image-check", image_check_);
  return report;
}

bool DatasetFlags::fails(const Summary& summary) const {
  return fail_on_ != "never" && summary.reaches(severity_named(fail_on_).value_or(Severity::error));
}

Arguments joined(std::initializer_list<Arguments> lists) {
  Arguments all;
  for (const Arguments& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

}  // namespace dsvalidate::cli
