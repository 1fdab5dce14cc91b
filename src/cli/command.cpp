#include "cli/command.h"

#include <utility>

#include "base/text.h"
#include "dsvalidate/error.h"
#include "lint/option_list.h"

namespace dsvalidate::cli {

Argument flag(std::string names, std::string help, bool& target) {
  return {.names = std::move(names), .help = std::move(help), .set = [&target](const std::string&) {
            target = true;
          }};
}

Argument text_option(std::string names, std::string value_name, std::string help, std::string& target) {
  return {std::move(names), Argument::Kind::value, std::move(value_name), std::move(help),
          [&target](const std::string& value) {
            // An unset shell variable must not pass for "not given".
            if (value.empty()) throw Error("the value is empty");
            target = value;
          }};
}

Argument choice_option(std::string names, std::vector<std::string> choices, std::string help,
                       std::string& target) {
  Argument argument = text_option(std::move(names), join(choices, "|"), std::move(help), target);
  argument.set = [choices, set = std::move(argument.set)](const std::string& value) {
    require_choice(value, choices);
    set(value);
  };
  argument.choices = std::move(choices);
  return argument;
}

Argument count_option(std::string names, std::string help, std::function<void(std::uint64_t)> set) {
  return {std::move(names), Argument::Kind::value, "N", std::move(help),
          [set = std::move(set)](const std::string& value) { set(parse_count(value)); }};
}

Argument format_option(std::string& target) {
  return choice_option("--format", {"text", "json"}, "The output's format (default: text)", target);
}

Argument task_option(std::string& target, std::string name) {
  Argument task = text_option(std::move(name), "FILE", "", target);
  task.hidden = true;
  return task;
}

void add_names(const std::string& value, std::vector<std::string>& names) {
  for (const std::string_view item : split(value, ',')) {
    if (!trim(item).empty()) names.emplace_back(trim(item));
  }
}

Commands commands() {
  Commands all;
  for (const auto add :
       {add_lint_commands, add_fix_command, add_inspect_commands, add_rule_commands, add_shell_commands})
    add(all);
  return all;
}

}  // namespace dsvalidate::cli
