#pragma once

#include <optional>
#include <string>

#include "cli/command.h"
#include "cli/terminal.h"
#include "dsvalidate/lint.h"
#include "fs/file_system.h"
#include "lint/option_list.h"
#include "report/reporter.h"

namespace dsvalidate::cli {

/// A dsvalidate.yaml. Its paths are usable from the working folder.
struct Config {
  std::string file;  ///< Empty when there is none.
  OptionValues values;
  decltype(Options::levels) levels;
};

/// Reads `file` or, if that is empty, the nearest dsvalidate.yaml at or above the working folder. Any mistake
/// is an Error that gives its line.
Config load_config(FileSystem& fs, const std::string& file);

/// The flags that the commands which read datasets share, and the config file behind them.
class DatasetFlags {
 public:
  /// PATH..., and what says how to read it and which model it is for.
  Arguments input_arguments();
  /// What says which findings there are. `fix` has a --min-size of its own.
  Arguments rule_arguments(bool with_min_size = true);
  /// --fail-on, --max-findings and --baseline. Only a command that takes these gets the configured baseline.
  Arguments gate_arguments();

  /// For the engine, with the progress bar attached. Call it once, after parsing and before those below.
  Options options();
  ReportOptions report_options() const;
  void clear_progress() { bar_.clear(); }
  /// Whether findings reach --fail-on.
  bool fails(const Summary& summary) const { return fail_on_ && summary.reaches(*fail_on_); }

 private:
  Arguments arguments_of(Option::Group group);

  OptionValues given_;
  Config configured_;
  std::optional<Severity> fail_on_ = Severity::error;
  std::string config_;
  bool no_config_ = false;
  bool gated_ = false;
  bool no_baseline_ = false;
  std::optional<std::uint64_t> max_findings_;
  ProgressBar bar_;
};

/// The lists, one after another.
Arguments joined(std::initializer_list<Arguments> lists);

}  // namespace dsvalidate::cli
