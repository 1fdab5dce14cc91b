#include <fmt/core.h>

#include "base/text.h"
#include "cli/dataset_flags.h"
#include "dsvalidate/fix.h"
#include "model/rules.h"
#include "report/reporter.h"
#include "shards/cluster.h"

namespace dsvalidate::cli {
namespace {

class FixCommand final : public Command {
 public:
  FixCommand()
      : Command("fix",
                "Write corrected datasets (with no repair named: --swap-coords --clip --clear-keypoints)") {}

  Arguments arguments() override {
    return joined({flags_.input_arguments(), repair_arguments(), output_arguments(),
                   flags_.rule_arguments(false), flags_.gate_arguments()});
  }

  int run() override {
    request_.lint = flags_.options();
    if (!task_.empty()) return run_task();
    const auto cluster = shards::Cluster::from_environment();
    request_.repairs = any_repair_named_ ? named_ : Repairs::safe();
    request_.repairs.insist = insist_;
    request_.dry_run = request_.dry_run || diff_;
    ReportOptions report = flags_.report_options();
    report.on_cluster = cluster != nullptr;
    const auto reporter =
        format_ == "json" ? fix_json_reporter(report, request_) : fix_text_reporter(report, request_, diff_);
    stop_cleanly_on_signals();
    const ChangeSink changed = [&](const Change& change) { reporter->add(change); };
    const FindingSink remains = [&](const Finding& finding) { reporter->add(finding); };
    const FixResult result =
        cluster ? shards::fix_on(*cluster, request_, changed, remains) : fix(request_, changed, remains);
    flags_.clear_progress();
    reporter->finish(result, write_output);
    return flags_.fails(result.remaining) || result.no_object_remains ? kExitFindings : kExitClean;
  }

 private:
  int run_task() const {
    if (request_.lint.paths.size() != 1 || request_.output.empty())
      throw Error("--task needs one file, and -o");
    shards::run_fix_task(task_, request_.lint.paths[0], request_.lint.jobs, request_.output);
    return kExitClean;
  }

  void add_renaming(const std::string& pair) {
    // The dataset chose the old name, so that is the one which may hold the sign.
    const std::size_t sign = pair.rfind('=');
    if (sign == std::string::npos) throw Error(fmt::format("{} is not OLD=NEW", in_quotes(pair)));
    const auto entry = named_.map_class.try_emplace(pair.substr(0, sign), pair.substr(sign + 1)).first;
    if (entry->second != pair.substr(sign + 1))
      throw Error(fmt::format("{} is given two new names", in_quotes(entry->first)));
  }

  Arguments repair_arguments() {
    Arguments arguments;
    for (const RepairFlag& entry : repair_flags())
      arguments.push_back(flag(std::string(entry.flag), std::string(entry.help), named_.*entry.asked));
    const Arguments others{
        {"--min-size", Argument::Kind::value, "SIZE",
         "Drop valid boxes with a side under this: 0.02, 2% or 16px",
         [this](const std::string& text) { named_.min_size = MinSize::parse(text); }},
        {"--drop", Argument::Kind::list, "RULE",
         "Remove whatever has this finding: the object, the point or the image",
         [this](const std::string& rules) { add_names(rules, named_.drop); }},
        {"--map-class", Argument::Kind::list, "OLD=NEW", "Rename a class, or merge it into another",
         [this](const std::string& pair) { add_renaming(pair); }},
        choice_option("--sync-from", {"h5", "csv"}, "Where DeepLabCut's CSV and .h5 differ, believe this one",
                      named_.sync_from),
        {.names = "--all",
         .help = "--swap-coords, --clip, --clear-keypoints, --normalize, --fix-sizes and --drop-invalid; and "
                 "--fix-text, --fix-paths and --fix-fields where they clear an error",
         .set =
             [this](const std::string&) {
               for (const RepairFlag& entry : repair_flags()) named_.*entry.asked |= entry.in_all;
               named_.mend_errors = true;
             }},
    };
    arguments.insert(arguments.end(), others.begin(), others.end());
    for (Argument& argument : arguments) {
      argument.set = [this, set = std::move(argument.set)](const std::string& value) {
        any_repair_named_ = true;
        set(value);
      };
    }
    arguments.push_back(
        flag("--insist", "Repair even where a wider mistake is suspected, once you have looked", insist_));
    return arguments;
  }

  Arguments output_arguments() {
    return {
        text_option("-o,--output", "FILE", "Write one dataset here (default: NAME.fixed.EXT or NAME.fixed/)",
                    request_.output),
        flag("--in-place", "Replace the input, and keep the originals under .dsvalidate-backup/",
             request_.in_place),
        flag("--force", "Replace an existing output; in place, allow dropping many small boxes",
             request_.force),
        flag("--dry-run", "Say what would change, and write nothing", request_.dry_run),
        flag("--diff", "Show every old and new value, and write nothing", diff_),
        format_option(format_),
        task_option(task_),
    };
  }

  DatasetFlags flags_;
  FixOptions request_;
  Repairs named_;
  bool any_repair_named_ = false;
  bool insist_ = false;
  bool diff_ = false;
  std::string format_;
  std::string task_;
};

}  // namespace

void add_fix_command(Commands& all) { all.push_back(std::make_unique<FixCommand>()); }

}  // namespace dsvalidate::cli
