#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dsvalidate::cli {

inline constexpr int kExitClean = 0;
inline constexpr int kExitFindings = 1;
inline constexpr int kExitFailed = 2;

/// One flag or positional argument, as plain data. The parser, the help, the shell completions and the man
/// page are all made from these.
struct Argument {
  enum class Kind {
    flag,
    value,
    list,  ///< May be repeated. As a positional, it takes all the rest.
  };

  std::string names;  ///< "-o,--output"; or "PATH" for a positional.
  Kind kind = Kind::flag;
  std::string value_name;  ///< "FILE" and "DIR" complete as paths, "RULE" as rule ids.
  std::string help;
  /// Called for each value, in order; for a flag, with nothing. Throws Error for a bad one.
  std::function<void(const std::string&)> set;
  std::vector<std::string> choices;
  bool required = false;
  bool hidden = false;  ///< For our own programs, and so not in the help, the completions or the man page.

  bool positional() const { return !names.starts_with('-'); }
};

using Arguments = std::vector<Argument>;

class Command {
 public:
  Command(std::string name, std::string summary) : name_(std::move(name)), summary_(std::move(summary)) {}
  virtual ~Command() = default;

  const std::string& name() const { return name_; }
  const std::string& summary() const { return summary_; }
  /// Their setters fill this object.
  virtual Arguments arguments() = 0;
  /// Returns the exit status. An Error is reported by the caller, as status 2.
  virtual int run() = 0;

 private:
  std::string name_;
  std::string summary_;
};

using Commands = std::vector<std::unique_ptr<Command>>;

/// In the order of the help.
Commands commands();

// Each file of commands adds its own.
void add_lint_commands(Commands& all);
void add_fix_command(Commands& all);
void add_inspect_commands(Commands& all);
void add_rule_commands(Commands& all);
void add_shell_commands(Commands& all);

// Makers of the usual kinds of argument.
Argument flag(std::string names, std::string help, bool& target);
Argument text_option(std::string names, std::string value_name, std::string help, std::string& target);
Argument choice_option(std::string names, std::vector<std::string> choices, std::string help,
                       std::string& target);
Argument count_option(std::string names, std::string help, std::function<void(std::uint64_t)> set);
/// --format, for a command that prints text or JSON.
Argument format_option(std::string& target);
/// --task, by which a worker of dsvalidate-dask is given its settings.
Argument task_option(std::string& target, std::string name = "--task");

/// Adds the items of a flag's value, which commas separate.
void add_names(const std::string& value, std::vector<std::string>& names);

/// Fills in the command that the arguments name, and returns it. Null when they asked for the help or the
/// version, which it has printed. Bad usage is an Error.
Command* parse(int argc, const char* const* argv, std::span<const std::unique_ptr<Command>> commands);

}  // namespace dsvalidate::cli
