// The only file that includes CLI11, which is slow to compile and to lint.
#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "base/text.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "dsvalidate/error.h"
#include "dsvalidate/version.h"
#include "lint/option_list.h"

namespace dsvalidate::cli {
namespace {

void set_value(const Argument& argument, const std::string& value) {
  try {
    argument.set(value);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", split(argument.names, ',').back(), error.what()));
  }
}

bool takes_the_rest(const Argument& argument) {
  return argument.kind == Argument::Kind::list && argument.positional();
}

class HelpFormatter final : public CLI::Formatter {
  std::string make_option_usage(const CLI::Option* option) const override {
    if (option->get_expected_min() > 0) return CLI::Formatter::make_option_usage(option);
    return fmt::format("[{}...]", make_option_name(option, true));
  }
};

void declare(CLI::App& app, const Argument& argument) {
  if (argument.kind == Argument::Kind::flag) {
    CLI::Option* added =
        app.add_flag_callback(argument.names, [argument] { argument.set({}); }, argument.help);
    if (argument.hidden) added->group("");
    return;
  }
  const auto take = [argument](const CLI::results_t& values) {
    for (const std::string& value : values) set_value(argument, value);
    return true;
  };
  CLI::Option* option = app.add_option(argument.names, take, argument.help);
  option->type_name(argument.positional() ? "" : argument.value_name)->required(argument.required);
  if (argument.hidden) option->group("");
  option->multi_option_policy(argument.kind == Argument::Kind::list ? CLI::MultiOptionPolicy::TakeAll
                                                                    : CLI::MultiOptionPolicy::TakeLast);
  // Declared for the help alone: CLI11 would read a path such as "[a,b]" as a list, so parse() hands them
  // over.
  if (takes_the_rest(argument)) option->expected(0, 1 << 20)->required(false);
}

[[noreturn]] void reject(const std::string& word, const CLI::App* command,
                         std::span<const std::unique_ptr<Command>> commands) {
  std::vector<std::string> known;
  if (command == nullptr) {
    for (const auto& each : commands) known.push_back(each->name());
    const std::string guess = did_you_mean(word, known);
    throw Error(fmt::format("{} is not a command{}", in_quotes(word),
                            guess.empty() ? "; those are " + join(known, ", ") : guess));
  }
  for (const CLI::Option* option : command->get_options()) {
    if (option->get_group().empty()) continue;
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  const std::string guess = did_you_mean(word.substr(0, word.find('=')), known);
  throw Error(
      fmt::format("{} does not take {}{}", command->get_name(), in_quotes(word),
                  guess.empty() ? fmt::format("; see dsvalidate {} --help", command->get_name()) : guess));
}

}  // namespace

Command* parse(int argc, const char* const* argv, std::span<const std::unique_ptr<Command>> commands) {
  CLI::App app(
      "Finds and fixes what breaks training in detection and pose datasets.\n"
      "Start with `dsvalidate lint data.yaml`, or name any other file or folder of labels.\n",
      "dsvalidate");
  app.formatter(std::make_shared<HelpFormatter>());
  app.set_version_flag("--version", fmt::format("dsvalidate {}", version()));
  app.footer(
      "Exit status: 0 passed, 2 the job could not be done. 1 is findings at or above --fail-on\n"
      "for lint, merge and fix, and a failed run for diagnose.");
  app.allow_extras()->require_subcommand(0, 1);
  const char* const* end_of_flags = std::find(argv + 1, argv + argc, std::string_view("--"));
  for (const auto& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command->name(), command->summary());
    // Only the command in use pays for its options.
    if (std::find(argv + 1, argv + argc, command->name()) == argv + argc) continue;
    for (const Argument& argument : command->arguments()) declare(*subcommand, argument);
  }
  try {
    app.parse(static_cast<int>(end_of_flags - argv), argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    write_output(text.str());
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw Error(error.what());
  }
  const CLI::App* chosen = app.get_subcommands().empty() ? nullptr : app.get_subcommands().front();
  std::vector<std::string> words = app.remaining(true);
  for (const std::string& word : words) {
    if (chosen == nullptr || (word.size() > 1 && word.starts_with('-'))) reject(word, chosen, commands);
  }
  if (chosen == nullptr) throw Error("no command was given\n\n" + app.help());
  if (end_of_flags != argv + argc) words.insert(words.end(), end_of_flags + 1, argv + argc);

  Command& command = **std::ranges::find(commands, chosen->get_name(), &Command::name);
  const Arguments arguments = command.arguments();
  const auto rest = std::ranges::find_if(arguments, takes_the_rest);
  for (const std::string& word : words) {
    if (rest == arguments.end()) reject(word, chosen, commands);
    set_value(*rest, word);
  }
  return &command;
}

}  // namespace dsvalidate::cli
