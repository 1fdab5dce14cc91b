#include <fmt/core.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "engine/rule_settings.h"

namespace dsvalidate::cli {
namespace {

class ExplainCommand final : public Command {
 public:
  std::string name() const override { return "explain"; }
  std::string summary() const override {
    return "Print one rule's page: what it finds, what trainers do, the way out";
  }

  Arguments arguments() override {
    Argument rule = text_option("RULE", "RULE", "A rule's id", id_);
    rule.required = true;
    return {rule};
  }

  int run() override {
    const Rule& rule = rule_named(id_);
    write_output(fmt::format("{}\nBy default: {}, effect {}.\n", rule.page, name_of(rule.severity),
                             name_of(rule.effect)));
    return kExitClean;
  }

 private:
  std::string id_;
};

}  // namespace

std::unique_ptr<Command> explain_command() { return std::make_unique<ExplainCommand>(); }

}  // namespace dsvalidate::cli
