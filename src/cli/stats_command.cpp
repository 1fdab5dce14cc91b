#include "cli/dataset_flags.h"
#include "engine/statistics.h"
#include "report/stats_report.h"

namespace dsvalidate::cli {
namespace {

class StatsCommand final : public Command {
 public:
  std::string name() const override { return "stats"; }
  std::string summary() const override { return "Count images, classes, box sizes and keypoints"; }

  Arguments arguments() override {
    return joined(
        {flags_.input_arguments(),
         {choice_option("--format", {"text", "json"}, "The report's format (default: text)", format_)}});
  }

  int run() override {
    Options options = flags_.options();
    // These cost time, and have no bearing on a count.
    options.ignore.insert(options.ignore.end(), {"box-no-anchor", "image-duplicate", "split-leak"});
    StatisticsSurvey survey;
    const Summary result = lint(options, {}, survey);
    const Statistics statistics = survey.finish();
    flags_.clear_progress();
    write_output(format_ == "json" ? stats_json(statistics, result)
                                   : stats_text(statistics, result, output_has_colour()));
    return kExitClean;
  }

 private:
  DatasetFlags flags_;
  std::string format_;
};

}  // namespace

std::unique_ptr<Command> stats_command() { return std::make_unique<StatsCommand>(); }

}  // namespace dsvalidate::cli
