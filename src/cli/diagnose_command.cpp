#include <utility>

#include "cli/dataset_flags.h"
#include "engine/diagnose.h"
#include "model/text.h"
#include "report/diagnosis.h"
#include "report/escape.h"

namespace dsvalidate::cli {
namespace {

class DiagnoseCommand final : public Command {
 public:
  std::string name() const override { return "diagnose"; }
  std::string summary() const override {
    return "Read a failed training log: was it the data, or something else?";
  }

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
    return joined({{log},
                   data,
                   flags_.rule_arguments(),
                   {environment, choice_option("--format", {"text", "json"},
                                               "The report's format (default: text)", format_)}});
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
    if (!options.model.empty()) words.insert(words.end(), {"--model", options.model});
    for (std::string& word : words) word = shell_word(word);
    return join(words, " ");
  }

  DatasetFlags flags_;
  std::string log_;
  std::vector<std::string> environment_;
  std::string format_;
};

}  // namespace

std::unique_ptr<Command> diagnose_command() { return std::make_unique<DiagnoseCommand>(); }

}  // namespace dsvalidate::cli
