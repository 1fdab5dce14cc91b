#include <fmt/core.h>

#include <utility>

#include "base/text.h"
#include "cli/dataset_flags.h"
#include "commands/anchors/coverage.h"
#include "commands/diagnose/diagnosis.h"
#include "commands/show/show.h"
#include "commands/stats/statistics.h"
#include "report/statistics.h"
#include "report/wording.h"

namespace dsvalidate::cli {
namespace {

class AnchorsCommand final : public Command {
 public:
  AnchorsCommand()
      : Command("anchors", "Show how well a model's anchors cover the boxes, and find better ones") {}

  Arguments arguments() override {
    return joined({flags_.input_arguments(),
                   {format_option(format_),
                    flag("--per-box", "With --format json, list each box's best IoU", request_.per_box),
                    text_option("--write-config", "FILE",
                                "Write your pipeline config with the better anchors", request_.write_config),
                    flag("--force", "Replace that file if it exists", request_.force)}});
  }

  int run() override {
    const bool json = format_ == "json";
    if (request_.per_box && !json) throw Error("--per-box needs --format json");
    const AnchorCoverage coverage = measure_anchors(local_file_system(), flags_.options(), request_);
    flags_.clear_progress();
    write_output(json ? anchors_json(coverage) : anchors_text(coverage, output_has_colour()));
    return kExitClean;
  }

 private:
  DatasetFlags flags_;
  AnchorRequest request_;
  std::string format_;
};

class DiagnoseCommand final : public Command {
 public:
  DiagnoseCommand()
      : Command("diagnose", "Read a failed training log: was it the data, or something else?") {}

  Arguments arguments() override {
    Argument log = text_option("LOG", "FILE", "What the trainer printed; - is standard input", log_);
    log.required = true;
    Arguments data = flags_.input_arguments();
    for (Argument& argument : data) {
      if (argument.positional())
        argument.help = "The run's datasets or pipeline.config (default: none is checked)";
    }
    const Argument environment{"--env", Argument::Kind::list, "FILE",
                               "The output of nvidia-smi or pip list; - is standard input",
                               [this](const std::string& path) { environment_.push_back(path); }};
    return joined({{log}, data, flags_.rule_arguments(), {environment, format_option(format_)}});
  }

  int run() override {
    Options options = flags_.options();
    const std::string arguments = data_arguments(options);
    // A config alone names its own data.
    if (options.paths.empty() && !options.pipeline.empty())
      options.paths = {std::exchange(options.pipeline, "")};
    const logs::Diagnosis diagnosis = diagnose(log_, environment_, options, arguments);
    flags_.clear_progress();
    write_output(format_ == "json" ? diagnosis_json(diagnosis)
                                   : diagnosis_text(diagnosis, output_has_colour()));
    return diagnosis.failed ? kExitFindings : kExitClean;
  }

 private:
  /// What another command needs in order to see the same data.
  std::string data_arguments(const Options& options) const {
    if (options.paths.empty()) return shell_word(options.pipeline);
    std::vector<std::string> words = options.paths;
    for (const std::string& word : flags_.report_options().shared_flags) words.push_back(word);
    for (std::string& word : words) word = shell_word(word);
    return join(words, " ");
  }

  DatasetFlags flags_;
  std::string log_;
  std::vector<std::string> environment_;
  std::string format_;
};

class ShowCommand final : public Command {
 public:
  ShowCommand() : Command("show", "Draw samples and their findings to PNG") {}

  Arguments arguments() override {
    const auto set_limit = [this](std::uint64_t count) {
      if (count == 0) throw Error("give 1 or more");
      wanted_.limit = count;
    };
    const Arguments own{
        count_option("--record", "Draw this record of a TFRecord, counted from 0",
                     [this](std::uint64_t record) { wanted_.record = record; }),
        text_option("--image", "NAME", "Draw the sample that has this image", wanted_.image),
        text_option("--rule", "RULE", "Draw the samples that have this finding", wanted_.rule),
        count_option("--limit", "The most pictures to draw, the worst samples first (default: 12)",
                     set_limit),
        flag("--after-fix", "Draw beside each sample what fix --all would leave of it", wanted_.after_fix),
        text_option("-o,--output", "FILE", "A .png file, or a folder (default: dsvalidate-show)",
                    wanted_.output),
    };
    return joined({flags_.input_arguments(), own, flags_.rule_arguments()});
  }

  int run() override {
    const ShowResult result = show(flags_.options(), wanted_);
    flags_.clear_progress();
    for (const ShowResult::Picture& picture : result.pictures) {
      write_output(fmt::format("{}  ({})\n", printable(picture.path), printable(picture.title)));
    }
    if (result.lacks_font) {
      write_output(
          "No font here has some of the characters, so they are drawn as escapes. Install one, such "
          "as fonts-noto-core or fonts-noto-cjk.\n");
    }
    if (result.matches > result.pictures.size()) {
      write_output(fmt::format("Drew {} of {}. For more, give -o a folder and raise --limit.\n",
                               result.pictures.size(), counted(result.matches, "sample")));
    }
    return kExitClean;
  }

 private:
  DatasetFlags flags_;
  ShowOptions wanted_;
};

class StatsCommand final : public Command {
 public:
  StatsCommand() : Command("stats", "Count images, classes, box sizes and keypoints") {}

  Arguments arguments() override { return joined({flags_.input_arguments(), {format_option(format_)}}); }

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

void add_inspect_commands(Commands& all) {
  all.push_back(std::make_unique<ShowCommand>());
  all.push_back(std::make_unique<StatsCommand>());
  all.push_back(std::make_unique<DiagnoseCommand>());
  all.push_back(std::make_unique<AnchorsCommand>());
}

}  // namespace dsvalidate::cli
