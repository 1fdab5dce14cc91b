// `lint` and `merge`, and where their reports go.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "base/url.h"
#include "cli/batch_stream.h"
#include "cli/dataset_flags.h"
#include "commands/show/show.h"
#include "fs/file_tools.h"
#include "lint/guard.h"
#include "report/html/html.h"
#include "report/wording.h"
#include "shards/cluster.h"
#include "shards/lint_source.h"

namespace dsvalidate::cli {
namespace {

/// A reporter, and the survey that feeds it if it needs more than findings.
struct Rendering {
  std::unique_ptr<Reporter> reporter;
  std::shared_ptr<StatisticsSurvey> survey;
};

/// For ReportOptions::locate. The root is the git work tree around the working folder, or else that folder.
/// A file outside it gets an absolute path.
class Locator {
 public:
  std::string operator()(const std::string& file) {
    if (path::is_url(file)) return file;
    if (here_.empty()) find_root();
    if (file != last_.first) last_ = {file, locate(file)};
    return last_.second;
  }

 private:
  static FileSystem& fs() { return local_file_system(); }

  void find_root() {
    root_ = here_ = fs().real_path(".");
    while (root_ != "/" && !fs().info(path::join(root_, ".git"))) root_ = path::parent(root_);
    if (root_ == "/") root_ = here_;
  }

  /// Only the folder is resolved: a file that is a link, as with DVC or git-annex, is known by its own name.
  std::string locate(const std::string& file) {
    const std::string written = path::normal(path::join(here_, file));
    const std::string real = real_name_(written);
    const std::string& best = path::within(real, root_) ? real : written;
    return path::within(best, root_) ? path::relative(best, root_) : best;
  }

  RealNames real_name_{fs()};
  std::string here_;
  std::string root_;
  std::pair<std::string, std::string> last_;  // Findings come file by file.
};

void append_job_summary(std::string_view markdown) {
  const char* name = std::getenv("GITHUB_STEP_SUMMARY");
  if (name == nullptr || *name == '\0') return;
  // The runner's file is a stream that other tools add to, like stdout, so it bypasses FileSystem.
  std::FILE* file = std::fopen(name, "a");
  if (file == nullptr) throw IoError("write the job summary", name, errno);
  const bool written = std::fwrite(markdown.data(), 1, markdown.size(), file) == markdown.size();
  if (std::fclose(file) != 0 || !written) throw IoError("write the job summary", name, errno);
}

struct ReportFormat {
  std::string_view name;
  std::string_view extension;  ///< Of an --output that asks for it.
  Rendering (*start)(const ReportOptions&, const shards::LintSource&);
};

template <auto make_reporter>
Rendering start_plain(const ReportOptions& report, const shards::LintSource& /*source*/) {
  return {make_reporter(report)};
}

Rendering start_github(const ReportOptions& report, const shards::LintSource& /*source*/) {
  return {github_reporter(report, append_job_summary)};
}

Rendering start_html(const ReportOptions& report, const shards::LintSource& source) {
  const auto survey = std::make_shared<StatisticsSurvey>();
  const HtmlSources sources{
      .statistics = [survey, min_iou = source.options().min_iou] { return survey->finish(min_iou); },
      .illustrate =
          [&source, on_cluster = report.on_cluster](std::span<const Finding> findings) {
            // Drawing can take another pass over a dataset, which one machine would have to download.
            std::vector<Finding> near(findings.begin(), findings.end());
            for (Finding& finding : near) {
              if (on_cluster && path::is_url(finding.file)) finding = {};
            }
            return illustrate(source.workload(), source.options(), near);
          }};
  return {html_reporter(report, sources), survey};
}

/// The first is the default.
constexpr std::array kFormats{
    ReportFormat{"text", ".txt", start_plain<text_reporter>},
    ReportFormat{"json", ".json", start_plain<json_reporter>},
    ReportFormat{"sarif", ".sarif", start_plain<sarif_reporter>},
    ReportFormat{"junit", ".xml", start_plain<junit_reporter>},
    ReportFormat{"github", "", start_github},
    ReportFormat{"html", ".html", start_html},
};

std::vector<std::string> report_format_names() {
  std::vector<std::string> names;
  names.reserve(kFormats.size());
  for (const ReportFormat& format : kFormats) names.emplace_back(format.name);
  return names;
}

/// What `lint` and `merge` share: the report's format and place, and the writing of a baseline.
class LintReport {
 public:
  explicit LintReport(DatasetFlags& flags) : flags_(flags) {}

