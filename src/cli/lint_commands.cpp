#include <fmt/core.h>

#include "base/text.h"
#include "base/url.h"
#include "cli/batch_stream.h"
#include "cli/lint_report.h"
#include "fs/file_tools.h"
#include "lint/guard.h"
#include "report/wording.h"
#include "shards/cluster.h"

namespace dsvalidate::cli {
namespace {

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
