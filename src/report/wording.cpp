#include "report/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "model/rules.h"

namespace dsvalidate {
namespace {

/// C0 and C1 controls, line and paragraph separators, and the marks that reorder text on screen.
bool is_control(std::string_view character) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(character[i]); };
  if (character.size() == 1) return byte(0) < 0x20 || byte(0) == 0x7F;
  if (character.size() == 2) return byte(0) == 0xC2 && byte(1) < 0xA0;
  if (character.size() != 3 || byte(0) != 0xE2) return false;
  return (byte(1) == 0x80 && byte(2) >= 0xA8 && byte(2) <= 0xAE) ||
         (byte(1) == 0x81 && byte(2) >= 0xA6 && byte(2) <= 0xA9);
}

bool is_plain_in_shell(char c) {
  return ascii::is_alphanumeric(c) || std::string_view("_-./@%+,:").find(c) != std::string_view::npos;
}

/// A cluster fixes nothing but records, and not their classes.
bool runs_on_cluster(std::span<const DatasetSummary> datasets, const ReportOptions& options,
                     std::string_view flags) {
  const auto is_records = [](const DatasetSummary& dataset) { return dataset.format == "tfrecord"; };
  return options.on_cluster && flags.find("--map-class") == std::string_view::npos &&
         flags.find(flags_for(Repair::align_classes, {})) == std::string_view::npos &&
         std::ranges::all_of(datasets, is_records);
}

std::string command_line(std::string_view program, const std::vector<std::string>& paths,
                         const ReportOptions& options, std::string_view flags) {
  std::string text = fmt::format("{} fix", program);
  for (const std::string& path : paths) {
    // A stream has no file to fix.
    if (path == "-") return {};
    text += " " + shell_word(path.starts_with('-') ? "./" + path : path);
  }
  for (const std::string& word : options.shared_flags) text += " " + shell_word(word);
  return fmt::format("{} {}", text, flags);
}

/// The start of a path that is named like an archive, or nothing. zip_holding() cannot say, since the report
/// of a fix is written after its archives have been unmounted.
std::string archive_named_in(const std::string& path) {
  const std::size_t dot = to_lower(path + '/').find(".zip/");
  return dot == std::string::npos ? "" : path.substr(0, path.find('/', dot));
}

/// The local copy of a dataset that is at a URL. Each of a run's datasets has its own, unless they share an
/// archive.
std::string copy_name(const Summary& summary, const DatasetSummary& dataset) {
  const std::vector<DatasetSummary>& all = summary.datasets;
  if (const std::string archive = archive_named_in(dataset.path); !archive.empty()) {
    const auto is_inside = [&](const DatasetSummary& other) {
      return archive_named_in(other.path) == archive;
    };
    if (std::ranges::all_of(all, is_inside)) return "fixed";
    return fmt::format("fixed-{}", std::ranges::find_if(all, is_inside) - all.begin() + 1);
  }
  const std::string_view name = path::name(dataset.path);
  const bool one_file =
      !is_glob(name) && name.find('@') == std::string_view::npos && dataset.format != "yolo";
  return fmt::format("fixed{}{}", all.size() > 1 ? fmt::format("-{}", &dataset - all.data() + 1) : "",
                     one_file ? path::extension(name) : "");
}

/// `datasets` are some of the summary's.
std::string command(const std::vector<std::string>& paths, std::span<const DatasetSummary> datasets,
                    const Summary& summary, const ReportOptions& options, std::string_view flags) {
  if (runs_on_cluster(datasets, options, flags))
    return command_line("dsvalidate-dask", paths, options, flags);
  if (std::ranges::none_of(paths, path::is_url) || datasets.empty())
    return command_line("dsvalidate", paths, options, flags);
  constexpr std::size_t kMostCommands = 4;
  std::vector<std::pair<std::string, std::vector<std::string>>> copies;  // Each with its datasets' paths.
  for (const DatasetSummary& dataset : datasets) {
    const std::string name = copy_name(summary, dataset);
    auto copy = std::ranges::find_if(copies, [&](const auto& known) { return known.first == name; });
    if (copy == copies.end()) copy = copies.insert(copy, {name, {}});
    copy->second.push_back(dataset.path);
    if (copies.size() > kMostCommands) return {};
  }
  // -o takes one copy, so what only shows beside the others has no command.
  const bool together = flags.find(flags_for(Repair::align_classes, {})) != std::string_view::npos ||
                        flags.find("split-leak") != std::string_view::npos;
  if (together && copies.size() > 1) return {};
  std::vector<std::string> commands;
  for (const auto& [name, own] : copies) {
    const std::string line = command_line("dsvalidate", copies.size() == 1 ? paths : own, options, flags);
    commands.push_back(fmt::format("{} -o {}", line, shell_word(name)));
  }
  return join(commands, "; ");
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const std::size_t length = utf8_sequence_length(text);
    const std::string_view character = text.substr(0, std::max<std::size_t>(length, 1));
    text.remove_prefix(character.size());
    if (length > 0 && !is_control(character)) {
      result += character;
    } else if (character == "\n") {
      result += "\\n";
    } else {
      for (const char c : character) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
  }
  return result;
}

