#include "engine/diagnose.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "dsvalidate/lint.h"
#include "io/file_system.h"
#include "trainers/logs/scan.h"

namespace dsvalidate {
namespace {

constexpr std::string_view kStandardInput = "-";

std::string name_of_input(const std::string& path) { return path == kStandardInput ? "stdin" : path; }

std::size_t read_standard_input(std::span<char> buffer) {
  const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), stdin);
  if (std::ferror(stdin) != 0) throw IoError("read", "stdin", errno);
  return size;
}

logs::ReadBytes open_input(const std::string& path) {
  if (path == kStandardInput) return read_standard_input;
  const std::shared_ptr<ReadableFile> file = local_file_system().open(path);
  return [file, offset = std::uint64_t{0}](std::span<char> buffer) mutable {
    const std::size_t size = file->read_at(offset, buffer);
    offset += size;
    return size;
  };
}

logs::DataEvidence check_data(const Options& options, const std::string& arguments) {
  logs::DataEvidence data;
  if (options.paths.empty()) return data;
  const Summary summary = lint(options, [&](const Finding& finding) {
    auto& hits = data.by_rule[finding.rule];
    if (hits.count++ == 0 || finding.severity > hits.first.severity) hits.first = finding;
    if (!finding.fix.empty()) hits.fixes.insert(finding.fix);
  });
  data.checked = true;
  for (const DatasetSummary& dataset : summary.datasets) {
    data.images += dataset.images;
    if (!dataset.model.empty() && !dataset.model_assumed) data.model_named = true;
  }
  data.paths = arguments;
  return data;
}

}  // namespace

logs::Diagnosis diagnose(const std::string& log, const std::vector<std::string>& environment,
                         const Options& data, const std::string& data_arguments) {
  if (std::ranges::count(environment, kStandardInput) + (log == kStandardInput ? 1 : 0) > 1) {
    throw Error("only one of the log and the --env files can come from standard input");
  }
  logs::LogFacts facts = logs::scan_log(open_input(log), name_of_input(log));
  std::vector<std::string> unhelpful;
  for (const std::string& path : environment) {
    if (!logs::scan_environment(open_input(path), name_of_input(path), facts)) unhelpful.push_back(path);
  }
  logs::Diagnosis diagnosis = logs::weigh(facts, check_data(data, data_arguments));
  for (const std::string& path : unhelpful) {
    diagnosis.remarks.push_back(
        name_of_input(path) +
        " names no GPU or framework version that dsvalidate knows. nvidia-smi cuts long "
        "names short; `nvidia-smi -L` does not.");
  }
  const bool narrowed = !data.select.empty() || !data.ignore.empty() || !data.levels.empty();
  if (narrowed && !data.paths.empty()) {
    diagnosis.remarks.emplace_back(
        "Some rules were turned off or changed, so the data may have defects that were not seen.");
  }
  return diagnosis;
}

}  // namespace dsvalidate
