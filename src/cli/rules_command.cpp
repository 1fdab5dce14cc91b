#include "cli/command.h"
#include "cli/terminal.h"
#include "report/rule_list.h"

namespace dsvalidate::cli {
namespace {

class RulesCommand final : public Command {
 public:
  std::string name() const override { return "rules"; }
  std::string summary() const override { return "List the rules"; }
  Arguments arguments() override {
    return {choice_option("--format", {"text", "json"}, "The list's format (default: text)", format_)};
  }

  int run() override {
    write_output(format_ == "json" ? rule_list_json() : rule_list_text(output_has_colour()));
    return kExitClean;
  }

 private:
  std::string format_;
};

}  // namespace

std::unique_ptr<Command> rules_command() { return std::make_unique<RulesCommand>(); }

}  // namespace dsvalidate::cli