std::string shortened(std::string_view text, std::size_t bytes) {
  std::size_t end = 0;
  while (end < std::min(bytes, text.size()))
    end += std::max<std::size_t>(utf8_sequence_length(text.substr(end)), 1);
  return printable(text.substr(0, end)) + (end < text.size() ? "..." : "");
}

std::string shell_word(std::string_view text) {
  if (!text.empty() && std::ranges::all_of(text, is_plain_in_shell)) return std::string(text);
  // Only bash's and zsh's $'...' can spell a control character without holding it.
  const bool needs_escapes = printable(text) != text;
  std::string inner;
  for (const char c : text) {
    if (c == '\'') {
      inner += needs_escapes ? "\\x27" : "'\\''";
    } else {
      inner.append(c == '\\' && needs_escapes ? 2 : 1, c);
    }
  }
  return needs_escapes ? fmt::format("$'{}'", printable(inner)) : fmt::format("'{}'", inner);
}

std::string place_text(const Place& place) {
  std::string text = place.file;
  if (place.line) text += fmt::format(":{}", *place.line);
  if (place.record) text += fmt::format(": record {}", *place.record);
  if (!place.image.empty()) text += fmt::format(" ({})", place.image);
  std::vector<std::string> parts{text};
  const bool animal = !place.individual.empty() ||
                      (place.label.empty() && place.annotation.empty() && !place.keypoint.empty());
  if (!place.individual.empty()) parts.push_back("animal " + in_quotes(place.individual));
  if (place.object && !animal) {
    parts.push_back(
        fmt::format("object {}{}", *place.object, place.label.empty() ? "" : " " + in_quotes(place.label)));
  }
  if (!place.annotation.empty()) parts.push_back("annotation id " + place.annotation);
  if (place.point && place.keypoint.empty()) parts.push_back(fmt::format("keypoint {}", *place.point));
  if (place.point && !place.keypoint.empty())
    parts.push_back((animal ? "body part " : "keypoint ") + in_quotes(place.keypoint));
  if (place.offset) parts.push_back(fmt::format("byte {}", *place.offset));
  return join(parts, ", ");
}

std::string totals_text(const Summary& summary) {
  return fmt::format("{}, {}, {}", counted(summary.errors, "error"), counted(summary.warnings, "warning"),
                     counted(summary.notes, "note"));
}

std::string rule_totals_text(const Summary& summary) {
  std::string text;
  for (const auto& [rule, count] : summary.by_rule) text += fmt::format("{:>9}  {}\n", count, rule);
  return text;
}

std::string remarks_text(const std::vector<std::string>& remarks) {
  std::string text;
  for (const std::string& remark : remarks) text += printable(remark) + "\n";
  return text;
}

std::string dataset_text(const DatasetSummary& dataset) {
  const bool frames = dataset.format == "dlc";
  std::string text = fmt::format("{} ({}): {}", dataset.path, dataset.format,
                                 counted(dataset.images, frames ? "frame" : "image"));
  if (!frames) text += ", " + counted(dataset.objects, "object");
  if (frames || dataset.keypoints > 0) text += ", " + counted(dataset.keypoints, "labelled point");
  if (dataset.images > 0 && dataset.images_checked == 0) text += "; labels only";
  if (!dataset.label_map.empty()) text += "; classes from " + dataset.label_map;
  if (!dataset.model.empty()) {
    text += dataset.model_assumed ? fmt::format("; anchors of {} assumed", dataset.model)
                                  : "; for " + dataset.model;
  }
  return text;
}

