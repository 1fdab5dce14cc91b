#include <fmt/core.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "dsvalidate/rules.h"
#include "dsvalidate/version.h"
#include "report/wording.h"

namespace dsvalidate::cli {
namespace {

Arguments documented(Command& command) {
  Arguments arguments = command.arguments();
  std::erase_if(arguments, [](const Argument& argument) { return argument.hidden; });
  return arguments;
}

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
  for (const Argument& argument : documented(command)) {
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
  for (const Argument& argument : documented(command)) {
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
  CompletionCommand() : Command("completion", "Print the completion script for bash or zsh") {}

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

constexpr std::string_view kOpening = R"(.nh
.ad l
.SH NAME
dsvalidate \- find and fix what breaks training in detection and pose datasets
.SH SYNOPSIS
\fBdsvalidate\fR \fICOMMAND\fR [\fIOPTION\fR...] [\fIPATH\fR...]
.SH DESCRIPTION
Checks TFRecord, Pascal VOC, COCO, YOLO and DeepLabCut datasets, the exports of labelling tools, and the other
formats of \fB\-\-input\-format\fR. It names the records that will
break training, and writes corrected copies in which nothing else has changed.
.SH COMMANDS
)";

constexpr std::string_view kClosing = R"(.SH EXIT STATUS
.TP
.B 0
No finding is at or above \fB\-\-fail\-on\fR.
.TP
.B 1
Some are. For \fBfix\fR, they remain in the output.
.TP
.B 2
The job could not be done.
.SH FILES
.TP
.I dsvalidate.yaml
Settings, from the working folder or the nearest one above it. Flags win over them.
.SH ENVIRONMENT
.TP
.B NO_COLOR
Turns colour off.
.TP
.B GITHUB_STEP_SUMMARY
The file to which \fB\-\-format github\fR adds a summary.
.SH EXAMPLES
.nf
dsvalidate lint pipeline.config && python train.py
dsvalidate fix train.record \-\-swap\-coords \-\-clip
dsvalidate lint \-\-write\-baseline dsvalidate\-baseline.json
.fi
)";

/// Text that roff prints as it is, also at the start of a line.
std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    switch (c) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '|':
        escaped += "|\\:";
        break;
      default:
        escaped += c;
    }
  }
  return escaped;
}

std::string item(std::string_view term, std::string_view text) {
  return fmt::format(".TP\n{}\n{}\n", term, roff(text));
}

std::string term_of(const Argument& argument) {
  if (argument.positional())
    return fmt::format("\\fI{}\\fR{}", argument.names, argument.kind == Argument::Kind::list ? "..." : "");
  std::vector<std::string> names;
  for (const std::string& name : names_of(argument)) names.push_back(fmt::format("\\fB{}\\fR", roff(name)));
  return join(names, ", ") +
         (argument.kind == Argument::Kind::flag ? "" : fmt::format(" \\fI{}\\fR", roff(argument.value_name)));
}

std::string section_of(Command& command) {
  std::string usage = "dsvalidate " + command.name();
  std::string items;
  for (const Argument& argument : documented(command)) {
    if (argument.positional())
      usage += argument.required ? " " + term_of(argument) : " [" + term_of(argument) + "]";
    items += item(term_of(argument), argument.help);
  }
  const std::string summary = roff(command.summary());
  return fmt::format(".SS \"{}\"\n{}{}\n{}", usage, summary, summary.ends_with('?') ? "" : ".", items);
}

class ManCommand final : public Command {
 public:
  ManCommand() : Command("man", "Print the man page, as roff") {}

  Arguments arguments() override { return {}; }

  int run() override {
    std::string page =
        fmt::format(".TH DSVALIDATE 1 \"\" \"dsvalidate {}\" \"User Commands\"\n{}", version(), kOpening);
    for (const auto& command : commands()) page += section_of(*command);
    page += ".SH RULES\n";
    for (const Rule& rule : rules())
      page += item(fmt::format("\\fB{}\\fR ({})", roff(rule.id), name_of(rule.severity)), rule.summary);
    write_output(page += kClosing);
    return kExitClean;
  }
};

}  // namespace

void add_shell_commands(Commands& all) {
  all.push_back(std::make_unique<CompletionCommand>());
  all.push_back(std::make_unique<ManCommand>());
}

}  // namespace dsvalidate::cli