  Arguments arguments() {
    return {
        text_option("--write-baseline", "FILE",
                    "Accept today's findings, apart from those that break training", write_baseline_),
        flag("--baseline-all", "With --write-baseline, accept those too", baseline_all_),
        choice_option("--format", report_format_names(),
                      "The report's format (default: by the extension of --output, else text)", format_),
        text_option("-o,--output", "FILE", "Write the report here, and print the text summary", output_),
    };
  }

  /// Whether any of those was given.
  bool is_asked_for() const { return !write_baseline_.empty() || !format_.empty() || !output_.empty(); }
  const std::string& output() const { return output_; }
  /// DatasetFlags::options(), with what is set here.
  Options options() {
    if (baseline_all_ && write_baseline_.empty()) throw Error("--baseline-all needs --write-baseline");
    Options options = flags_.options();
    options.write_baseline = write_baseline_;
    options.baseline_all = baseline_all_;
    return options;
  }

  /// Lints and reports. Returns the exit status.
  int run(shards::LintSource& source, const ReportOptions& report) {
    Options inputs = source.options();
    inputs.baseline.clear();  // It may be written afresh.
    refuse_to_replace_input(local_file_system(), write_baseline_, source.workload(), inputs);
    const Summary summary =
        output_.empty() || output_ == "-" ? report_to_stdout(source, report) : report_to_file(source, report);
    return flags_.fails(summary) ? kExitFindings : kExitClean;
  }

 private:
  Rendering start(ReportOptions report, const shards::LintSource& source) const {
    report.locate = Locator();
    const std::string extension = path::extension(output_);
    const auto format = std::ranges::find_if(kFormats, [&](const ReportFormat& each) {
      return format_.empty() ? !extension.empty() && each.extension == extension : each.name == format_;
    });
    return (format == kFormats.end() ? kFormats.front() : *format).start(report, source);
  }

  Summary check(shards::LintSource& source, const Rendering& rendering, Reporter* also) {
    const FindingSink sink = [&](const Finding& finding) {
      rendering.reporter->add(finding);
      if (also != nullptr) also->add(finding);
    };
    Summary summary = source.lint(sink, rendering.survey.get());
    flags_.clear_progress();
    return summary;
  }

  Summary report_to_stdout(shards::LintSource& source, const ReportOptions& report) {
    const Rendering rendering = start(report, source);
    Summary summary = check(source, rendering, nullptr);
    rendering.reporter->finish(summary, write_output);
    return summary;
  }

  Summary report_to_file(shards::LintSource& source, const ReportOptions& report) {
    FileSystem& fs = local_file_system();
    check_writable(fs, output_);
    if (is_file(fs, output_) && holds_labels(fs, output_))
      throw Error(fmt::format("--output {} holds labels, which are input, so it was not replaced", output_));
    if (is_file(fs, output_) && shards::holds_parts(fs, output_))
      throw Error(fmt::format("--output {} holds a partial result, so it was not replaced", output_));
    refuse_to_replace_input(fs, output_, source.workload(), source.options());
    if (!write_baseline_.empty() && path::normal(output_) == path::normal(write_baseline_))
      throw Error("--output and --write-baseline name the same file");
    ReportOptions for_file = report;
    ReportOptions for_terminal = for_file;
    for_file.colour = false;
    for_terminal.max_findings.reset();
    const Rendering rendering = start(for_file, source);
    const auto terminal = text_reporter(for_terminal);

    Summary summary = check(source, rendering, terminal.get());
    write_streamed(fs, output_, [&](WritableFile& file) {
      rendering.reporter->finish(summary, [&](std::string_view bytes) { file.append(bytes); });
    });
    summary.remarks.push_back(fmt::format("Wrote the report to {}.", output_));
    terminal->finish(summary, write_output);
    return summary;
  }

  DatasetFlags& flags_;
  std::string write_baseline_;
  bool baseline_all_ = false;
  std::string format_;
  std::string output_;
};

class LintCommand final : public Command {
 public:
  LintCommand() : Command("lint", "Check datasets") {}

  Arguments arguments() override {
    Argument each_batch = flag("--each-batch", "Answer each batch of samples as it comes", each_batch_);
    each_batch.hidden = true;
    const Arguments own{
        each_batch,
        text_option("--cache", "DIR",
                    "Keep results here, and reread only the images and record files that changed",
                    access_.cache),
        text_option("--partial", "FILE", "Write a partial result for `merge`, instead of a report", partial_),
        text_option("--stdin-name", "NAME", "The name of the record file that \"-\" carries",
                    access_.stdin_name),
        task_option(task_),
        task_option(image_task_, "--image-task"),
    };
    return joined({flags_.input_arguments(), flags_.rule_arguments(), flags_.gate_arguments(),
                   report_.arguments(), own});
  }

