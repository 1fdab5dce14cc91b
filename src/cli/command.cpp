#include "cli/command.h"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "base/text.h"
#include "dsvalidate/error.h"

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
  argument.choices = std::move(choices);
  return argument;
}

Argument list_option(std::string names, std::string value_name, std::string help,
                     std::vector<std::string>& target) {
  return {std::move(names), Argument::Kind::list, std::move(value_name), std::move(help),
          [&target](const std::string& value) {
            for (const std::string_view item : split(value, ',')) {
              if (!trim(item).empty()) target.emplace_back(trim(item));
            }
          }};
}

Argument count_option(std::string names, std::string help, std::function<void(std::uint64_t)> set) {
  return {std::move(names), Argument::Kind::value, "N", std::move(help),
          [set = std::move(set)](const std::string& value) {
            std::uint64_t count = 0;
            const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), count);
            if (error != std::errc() || end != value.data() + value.size()) {
              throw Error(fmt::format("{} is not a whole number of 0 or more", in_quotes(value)));
            }
            set(count);
          }};
}

// Each is defined in the file of its name.
std::unique_ptr<Command> lint_command();
std::unique_ptr<Command> fix_command();
std::unique_ptr<Command> merge_command();
std::unique_ptr<Command> show_command();
std::unique_ptr<Command> stats_command();
std::unique_ptr<Command> rules_command();
std::unique_ptr<Command> explain_command();
std::unique_ptr<Command> diagnose_command();
std::unique_ptr<Command> anchors_command();
std::unique_ptr<Command> completion_command();
std::unique_ptr<Command> man_command();

std::vector<std::unique_ptr<Command>> commands() {
  std::vector<std::unique_ptr<Command>> all;
  all.push_back(lint_command());
  all.push_back(fix_command());
  all.push_back(show_command());
  all.push_back(stats_command());
  all.push_back(rules_command());
  all.push_back(explain_command());
  all.push_back(diagnose_command());
  all.push_back(anchors_command());
  all.push_back(merge_command());
  all.push_back(completion_command());
  all.push_back(man_command());
  return all;
}

}  // namespace dsvalidate::cli
