#include "cli/dataset_flags.h"
#include "engine/anchor_coverage.h"
#include "report/anchors_report.h"

namespace dsvalidate::cli {
namespace {

class AnchorsCommand final : public Command {
 public:
  std::string name() const override { return "anchors"; }
  std::string summary() const override {
    return "Show how well a model's anchors cover the boxes, and find better ones";
  }

  Arguments arguments() override {
    return joined(
        {flags_.input_arguments(),
         {choice_option("--format", {"text", "json"}, "The report's format (default: text)", format_),
          flag("--per-box", "With --format json, list each box's best IoU", request_.per_box),
          text_option("--write-config", "FILE", "Write your pipeline config with the better anchors",
                      request_.write_config),
          flag("--force", "Replace that file if it exists", request_.force)}});
  }

  int run() override {
    const bool json = format_ == "json";
    if (request_.per_box && !json) throw Error("--per-box needs --format json");
    const AnchorCoverage coverage = measure_anchors(local_file_system(), flags_.options(), request_);
    flags_.clear_progress();
    write_output(json ? anchors_json(coverage) : anchors_text(coverage, output_has_colour()));
    return kExitClean;
  }

 private:
  DatasetFlags flags_;
  AnchorRequest request_;
  std::string format_;
};

}  // namespace

std::unique_ptr<Command> anchors_command() { return std::make_unique<AnchorsCommand>(); }

}  // namespace dsvalidate::cli
