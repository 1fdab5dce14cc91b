#include "commands/diagnose/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <utility>

#include "base/text.h"
#include "commands/diagnose/causes.h"
#include "commands/diagnose/scan.h"
#include "fs/file_system.h"
#include "model/rules.h"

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
  if (log.curve.stays_huge()) return {"The loss is far too large to learn from.", &log.last_loss};
  if (log.scale.collapsed())
    return {"The loss scale collapsed, so steps are being skipped.", &log.last_scale};
  return {};
}

std::uint64_t count_of(const DataEvidence& data, std::string_view rule) {
  const auto found = data.by_rule.find(std::string(rule));
  return found != data.by_rule.end() ? found->second.count : 0;
}

std::vector<std::string> remarks_on(const LogFacts& log, const DataEvidence& data) {
  std::vector<std::string> remarks;
  if (log.not_finite &&
      count_of(data, RuleId("box-too-small")) + count_of(data, RuleId("box-no-anchor")) > 0) {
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
  if (!log.not_finite && traceback != nullptr && log.outlived(traceback->line)) {
    remarks.push_back(
        fmt::format("Losses follow the traceback on line {}, so the run seems to have outlived it. "
                    "If it did not, the output was buffered: train with python -u.",
                    traceback->line));
  }
  if (!log.not_finite && log.validation_not_finite) {
    remarks.push_back(fmt::format("A validation loss is not finite on line {}. Lint the validation data.",
                                  log.validation_not_finite->line));
  }
  if (!data.model_from_log.empty())
    remarks.push_back(fmt::format("The log chose --model {}. Give --model yourself if that is wrong.",
                                  data.model_from_log));
  if (data.narrowed)
    remarks.emplace_back(
        "Some rules were turned off or changed, so the data may have defects that were not seen.");
  remarks.insert(remarks.end(), data.remarks.begin(), data.remarks.end());
  return remarks;
}

std::string healthy_verdict(const LogFacts& log) {
  return fmt::format("No failure found in {}. {}", counted(log.lines, "line"),
                     log.curve.count() > 0 ? fmt::format("The last loss is {:.4g}.", log.curve.last())
                                           : "No loss was found either: check that the log includes stderr.");
}

constexpr std::string_view kStandardInput = "-";

std::string name_of_input(const std::string& path) { return path == kStandardInput ? "stdin" : path; }

std::size_t read_standard_input(std::span<char> buffer) {
  const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), stdin);
  if (std::ferror(stdin) != 0) throw IoError("read", "stdin", errno);
  return size;
}

ReadBytes open_input(const std::string& path) {
  if (path == kStandardInput) return read_standard_input;
  const std::shared_ptr<ReadableFile> file = local_file_system().open(path);
  return [file, offset = std::uint64_t{0}](std::span<char> buffer) mutable {
    const std::size_t size = file->read_at(offset, buffer);
    offset += size;
    return size;
  };
}

}  // namespace

Diagnosis weigh(const LogFacts& log, const DataEvidence& data) {
  Diagnosis result;
  Candidates candidates;
  const BrokenLoss loss = broken_loss(log);
  const Quote* exception = final_exception(log);
  const bool unexplained = add_named_failures(log, data, loss.line != nullptr, candidates);
  bool unknown = false;
  if (loss.line != nullptr) {
    add_nan_defects(log, data, candidates);
    add_run_causes(log, *loss.line, data, candidates);
    result.failure = {*loss.line};
    result.verdict = loss.what;
    if (!candidates.any_reaches(Weight::indicated)) {
      result.verdict += " Nothing here settles why, so try the steps below in order.";
    }
  } else if (candidates.any_reaches(Weight::indicated)) {
    result.verdict = "The log shows a known error.";
  } else if (candidates.any_reaches(Weight::hinted)) {
    if (exception != nullptr) add_crash_defects(log, *exception, data, candidates);
    result.verdict = "The log shows a known error.";
  } else if (exception != nullptr) {
    add_crash_defects(log, *exception, data, candidates);
    result.failure = {*exception};
    result.verdict = "The run ended in an error that dsvalidate does not know.";
    unknown = true;
  } else if (candidates.any_reaches(Weight::aside)) {
    candidates.settle_asides();
    result.verdict = "The trainer left out part of the data.";
  } else {
    result.verdict = healthy_verdict(log);
  }
  result.causes = std::move(candidates).ranked();
  result.failed = !result.failure.empty() || !result.causes.empty();
  const bool blamed = std::ranges::count(result.causes, "data", &Cause::kind) > 0;
  result.data = describe_data(data, unexplained || unknown || blamed);
  result.remarks = remarks_on(log, data);
  return result;
}

}  // namespace dsvalidate::logs

namespace dsvalidate {

logs::Diagnosis diagnose(const std::string& log, const std::vector<std::string>& environment,
                         const Options& data, const std::string& data_arguments) {
  if (std::ranges::count(environment, logs::kStandardInput) + (log == logs::kStandardInput ? 1 : 0) > 1) {
    throw Error("only one of the log and the --env files can come from standard input");
  }
  logs::LogFacts facts = logs::scan_log(logs::open_input(log), logs::name_of_input(log));
  std::vector<std::string> unhelpful;
  for (const std::string& path : environment) {
    if (!logs::scan_environment(logs::open_input(path), logs::name_of_input(path), facts))
      unhelpful.push_back(path);
  }
  logs::Diagnosis diagnosis = logs::weigh(facts, logs::check_data(facts, data, data_arguments));
  for (const std::string& path : unhelpful) {
    diagnosis.remarks.push_back(
        logs::name_of_input(path) +
        " names no GPU or framework version that dsvalidate knows. nvidia-smi cuts long "
        "names short; `nvidia-smi -L` does not.");
  }
  return diagnosis;
}

}  // namespace dsvalidate
