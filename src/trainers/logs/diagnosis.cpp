#include "trainers/logs/diagnosis.h"

#include <fmt/core.h>

#include <utility>

#include "model/text.h"
#include "trainers/logs/candidates.h"

namespace dsvalidate::logs {
namespace {

/// How the loss broke, and the line that shows it.
struct BrokenLoss {
  std::string_view what;
  const Quote* line = nullptr;
};

BrokenLoss broken_loss(const LogFacts& log) {
  if (log.not_finite) return {"The loss became NaN or infinite.", &*log.not_finite};
  if (log.curve.exploded()) return {"The loss exploded.", &log.last_loss};
  if (log.scale.collapsed())
    return {"The loss scale collapsed, so steps are being skipped.", &log.last_scale};
  return {};
}

/// The exception that ended the run. One that training outlived, or that follows Ctrl-C, did not.
const Quote* final_exception(const LogFacts& log) {
  const Fact* exception = log.find("exception");
  if (exception == nullptr || !log.has("traceback") || exception->line < log.last_finite_line) return nullptr;
  const Fact* stopped = log.find("stopped");
  return stopped != nullptr && stopped->line >= log.last_finite_line ? nullptr : exception;
}

std::uint64_t count_of(const DataEvidence& data, const std::string& rule) {
  const auto found = data.by_rule.find(rule);
  return found != data.by_rule.end() ? found->second.count : 0;
}

std::string describe_data(const DataEvidence& data) {
  if (!data.checked)
    return "No data was checked. Name the dataset or pipeline config after the log to check it.";
  std::vector<std::string> errors;
  for (const auto& [rule, hits] : data.by_rule) {
    if (hits.first.severity == Severity::error) errors.push_back(rule);
  }
  const std::string images = counted(data.images, "image");
  if (!errors.empty()) {
    return fmt::format("The data ({}) has errors: {}. `dsvalidate lint {}` lists them.", images,
                       join(errors, ", "), data.paths);
  }
  return fmt::format(
      "The data is clean: no error in {}{}. What augmentation does to it later is not checked.", images,
      data.by_rule.empty() ? "" : ", only warnings or notes");
}

std::vector<std::string> remarks_on(const LogFacts& log, const DataEvidence& data) {
  std::vector<std::string> remarks;
  if (log.not_finite && count_of(data, "box-too-small") + count_of(data, "box-no-anchor") > 0) {
    remarks.push_back(
        fmt::format("The data has boxes that are small or fit no anchor. They are hard to learn, but alone "
                    "they do not cause "
                    "a NaN loss, so keep them. `dsvalidate anchors {}` shows how to cover them.",
                    data.paths));
  }
  if (log.not_finite && log.last_finite_line > log.last_not_finite_line) {
    remarks.push_back(
        fmt::format("Finite losses follow, up to line {}: the run recovered or was restarted. This is about "
                    "the first failure.",
                    log.last_finite_line));
  }
  const Fact* traceback = log.find("traceback");
  if (!log.not_finite && traceback != nullptr && traceback->line < log.last_finite_line) {
    remarks.push_back(
        fmt::format("Losses follow the traceback on line {}, so the run seems to have outlived it. "
                    "If it did not, the output was buffered: train with python -u.",
                    traceback->line));
  }
  if (!log.not_finite && log.validation_not_finite) {
    remarks.push_back(fmt::format("A validation loss is not finite on line {}. Lint the validation data.",
                                  log.validation_not_finite->line));
  }
  return remarks;
}

std::string healthy_verdict(const LogFacts& log) {
  return fmt::format("No failure found in {}. {}", counted(log.lines, "line"),
                     log.curve.count() > 0 ? fmt::format("The last loss is {:.4g}.", log.curve.last())
                                           : "No loss was found either: check that the log includes stderr.");
}

}  // namespace

Diagnosis weigh(const LogFacts& log, const DataEvidence& data) {
  Diagnosis result;
  Candidates candidates;
  add_named_failures(log, data, candidates);
  const bool named = candidates.any_reaches(Weight::suspected);
  if (const BrokenLoss loss = broken_loss(log); loss.line != nullptr) {
    add_nan_defects(log, data, candidates);
    add_run_causes(log, *loss.line, data, candidates);
    result.failure = {*loss.line};
    result.verdict = loss.what;
    if (!candidates.any_reaches(Weight::indicated)) {
      result.verdict += " Nothing here settles why, so try the steps below in order.";
    }
  } else if (named) {
    result.verdict = "The log shows a known error.";
  } else if (const Quote* exception = final_exception(log)) {
    add_crash_defects(*exception, data, candidates);
    result.failure = {*exception};
    result.verdict = "The run ended in an error that dsvalidate does not know.";
  } else {
    result.verdict = candidates.any_reaches(Weight::aside) ? "The trainer left out part of the data."
                                                           : healthy_verdict(log);
  }
  result.causes = std::move(candidates).ranked();
  result.failed = !result.failure.empty() || !result.causes.empty();
  result.data = describe_data(data);
  result.remarks = remarks_on(log, data);
  return result;
}

}  // namespace dsvalidate::logs
