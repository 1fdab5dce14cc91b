#include "cli/dataset_flags.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "base/url.h"
#include "lint/workload.h"

namespace dsvalidate::cli {
namespace {

bool names_a_model(const OptionValues& values) {
  return values.contains("--model") || values.contains("--pipeline");
}

/// The flags, with the config's settings where there is none.
OptionValues merged(OptionValues given, OptionValues configured) {
  // `model` and `pipeline` answer one question, so a flag for either replaces both.
  if (names_a_model(given)) configured.erase("--model");
  const auto is_pipeline = [](const std::string& file) { return path::extension(file) == ".config"; };
  if (names_a_model(given) || (given.contains("PATH") && std::ranges::any_of(given["PATH"], is_pipeline)))
    configured.erase("--pipeline");
  given.merge(configured);
  return given;
}

}  // namespace

Arguments DatasetFlags::arguments_of(Option::Group group) {
  Arguments arguments;
  for (const Option& option : option_list()) {
    if (option.group != group) continue;
    const auto take = [this, &option](const std::string& value) {
      Options trial;
      option.apply(trial, value);
      if (option.kind == Option::Kind::names) return add_names(value, given_[option.flag]);
      given_[option.flag].push_back(value);
    };
    arguments.push_back({option.flag, option.is_list() ? Argument::Kind::list : Argument::Kind::value,
                         option.value_name.empty() ? join(option.choices, "|") : option.value_name,
                         option.help, take, option.choices});
  }
  return arguments;
}

Arguments DatasetFlags::input_arguments() {
  return joined({arguments_of(Option::Group::input),
                 {text_option("--config", "FILE",
                              "Take settings from here (default: the nearest dsvalidate.yaml)", config_),
                  flag("--no-config", "Read no config file", no_config_),
                  {"--storage-options", Argument::Kind::value, "JSON",
                   R"(For fsspec, to read URLs with, such as {"anon": true})", [](const std::string& json) {
                     ::setenv("DSVALIDATE_STORAGE_OPTIONS", json.c_str(), 1);
                   }}}});
}

Arguments DatasetFlags::rule_arguments(bool with_min_size) {
  Arguments arguments = arguments_of(Option::Group::rules);
  if (!with_min_size)
    std::erase_if(arguments, [](const Argument& each) { return each.names == "--min-size"; });
  return arguments;
}

Arguments DatasetFlags::gate_arguments() {
  gated_ = true;
  return joined({arguments_of(Option::Group::gate),
                 {flag("--no-baseline", "Report the findings of the configured baseline too", no_baseline_),
                  count_option("--max-findings", "Findings shown for each rule; 0 is all. Totals stay exact",
                               [this](std::uint64_t count) { max_findings_ = count; })}});
}

Options DatasetFlags::options() {
  if (no_config_ && !config_.empty()) throw Error("--config and --no-config exclude each other");
  if (no_baseline_ && given_.contains("--baseline"))
    throw Error("--baseline and --no-baseline exclude each other");
  if (!no_config_) configured_ = load_config(local_file_system(), config_);
  OptionValues values = merged(given_, configured_.values);
  if (!gated_ || no_baseline_) values.erase("--baseline");
  if (values.contains("--fail-on")) fail_on_ = severity_named(values["--fail-on"].back());
  Options options{.levels = configured_.levels, .config = configured_.file};
  for (const Option& option : option_list()) {
    for (const std::string& value : values[option.flag]) option.apply(options, value);
  }
  if (ProgressBar::wanted())
    options.progress = [this](std::uint64_t done, std::uint64_t total) { bar_.update(done, total); };
  return with_public_names(std::move(options));
}

ReportOptions DatasetFlags::report_options() const {
  OptionValues given = given_;
  for (auto& [flag, values] : given) std::ranges::transform(values, values.begin(), public_name);
  ReportOptions report{.max_findings = max_findings_,
                       .colour = output_has_colour(),
                       .paths = given["PATH"],
                       .fail_on = fail_on_};
  std::vector<std::string>& words = report.shared_flags;
  if (!config_.empty()) words = {"--config", config_};
  if (no_config_) words = {"--no-config"};
  for (const Option& option : option_list()) {
    // A command without a gate suggests others that take no rules.
    if (!option.suggested || (!gated_ && option.group == Option::Group::rules)) continue;
    for (const std::string& value : given[option.flag]) words.insert(words.end(), {option.flag, value});
  }
  if (no_baseline_) words.emplace_back("--no-baseline");
  return report;
}

Arguments joined(std::initializer_list<Arguments> lists) {
  Arguments all;
  for (const Arguments& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

}  // namespace dsvalidate::cli
