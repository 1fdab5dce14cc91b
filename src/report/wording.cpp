#include "report/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "io/url.h"
#include "model/fix_flags.h"
#include "model/text.h"
#include "report/escape.h"

namespace dsvalidate {
namespace {

std::string command(const std::vector<std::string>& paths, std::span<const DatasetSummary> datasets,
                    const ReportOptions& options, std::string_view flags, const std::string& label_map = {}) {
  // A cluster fixes nothing else.
  const bool records =
      std::ranges::all_of(datasets, [](auto& dataset) { return dataset.format == "tfrecord"; });
  const bool remote = (options.on_cluster && records) || std::ranges::any_of(paths, path::is_url);
  std::string text = remote ? "dsvalidate-dask fix" : "dsvalidate fix";
  for (const std::string& path : paths) {
    // A stream has no file to fix.
    if (path == "-") return {};
    text += " " + shell_word(path.starts_with('-') ? "./" + path : path);
  }
  for (const std::string& word : options.shared_flags) text += " " + shell_word(word);
  if (!label_map.empty() && std::ranges::count(options.shared_flags, "--label-map") == 0) {
    text += " --label-map " + shell_word(label_map);
  }
  return fmt::format("{} {}", text, flags);
}

}  // namespace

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

std::string fix_command(const Finding& finding, const Summary& summary, const ReportOptions& options) {
  if (finding.fix.empty()) return {};
  const DatasetSummary& dataset = summary.datasets.at(finding.dataset);
  return command({dataset.path}, {&dataset, 1}, options, finding.fix,
                 finding.fix == "--relabel" ? dataset.label_map : "");
}

std::string fix_command(const Summary& summary, const ReportOptions& options) {
  std::set<std::string> fixes;
  for (const auto& [fix, count] : summary.by_fix) fixes.insert(fix);
  return fixes.empty() ? "" : command(options.paths, summary.datasets, options, fix_flags(fixes));
}

std::string Style::of(Severity severity, std::string_view text) const {
  constexpr std::array<std::string_view, 3> kCodes{"1;36", "1;33", "1;31"};
  return wrap(kCodes.at(static_cast<std::size_t>(severity)), text);
}

std::string Style::wrap(std::string_view code, std::string_view text) const {
  return colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : std::string(text);
}

}  // namespace dsvalidate