std::string load_text(const DatasetSummary& dataset, const Load& load) {
  const auto share = [](std::uint64_t part, std::uint64_t whole, std::string_view noun) {
    return part == whole ? counted(whole, noun) : share_text(part, whole, noun);
  };
  std::string text = fmt::format("{}{}{} loads {} and {}", load.split, load.split.empty() ? "" : ": ",
                                 dataset.model, share(load.images, load.listed_images, "image"),
                                 share(load.objects, load.listed_objects, "object"));
  if (load.backgrounds > 0) text += fmt::format(" ({} as background)", counted(load.backgrounds, "image"));
  return text;
}

std::string fix_command(const Finding& finding, const Summary& summary, const ReportOptions& options) {
  if (finding.fix.empty()) return {};
  // These show only beside the other splits. A long list of paths stands once, in the summary's command.
  constexpr std::size_t kMostPaths = 50;
  if (finding.rule == RuleId("class-ids-differ") || finding.rule == RuleId("split-leak")) {
    if (options.paths.size() > kMostPaths) return {};
    return command(options.paths, summary.datasets, summary, options, finding.fix);
  }
  const DatasetSummary& dataset = summary.datasets.at(finding.dataset);
  const bool needs_map = finding.fix == "--relabel" && !dataset.label_map.empty() &&
                         std::ranges::count(options.shared_flags, "--label-map") == 0;
  return command(
      {dataset.path}, {&dataset, 1}, summary, options,
      needs_map ? fmt::format("--label-map {} {}", shell_word(dataset.label_map), finding.fix) : finding.fix);
}

std::string by_hand_text(const Summary& summary) {
  // Under a whole-dataset cause, no box is given a repair of its own.
  const bool normalizes = summary.errors_by_fix.contains(flags_for(Repair::normalize, {}));
  std::vector<std::string> parts;
  std::uint64_t total = 0;
  for (const auto& [rule, count] : summary.errors_by_hand) {
    if (normalizes && (rule.starts_with("box-") || rule == RuleId("keypoint-out-of-bounds"))) continue;
    parts.push_back(fmt::format("{} {}", with_commas(count), rule));
    total += count;
  }
  if (parts.empty()) return {};
  return fmt::format("{} a person: {}.", counted(total, "error needs", "errors need"), join(parts, ", "));
}

std::string fix_command(const Summary& summary, const ReportOptions& options) {
  std::set<std::string> fixes;
  for (const auto& [fix, count] : summary.errors_by_fix) fixes.insert(fix);
  if (summary.errors == 0 || options.fail_on.value_or(Severity::error) != Severity::error) {
    for (const auto& [fix, count] : summary.warnings_by_fix) fixes.insert(fix);
  }
  return fixes.empty() ? "" : command(options.paths, summary.datasets, summary, options, fix_flags(fixes));
}

std::string abridged(std::string_view text) {
  constexpr std::size_t kMostBytes = 600;
  return shortened(text, kMostBytes);
}

std::string finding_lines(const Finding& finding, const Summary& summary, const ReportOptions& options) {
  std::string text = fmt::format("{}: {}\neffect: {}", abridged(place_text(finding)),
                                 abridged(finding.message), printable(finding.consequence));
  if (const std::string command = fix_command(finding, summary, options); !command.empty())
    text += "\nfix: " + command;
  return text;
}

std::vector<std::string> scope_lines(const Summary& summary) {
  std::vector<std::string> lines;
  lines.reserve(summary.datasets.size() + summary.remarks.size());
  for (const DatasetSummary& dataset : summary.datasets)
    lines.push_back("Checked " + abridged(dataset_text(dataset)));
  for (const std::string& remark : summary.remarks) lines.push_back(abridged(remark));
  return lines;
}

std::string Style::of(Severity severity, std::string_view text) const {
  constexpr std::array<std::string_view, 3> kCodes{"1;36", "1;33", "1;31"};
  return wrap(kCodes.at(static_cast<std::size_t>(severity)), text);
}

std::string Style::wrap(std::string_view code, std::string_view text) const {
  return colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : std::string(text);
}

}  // namespace dsvalidate
