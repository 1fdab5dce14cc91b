#include "lint/option_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <type_traits>

#include "base/text.h"
#include "dsvalidate/error.h"
#include "formats/format.h"
#include "model/value.h"
#include "syntax/text_file.h"
#include "trainers/trainer.h"

namespace dsvalidate {
namespace {

template <typename Value, typename Parse, typename Spell>
Option::Field option_field(Value Options::* member, const Parse& parse, const Spell& spell) {
  return {[member, parse = std::decay_t<Parse>(parse)](Options& options, const std::string& text) {
            options.*member = parse(text);
          },
          [member, spell = std::decay_t<Spell>(spell)](const Options& options) {
            return spell(options.*member);
          }};
}

Option::Field option_field(std::string Options::* member) {
  return option_field(member, std::identity(), std::identity());
}

Option::Field option_field(std::vector<std::string> Options::* member) {
  return {[=](Options& options, const std::string& text) { (options.*member).push_back(text); }};
}

double parse_iou(const std::string& text) {
  const double iou = parse_value(text, 0).number;
  if (!(iou >= 0 && iou <= 1)) throw Error(fmt::format("{} is not a number from 0 to 1", in_quotes(text)));
  return iou;
}

unsigned parse_jobs(const std::string& text) {
  constexpr std::uint64_t kMostJobs = 1024;
  return static_cast<unsigned>(std::min(parse_count(text), kMostJobs));
}

std::vector<Option> declare_options() {
  using Group = Option::Group;
  using Kind = Option::Kind;
  const auto number = [](auto value) { return fmt::format("{}", value); };
  const std::vector<std::string> depths{"none", "header", "decode"};
  // clang-format off
  return {
      {.flag = "PATH", .key = "datasets", .kind = Kind::paths, .value_name = "FILE",
       .help = "A data.yaml, label files, folders, .zip, globs, name@N or a pipeline.config (default: this folder)",
       .field = option_field(&Options::paths), .stored = false},
      {.flag = "--input-format", .choices = format_names(),
       .help = "Read as this format, whatever the content suggests",
       .field = option_field(&Options::input_format), .stored = false, .suggested = true},
      {.flag = "--encoding", .key = "encoding", .value_name = "NAME",
       .help = "That of the text files which state none, such as gbk or cp1252 (default: utf-8)",
       .field = option_field(&Options::encoding, encoding_named, std::identity()),
       .stored = false, .suggested = true},
      {.flag = "--exclude", .key = "exclude", .kind = Kind::globs, .value_name = "GLOB",
       .help = "Pass over these files and folders in a search",
       .field = option_field(&Options::exclude), .stored = false, .suggested = true},
      {.flag = "--pipeline", .key = "pipeline", .kind = Kind::path, .value_name = "FILE",
       .help = "Hold the data against this Object Detection API config",
       .field = option_field(&Options::pipeline), .stored = false, .suggested = true},
      {.flag = "--model", .key = "model", .value_name = "PRESET", .choices = preset_names(), .several = true,
       .help = "Judge as this trainer would, or the worst of several; `dsvalidate models` lists them",
       .field = option_field(&Options::model), .suggested = true},
      {.flag = "--label-map", .key = "label-map", .kind = Kind::path, .value_name = "FILE",
       .help = "The .pbtxt label map (default: the config's, or the one beside the records)",
       .field = option_field(&Options::label_map), .stored = false, .suggested = true},
      {.flag = "--images", .key = "images", .kind = Kind::path, .value_name = "DIR",
       .help = "Where the image files are",
       .field = option_field(&Options::images), .stored = false, .suggested = true},
      {.flag = "--image-check", .key = "image-check", .choices = depths,
       .help = "How far to look into images (default: header)",
       .field = option_field(&Options::image_check,
           [=](const std::string& name) { return ImageCheck(std::ranges::find(depths, name) - depths.begin()); },
           [=](ImageCheck depth) { return depths.at(static_cast<std::size_t>(depth)); }),
       .suggested = true},
      {.flag = "-j,--jobs", .value_name = "N", .help = "Threads (default: one a core, and more on a slow disk)",
       .field = option_field(&Options::jobs, parse_jobs, number), .stored = false},

      {.flag = "--select", .group = Group::rules, .kind = Kind::names, .value_name = "RULE",
       .help = "Report only these: ids, families such as box, or globs",
       .field = option_field(&Options::select), .stored = false, .suggested = true},
      {.flag = "--ignore", .group = Group::rules, .kind = Kind::names, .value_name = "RULE",
       .help = "Do not report these", .field = option_field(&Options::ignore), .stored = false,
       .suggested = true},
      {.flag = "--min-iou", .key = "min-iou", .group = Group::rules, .value_name = "IOU",
       .help = "box-no-anchor fires under this best IoU (default: 0.3)",
       .field = option_field(&Options::min_iou, parse_iou, number)},
      {.flag = "--min-size", .key = "min-size", .group = Group::rules, .value_name = "SIZE",
       .help = "box-too-small fires under this: 0.02, 2% or 16px (default: 2px)",
       .field = option_field(&Options::min_size, MinSize::parse, exact_text)},

      {.flag = "--fail-on", .key = "fail-on", .group = Group::gate, .choices = {"error", "warning", "note", "never"},
       .help = "The least severity that gives exit status 1 (default: error)", .stored = false},
      {.flag = "--baseline", .key = "baseline", .group = Group::gate, .kind = Kind::path, .value_name = "FILE",
       .help = "Count the findings that this file holds, and report only new ones",
       .field = option_field(&Options::baseline), .stored = false, .suggested = true},
  };
  // clang-format on
}

}  // namespace

void Option::apply(Options& options, const std::string& value) const {
  // An unset shell variable must not pass for "not given".
  if (value.empty() && !is_list()) throw Error("the value is empty");
  for (const std::string_view one : several ? split(value, ',') : std::vector<std::string_view>{value})
    require_choice(std::string(several ? trim(one) : one), choices);
  if (field.set) field.set(options, value);
}

const std::vector<Option>& option_list() {
  static const std::vector<Option> kOptions = declare_options();
  return kOptions;
}

void require_choice(const std::string& value, const std::vector<std::string>& choices) {
  if (choices.empty() || std::ranges::count(choices, value) > 0) return;
  throw Error(fmt::format("{} is not one of {}{}", in_quotes(value), join(choices, ", "),
                          did_you_mean(value, choices)));
}

std::uint64_t parse_count(const std::string& text) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error == std::errc() && end == text.data() + text.size()) return count;
  throw Error(fmt::format("{} is not a whole number of 0 or more", in_quotes(text)));
}

std::string exact_text(const MinSize& size) {
  if (size.in_pixels) return fmt::format("{}px", size.value);
  return size.value < 1 ? fmt::format("{}", size.value) : size.text();
}

}  // namespace dsvalidate
