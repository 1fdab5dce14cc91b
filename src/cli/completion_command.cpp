#include <fmt/core.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "dsvalidate/rules.h"
#include "model/text.h"
#include "report/escape.h"

namespace dsvalidate::cli {
namespace {

std::string rule_ids() {
  std::string ids;
  for (const Rule& rule : rules()) ids += fmt::format("{}{}", ids.empty() ? "" : " ", rule.id);
  return ids;
}

std::vector<std::string> names_of(const Argument& argument) {
  const auto names = split(argument.names, ',');
  return {names.begin(), names.end()};
}

/// Shell code that says what an argument's values are.
std::string bash_values(const Argument& argument) {
  if (!argument.choices.empty()) return "words=" + shell_word(join(argument.choices, " "));
  if (argument.value_name == "RULE") return "words=$rules";
  if (argument.value_name == "FILE") return "paths=-f";
  return argument.value_name == "DIR" ? "paths=-d" : ":";
}

std::string bash_cases(Command& command) {
  std::string cases;
  std::string positional = ":";
  std::vector<std::string> flags{"--help"};
  for (const Argument& argument : command.arguments()) {
    if (argument.positional()) {
      positional = bash_values(argument);
      continue;
    }
    std::vector<std::string> patterns;
    for (const std::string& name : names_of(argument)) {
      flags.push_back(name);
      patterns.push_back(fmt::format("{}:{}:*", command.name(), name));
    }
    if (argument.kind != Argument::Kind::flag)
      cases += fmt::format("    {}) {} ;;\n", join(patterns, " | "), bash_values(argument));
  }
  return cases + fmt::format("    {0}:*:-*) words='{1}' ;;\n    {0}:*) {2} ;;\n", command.name(),
                             join(flags, " "), positional);
}

constexpr std::string_view kBash =
    R"sh(# Completion of dsvalidate for bash, from `dsvalidate completion bash`.
_dsvalidate() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} command='' words='' paths='' listed=''
  local rules='{rules}'
  # Bash splits --flag=value into three words.
  if [[ $word == = ]]; then word=''; elif [[ $before == = ]]; then before=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  ((COMP_CWORD > 1)) && command=${{COMP_WORDS[1]}}
  case $command:$before:$word in
    :*) words='{commands} --help --version' ;;
{cases}  esac
  COMPREPLY=()
  if [[ $paths ]]; then
    # Readline's own completion quotes names properly.
    if [[ $paths == -d ]]; then compopt -o dirnames; else compopt -o default; fi
    return
  fi
  [[ $word == *,* ]] && listed=${{word%,*}},
  local each
  for each in $words; do
    if [[ $listed$each == "$word"* ]]; then COMPREPLY+=("$listed$each"); fi
  done
}}
complete -F _dsvalidate dsvalidate
)sh";

std::string bash_script() {
  std::vector<std::string> names;
  std::string cases;
  for (const auto& command : commands()) {
    names.push_back(command->name());
    cases += bash_cases(*command);
  }
  return fmt::format(kBash, fmt::arg("rules", rule_ids()), fmt::arg("commands", join(names, " ")),
                     fmt::arg("cases", cases));
}

/// For the inside of a specification of _arguments.
std::string zsh_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '[' || c == ']' || c == ':' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string zsh_values(const Argument& argument) {
  if (!argument.choices.empty()) return fmt::format(":value:({})", join(argument.choices, " "));
  std::string_view action = " ";
  if (argument.value_name == "FILE") action = "_files";
  if (argument.value_name == "DIR") action = "_files -/";
  if (argument.value_name == "RULE")
    action = argument.kind == Argument::Kind::list ? "_sequence compadd - $rules" : "compadd -a rules";
  return fmt::format(":{}:{}", zsh_text(to_lower(argument.value_name)), action);
}

std::string zsh_case(Command& command) {
  std::string text = fmt::format("    {}) _arguments -S '--help[Print the help]'", command.name());
  const auto add = [&](const std::string& specification) {
    text += " \\\n      " + shell_word(specification);
  };
  for (const Argument& argument : command.arguments()) {
    const std::string repeats = argument.kind == Argument::Kind::list ? "*" : "";
    const bool has_value = argument.kind != Argument::Kind::flag;
    if (argument.positional()) {
      add(repeats + zsh_values(argument));
      continue;
    }
    for (const std::string& name : names_of(argument)) {
      add(fmt::format("{}{}{}[{}]{}", repeats, name, has_value && name.starts_with("--") ? "=" : "",
                      zsh_text(argument.help), has_value ? zsh_values(argument) : ""));
    }
  }
  return text + " ;;\n";
}

constexpr std::string_view kZsh = R"sh(#compdef dsvalidate
# Completion of dsvalidate for zsh, from `dsvalidate completion zsh`.
_dsvalidate() {{
  local -a rules=({rules})
  local -a subcommands=({commands}
  )
  if ((CURRENT == 2)); then
    _describe command subcommands
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{cases}  esac
}}
# The file is either loaded from $fpath, as the function itself, or sourced.
if [[ $funcstack[1] == _dsvalidate ]]; then _dsvalidate "$@"; else compdef _dsvalidate dsvalidate; fi
)sh";

std::string zsh_script() {
  std::string described;
  std::string cases;
  for (const auto& command : commands()) {
    described += "\n    " + shell_word(command->name() + ":" + command->summary());
    cases += zsh_case(*command);
  }
  return fmt::format(kZsh, fmt::arg("rules", rule_ids()), fmt::arg("commands", described),
                     fmt::arg("cases", cases));
}

class CompletionCommand final : public Command {
 public:
  std::string name() const override { return "completion"; }
  std::string summary() const override { return "Print the completion script for bash or zsh"; }

  Arguments arguments() override {
    Argument shell = choice_option("SHELL", {"bash", "zsh"}, "bash or zsh", shell_);
    shell.required = true;
    return {shell};
  }

  int run() override {
    write_output(shell_ == "bash" ? bash_script() : zsh_script());
    return kExitClean;
  }

 private:
  std::string shell_;
};

}  // namespace

std::unique_ptr<Command> completion_command() { return std::make_unique<CompletionCommand>(); }

}  // namespace dsvalidate::cli
