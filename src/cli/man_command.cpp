#include <fmt/core.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "dsvalidate/rules.h"
#include "dsvalidate/version.h"
#include "model/text.h"

namespace dsvalidate::cli {
namespace {

constexpr std::string_view kOpening = R"(.nh
.ad l
.SH NAME
dsvalidate \- find and fix what breaks training in detection and pose datasets
.SH SYNOPSIS
\fBdsvalidate\fR \fICOMMAND\fR [\fIOPTION\fR...] [\fIPATH\fR...]
.SH DESCRIPTION
Checks TFRecord, Pascal VOC, COCO, DeepLabCut, YOLO and box CSV datasets, names the records that will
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
  for (const std::string_view name : split(argument.names, ','))
    names.push_back(fmt::format("\\fB{}\\fR", roff(name)));
  return join(names, ", ") +
         (argument.kind == Argument::Kind::flag ? "" : fmt::format(" \\fI{}\\fR", roff(argument.value_name)));
}

std::string section_of(Command& command) {
  std::string usage = "dsvalidate " + command.name();
  std::string items;
  for (const Argument& argument : command.arguments()) {
    if (argument.positional())
      usage += argument.required ? " " + term_of(argument) : " [" + term_of(argument) + "]";
    items += item(term_of(argument), argument.help);
  }
  const std::string summary = roff(command.summary());
  return fmt::format(".SS \"{}\"\n{}{}\n{}", usage, summary, summary.ends_with('?') ? "" : ".", items);
}

class ManCommand final : public Command {
 public:
  std::string name() const override { return "man"; }
  std::string summary() const override { return "Print the man page, as roff"; }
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

std::unique_ptr<Command> man_command() { return std::make_unique<ManCommand>(); }

}  // namespace dsvalidate::cli
