#include "cli/batch_stream.h"

#include <cstdio>
#include <set>
#include <string>
#include <vector>

#include "formats/samples.h"
#include "lint/run.h"

namespace dsvalidate::cli {
namespace {

/// False at the end of the input. It never waits for a byte past the empty line.
bool read_batch(std::string& text) {
  text.clear();
  for (int c = 0; (c = getc_unlocked(stdin)) != EOF;) {
    if (c == '\n' && (text.empty() || text.back() == '\n')) return true;
    text += static_cast<char>(c);
    if (text.size() > limits::kTextFileBytes) throw Error("a batch has more than 256 MiB of labels");
  }
  return false;
}

/// A batch is too small a part of a dataset to show that a class is unused, say, or that a point is a stray.
bool shows_in_a_batch(const Finding& finding) {
  if (finding.rule == RuleId("coords-suspect") || finding.rule == RuleId("keypoint-outlier")) return false;
  return finding.record || is_cause_rule(finding.rule);
}

Report lint_batch(Workload& workload, Environment& environment) {
  Report report;
  Summary& summary = report.summary;
  const FindingSink keep = [&](const Finding& finding) {
    if (!shows_in_a_batch(finding)) return;
    report.findings.push_back(finding);
    ++summary.by_rule[finding.rule];
    summary.errors += finding.severity == Severity::error ? 1 : 0;
    summary.warnings += finding.severity == Severity::warning ? 1 : 0;
    summary.notes += finding.severity == Severity::note ? 1 : 0;
  };
  Summary whole = LintRun(workload, environment, keep).run();
  summary.datasets = std::move(whole.datasets);
  summary.remarks = std::move(whole.remarks);
  summary.config = std::move(whole.config);
  return report;
}

std::string report_line(const Report& report, const ReportOptions& options) {
  const auto reporter = json_reporter(options);
  for (const Finding& finding : report.findings) reporter->add(finding);
  std::string line;
  reporter->finish(report.summary, [&](std::string_view bytes) { line += bytes; });
  std::erase(line, '\n');
  return line;
}

}  // namespace

void answer_batches(Options options, const DatasetFlags& flags) {
  if (options.paths != std::vector<std::string>{"-"} || options.input_format != samples_format().name())
    throw Error("--each-batch needs \"-\" and --input-format samples");
  options.jobs = 1;
  options.baseline.clear();  // Augmented boxes differ in every epoch.
  options.progress = nullptr;
  std::string text;
  const auto format = samples_held_in(text);
  Workload workload = discover(local_file_system(), options);
  Job& job = workload.jobs.front();
  job.format = format.get();
  const Storage plain = job.dataset.storage;
  Environment environment(local_file_system(), options, workload);

  std::set<std::string> told;
  while (read_batch(text)) {
    job.dataset.storage = plain;
    const Report report = lint_batch(workload, environment);
    const std::size_t told_before = told.size();
    for (const Finding& finding : report.findings)
      told.insert(finding.rule + std::string(name_of(finding.severity)));
    told.insert(report.summary.remarks.begin(), report.summary.remarks.end());
    const bool fails = flags.fails(report.summary);
    write_output(fails ? "fail" : "pass");
    if (fails || told.size() > told_before) write_output(" " + report_line(report, flags.report_options()));
    write_output("\n");
    flush_output();
  }
}

}  // namespace dsvalidate::cli
