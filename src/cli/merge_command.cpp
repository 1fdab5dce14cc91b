#include "cli/lint_report.h"

namespace dsvalidate::cli {
namespace {

class MergeCommand final : public Command {
 public:
  std::string name() const override { return "merge"; }
  std::string summary() const override { return "Combine the results of `lint --partial` into one report"; }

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
    return joined({{parts}, inputs, flags_.rule_arguments(), flags_.gate_arguments(), report_.arguments()});
  }

  int run() override {
    Options options = report_.options();
    // The config's datasets may be on other machines, or be more than were split up.
    if (!expects_) options.paths.clear();
    parts::LintSource source(std::move(options), parts_);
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
  bool expects_ = false;
};

}  // namespace

std::unique_ptr<Command> merge_command() { return std::make_unique<MergeCommand>(); }

}  // namespace dsvalidate::cli
