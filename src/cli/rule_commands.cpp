#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "cli/command.h"
#include "cli/terminal.h"
#include "dsvalidate/rules.h"
#include "lint/findings.h"
#include "report/json.h"
#include "report/wording.h"
#include "trainers/trainer.h"

namespace dsvalidate::cli {
namespace {

std::string rule_list_text(bool colour) {
  const Style style(colour);
  const std::size_t width =
      std::ranges::max(rules(), {}, [](const Rule& rule) { return rule.id.size(); }).id.size();
  std::string text;
  for (const Rule& rule : rules()) {
    text += fmt::format("{:<{}}  {}  {:<14}  {}\n", rule.id, width,
                        style.of(rule.severity, fmt::format("{:<7}", name_of(rule.severity))),
                        name_of(rule.effect), rule.summary);
  }
  return text;
}

std::string rule_list_json() {
  Json document{{"schema", kSchema}};
  for (const Rule& rule : rules()) {
    document["rules"].push_back({{"id", rule.id},
                                 {"severity", name_of(rule.severity)},
                                 {"effect", name_of(rule.effect)},
                                 {"needs_model", rule.needs_model},
                                 {"summary", rule.summary}});
  }
  return dump(document, 1) + "\n";
}

class RulesCommand final : public Command {
 public:
  RulesCommand() : Command("rules", "List the rules") {}

  Arguments arguments() override { return {format_option(format_)}; }

  int run() override {
    write_output(format_ == "json" ? rule_list_json() : rule_list_text(output_has_colour()));
    return kExitClean;
  }

 private:
  std::string format_;
};

class ModelsCommand final : public Command {
 public:
  ModelsCommand() : Command("models", "List the presets of --model, with the version of each that was run") {}

  Arguments arguments() override { return {format_option(format_)}; }

  int run() override {
    std::vector<Trainer> all;
    for (const std::string& name : preset_names()) all.push_back(preset_trainer(name));
    write_output(format_ == "json" ? json_of(all) : text_of(all));
    return kExitClean;
  }

 private:
  static std::string text_of(const std::vector<Trainer>& all) {
    std::size_t names = 0;
    std::size_t titles = 0;
    for (const Trainer& trainer : all) {
      names = std::max(names, trainer.name.size());
      titles = std::max(titles, trainer.title.size());
    }
    std::string text;
    for (const Trainer& trainer : all)
      text +=
          fmt::format("{:<{}}  {:<{}}  {}\n", trainer.name, names, trainer.title, titles, trainer.version);
    return text;
  }

  static std::string json_of(const std::vector<Trainer>& all) {
    Json document{{"schema", kSchema}};
    for (const Trainer& trainer : all)
      document["models"].push_back(
          {{"name", trainer.name}, {"title", trainer.title}, {"version", trainer.version}});
    return dump(document, 1) + "\n";
  }

  std::string format_;
};

class ExplainCommand final : public Command {
 public:
  ExplainCommand()
      : Command("explain", "Print one rule's page: what it finds, what trainers do, the way out") {}

  Arguments arguments() override {
    Argument rule = text_option("RULE", "RULE", "A rule's id", id_);
    rule.required = true;
    return {rule};
  }

  int run() override {
    const Rule& rule = rule_named(id_);
    write_output(fmt::format("{}\nBy default: {}, effect {}. What your trainer does can change both.\n",
                             rule.page, name_of(rule.severity), name_of(rule.effect)));
    return kExitClean;
  }

 private:
  std::string id_;
};

}  // namespace

void add_rule_commands(Commands& all) {
  all.push_back(std::make_unique<RulesCommand>());
  all.push_back(std::make_unique<ExplainCommand>());
  all.push_back(std::make_unique<ModelsCommand>());
}

}  // namespace dsvalidate::cli
