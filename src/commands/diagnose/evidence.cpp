// Lints the data of a failed run, and says what that can and cannot show.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "commands/diagnose/diagnosis.h"
#include "commands/diagnose/scan.h"
#include "commands/diagnose/signatures.h"
#include "dsvalidate/lint.h"
#include "lint/findings.h"
#include "lint/workload.h"

namespace dsvalidate::logs {
namespace {

/// A trainer says nothing of a format that it does not read, so the data's formats have a say too.
void choose_presets(const LogFacts& log, const Options& options, DataEvidence& data) {
  std::vector<const TrainerSign*> shown;
  for (const TrainerSign& sign : trainer_signs()) {
    if (log.has_all(sign.needs)) shown.push_back(&sign);
  }
  if (shown.empty()) return;
  const Workload workload = discover(local_file_system(), options);
  const auto is_configured = [](const Job& job) { return job.trainer && !job.trainer->config.empty(); };
  if (std::ranges::any_of(workload.jobs, is_configured)) return;
  std::vector<std::string> models;
  for (const TrainerSign* sign : shown) {
    const auto is_read = [&](const Job& job) { return job.dataset.storage.format == sign->format; };
    const bool is_trainer = models.empty() && std::ranges::any_of(workload.jobs, is_read);
    if (is_trainer) data.screens_boxes = sign->screens_boxes;
    if (is_trainer || sign->format.empty()) models.push_back(sign->model);
  }
  data.model_from_log = join(models, ",");
}

std::string_view why_unchecked(const Rule& rule, const RuleSettings& settings, const DataEvidence& data) {
  if (!settings.is_on(RuleId(rule))) return "it is turned off";
  if (rule.needs_model && data.model.empty()) return "no model was named";
  const bool of_pixels =
      rule.id.starts_with("image-") && rule.id != "image-size-invalid" && rule.id != "image-no-anchor";
  if (of_pixels && !data.images_seen) return "no image was opened";
  return rule.id == "image-corrupt" && !data.decoded ? "the pixels were not decoded" : "";
}

bool tells_of_a_gap(const std::string& remark) {
  return remark.starts_with("Not read: ") || remark.find(" not checked") != std::string::npos ||
         remark.find(" passed over") != std::string::npos;
}

}  // namespace

DataEvidence check_data(const LogFacts& log, Options options, const std::string& arguments) {
  DataEvidence data{.paths = arguments};
  if (options.paths.empty()) return data;
  if (options.model.empty() && options.pipeline.empty()) choose_presets(log, options, data);
  if (!data.model_from_log.empty()) {
    options.model = data.model_from_log;
    data.paths += " --model " + options.model;
  }
  const auto wants_pixels = [&](const Explanation& failure) { return failure.decode && log.has(failure.id); };
  if (options.image_check == ImageCheck::header && std::ranges::any_of(known_failures(), wants_pixels)) {
    options.image_check = ImageCheck::decode;
    data.paths += " --image-check decode";
  }
  Summary summary = lint(options, [&](const Finding& finding) {
    auto& hits = data.by_rule[finding.rule];
    if (hits.count++ == 0 || finding.severity > hits.first.severity) hits.first = finding;
    if (!finding.fix.empty()) hits.fixes.insert(finding.fix);
  });
  data.checked = true;
  data.decoded = options.image_check == ImageCheck::decode;
  data.narrowed = !options.select.empty() || !options.ignore.empty() || !options.levels.empty();
  for (const DatasetSummary& dataset : summary.datasets) {
    data.images += dataset.images;
    data.unopened += dataset.images - std::min(dataset.images, dataset.images_checked);
    if (dataset.images > 0 && dataset.images_checked == 0) data.images_seen = false;
    if (!dataset.model_assumed && data.model.empty()) data.model = dataset.model;
  }
  const RuleSettings settings(options);
  for (const Rule& rule : rules()) {
    const std::string_view why = why_unchecked(rule, settings, data);
    if (!why.empty()) data.unchecked.emplace(rule.id, why);
  }
  data.remarks = std::move(summary.remarks);
  return data;
}

std::string describe_data(const DataEvidence& data, bool in_doubt) {
  if (!data.checked)
    return "No data was checked. Name the dataset or pipeline config after the log to check it.";
  std::vector<std::string> errors;
  for (const auto& [rule, hits] : data.by_rule) {
    if (hits.first.severity == Severity::error) errors.push_back(rule);
  }
  std::string scope = counted(data.images, "image");
  if (!data.model.empty()) scope += fmt::format(", held against {}", data.model);
  if (!errors.empty()) {
    return fmt::format("The data ({}) has errors: {}. `dsvalidate lint {}` lists them.", scope,
                       join(errors, ", "), data.paths);
  }
  std::vector<std::string> unseen;
  if (!data.images_seen) unseen.emplace_back("the image files");
  if (data.images_seen && data.unopened > 0)
    unseen.push_back(fmt::format("{} that could not be opened", counted(data.unopened, "image")));
  if (std::ranges::any_of(data.remarks, tells_of_a_gap))
    unseen.emplace_back("what the remarks name as not read or passed over");
  if (data.narrowed) unseen.emplace_back("rules that were turned off or lowered");
  const bool clean = unseen.empty() && !in_doubt;
  if (data.images_seen && !data.decoded) unseen.emplace_back("the images' pixels (--image-check decode)");
  if (data.model.empty()) unseen.emplace_back("what only one trainer minds (--model)");
  unseen.emplace_back("what loading and augmentation do to it later (dsvalidate.watch)");
  return fmt::format("{} no error in {}{}. Not checked: {}.", clean ? "The data is clean:" : "Linting found",
                     scope, data.by_rule.empty() ? "" : ", only warnings or notes", join(unseen, "; "));
}

}  // namespace dsvalidate::logs