  int run() override {
    Options options = report_.options();
    access_.stdin_name = public_name(access_.stdin_name);
    if (each_batch_) {
      answer_batches(std::move(options), flags_);
      return kExitClean;
    }
    if (!partial_.empty()) return write_partial(std::move(options));
    if (!task_.empty()) throw Error("--task needs --partial");
    const auto cluster = shards::Cluster::from_environment();
    if (cluster) cluster->settle(options, {access_.cache, report_.output()});
    access_.cluster = cluster.get();
    shards::LintSource source(std::move(options), access_);
    ReportOptions report = flags_.report_options();
    report.on_cluster = cluster != nullptr;
    return report_.run(source, report);
  }

 private:
  /// Findings do not fail it, so that a scheduler goes on to the merge.
  int write_partial(Options options) {
    if (report_.is_asked_for())
      throw Error(
          "--partial writes no report or baseline; give --format, --output and --write-baseline to merge");
    if (!access_.cache.empty()) throw Error("--partial and --cache exclude each other");
    if (partial_ == "-") throw Error("--partial needs a file; it cannot write to standard output");
    FileSystem& fs = local_file_system();
    check_writable(fs, partial_);
    if (is_file(fs, partial_) && fs.info(partial_)->size > 0 && !shards::holds_parts(fs, partial_))
      throw Error(fmt::format("--partial {} holds something else, so it was not replaced", partial_));
    if (!image_task_.empty()) {
      shards::run_image_task(image_task_, partial_);
      return kExitClean;
    }
    if (!task_.empty()) {
      shards::run_lint_task(task_, options.jobs, partial_);
      return kExitClean;
    }
    shards::LintSource source(std::move(options), access_);
    refuse_to_replace_input(fs, partial_, source.workload(), source.options());
    const std::size_t files = source.write_parts(partial_);
    flags_.clear_progress();
    write_output(fmt::format("Wrote the partial result of {} to {}; `dsvalidate merge` reports it.\n",
                             counted(files, "record file"), printable(partial_)));
    return kExitClean;
  }

  DatasetFlags flags_;
  LintReport report_{flags_};
  shards::Access access_;
  std::string partial_;
  std::string task_;
  std::string image_task_;
  bool each_batch_ = false;
};

class MergeCommand final : public Command {
 public:
  MergeCommand() : Command("merge", "Combine the results of `lint --partial` into one report") {}

  Arguments arguments() override {
    Arguments inputs = flags_.input_arguments();
    const auto add_path = std::move(inputs.front().set);
    inputs.front() = {.names = "--expect",
                      .kind = Argument::Kind::list,
                      .value_name = "FILE",
                      .help = "A path as lint would take it. Each record file that it names must have a part",
                      .set = [this, add_path](const std::string& path) {
                        expects_ = true;
                        add_path(path);
                      }};
    const Argument parts{.names = "PART",
                         .kind = Argument::Kind::list,
                         .value_name = "FILE",
                         .help = "Partial results, or folders of them",
                         .set = [this](const std::string& path) { parts_.push_back(path); },
                         .required = true};
    return joined({{parts, task_option(task_)},
                   inputs,
                   flags_.rule_arguments(),
                   flags_.gate_arguments(),
                   report_.arguments()});
  }

  int run() override {
    Options options = report_.options();
    if (!task_.empty()) {
      shards::run_merge_task(task_, parts_, report_.output());
      return kExitClean;
    }
    // The config's datasets may be on other machines, or be more than were split up.
    if (!expects_) options.paths.clear();
    shards::LintSource source(std::move(options), parts_);
    ReportOptions report = flags_.report_options();
    if (!expects_) {
      for (const Job& job : source.workload().jobs) report.paths.push_back(job.dataset.path);
    }
    return report_.run(source, report);
  }

 private:
  DatasetFlags flags_;
  LintReport report_{flags_};
  std::vector<std::string> parts_;
  std::string task_;
  bool expects_ = false;
};

}  // namespace

void add_lint_commands(Commands& all) {
  all.push_back(std::make_unique<LintCommand>());
  all.push_back(std::make_unique<MergeCommand>());
}

}  // namespace dsvalidate::cli
