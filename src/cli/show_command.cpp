#include <fmt/core.h>

#include "cli/dataset_flags.h"
#include "engine/show.h"
#include "model/text.h"
#include "report/escape.h"

namespace dsvalidate::cli {
namespace {

class ShowCommand final : public Command {
 public:
  std::string name() const override { return "show"; }
  std::string summary() const override { return "Draw samples and their findings to PNG"; }

  Arguments arguments() override {
    const auto set_limit = [this](std::uint64_t count) {
      if (count == 0) throw Error("give 1 or more");
      wanted_.limit = count;
    };
    const Arguments own{
        count_option("--record", "Draw this record of a TFRecord, counted from 0",
                     [this](std::uint64_t record) { wanted_.record = record; }),
        text_option("--image", "NAME", "Draw the sample that has this image", wanted_.image),
        text_option("--rule", "RULE", "Draw the samples that have this finding", wanted_.rule),
        count_option("--limit", "The most pictures to draw, the worst samples first (default: 12)",
                     set_limit),
        text_option("-o,--output", "FILE", "A .png file, or a folder (default: dsvalidate-show)",
                    wanted_.output),
    };
    return joined({flags_.input_arguments(), own, flags_.rule_arguments()});
  }

  int run() override {
    const ShowResult result = show(flags_.options(), wanted_);
    flags_.clear_progress();
    for (const ShowResult::Picture& picture : result.pictures) {
      write_output(fmt::format("{}  ({})\n", printable(picture.path), printable(picture.title)));
    }
    if (result.matches > result.pictures.size()) {
      write_output(fmt::format("Drew {} of {}. For more, give -o a folder and raise --limit.\n",
                               result.pictures.size(), counted(result.matches, "sample")));
    }
    return kExitClean;
  }

 private:
  DatasetFlags flags_;
  ShowOptions wanted_;
};

}  // namespace

std::unique_ptr<Command> show_command() { return std::make_unique<ShowCommand>(); }

}  // namespace dsvalidate::cli
