#include "cli/command.h"

namespace dsvalidate::cli {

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
