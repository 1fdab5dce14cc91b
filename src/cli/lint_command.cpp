#include "cli/dataset_flags.h"
#include "dsvalidate/lint.h"

namespace dsvalidate::cli {
namespace {

class LintCommand final : public Command {
 public:
  std::string name() const override { return "lint"; }
  std::string summary() const override { return "Check datasets"; }

  Arguments arguments() override {
    return joined(
        {flags_.input_arguments(),
         flags_.rule_arguments(),
         flags_.gate_arguments(),
         {choice_option("--format", {"text", "json"}, "The report's format (default: text)", format_)}});
  }

  int run() override {
    const Options options = flags_.options();
    const auto reporter =
        format_ == "json" ? json_reporter(flags_.report_options()) : text_reporter(flags_.report_options());
    const Summary result = lint(options, [&](const Finding& finding) { reporter->add(finding); });
    flags_.clear_progress();
    reporter->finish(result, write_output);
    return flags_.fails(result) ? kExitFindings : kExitClean;
  }

 private:
  DatasetFlags flags_;
  std::string format_;
};

}  // namespace

std::unique_ptr<Command> lint_command() { return std::make_unique<LintCommand>(); }

}  // namespace dsvalidate::cli
