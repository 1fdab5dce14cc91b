#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <unordered_set>

#include "base/path.h"
#include "base/text.h"
#include "formats/dlc/project.h"
#include "formats/dlc/table.h"
#include "formats/layout.h"
#include "image/probe.h"

namespace dsvalidate::dlc {
namespace {

std::optional<Problem> check_name(const Project& project, const Location& location, const std::string& file) {
  if (!location.in_project) return std::nullopt;
  const bool known = project.has_usable_config();
  const std::string expected = known ? project.config->label_stem() : "CollectedData_SCORER";
  const std::string_view stem = original_stem(file);
  // With no config this may be another tool's project, whose one table lies anywhere.
  const bool right = known ? stem == expected : stem.starts_with("CollectedData");
  if (right && (!known || !location.video.empty())) return std::nullopt;
  std::string video = location.video;
  if (video.empty())
    video = known && project.config->videos.size() == 1 ? project.config->videos[0] : "VIDEO";
  return Problem{
      .rule = "dlc-file-name",
      .message = fmt::format("DeepLabCut does not read this file: it looks only for labeled-data/{}/{}.h5",
                             video, expected)};
}

/// The image's size, or no bound at all when it cannot be had.
Size bounds_of(FileSystem& fs, const std::string& image) {
  const ImageInfo info = is_file(fs, image) ? probe_image(*fs.open(image)) : ImageInfo{};
  constexpr double kUnknown = std::numeric_limits<double>::infinity();
  return info.has_size() ? info.stored_size() : Size{kUnknown, kUnknown};
}

/// The rule that a point breaks, if any.
RuleId rule_for(const Value& x, const Value& y, Size bounds) {
  if (is_empty(x) && is_empty(y)) return {};
  if (std::isinf(x.number) || std::isinf(y.number)) return "keypoint-not-finite";
  if (is_empty(x) || is_empty(y)) return "keypoint-half-labelled";
  const bool inside = x.number > 0 && y.number > 0 && x.number < bounds.width && y.number < bounds.height;
  return inside ? RuleId() : RuleId("keypoint-out-of-bounds");
}

}  // namespace

std::vector<Problem> check_location(const Project& project, const Location& location, const std::string& file,
                                    bool has_h5) {
  if (auto problem = check_name(project, location, file)) return {std::move(*problem)};
  if (location.video.empty()) return {};
  std::vector<Problem> problems;
  if (!has_h5 && original_stem(file).starts_with("CollectedData_")) {
    problems.push_back({.rule = "dlc-h5-missing",
                        .message = fmt::format(
                            "there is no {}.h5 beside it, and DeepLabCut reads only that; back up the CSV "
                            "and run deeplabcut.convertcsv2h5(\"config.yaml\") before you open the "
                            "labelling window",
                            path::stem(file))});
  }
  if (!project.accounted_videos.empty() && !project.accounted_videos.contains(location.video)) {
    problems.push_back(
        {.rule = "dlc-folder-unused",
         .message = fmt::format("no video under video_sets in config.yaml is called {}, so this folder is "
                                "left out of training; add the video with deeplabcut.add_new_videos",
                                in_quotes(location.video))});
  }
  return problems;
}

std::vector<Problem> check_header(const Project& project, const Table& table, const Header& header) {
  std::vector<Problem> problems;
  if (!header.fault.empty()) problems.push_back({.rule = "file-malformed", .message = header.fault});
  if (header.likelihoods) {
    const bool per_video = lacks_frame_paths(table);
    problems.push_back(
        {.rule = "dlc-predictions",
         .message =
             per_video
                 ? "this is a network's predictions for a video, with likelihood columns, and not "
                   "labels; to make labels of some, run deeplabcut.extract_outlier_frames and refine them"
                 : "it has likelihood columns, as a network's predictions do, and labels may hold only x "
                   "and y; delete those columns from the CSV and run deeplabcut.convertcsv2h5, or upgrade "
                   "DeepLabCut",
         .variant = per_video ? "video" : "columns"});
    if (per_video) return problems;
  }
  if (!project.has_usable_config()) return problems;
  if (const auto found = departures(*project.config, table, header); !found.messages.empty()) {
    problems.push_back({.rule = "dlc-config-mismatch",
                        .message = join(found.messages, "; "),
                        .variant = found.skipped ? "skipped"
                                   : found.stops ? "stops"
                                                 : "lost"});
  }
  return problems;
}

bool lacks_frame_paths(const Table& table) {
  return !table.rows.empty() && std::ranges::all_of(table.rows, [](const Row& row) {
    return row.path.find_first_not_of("0123456789.") == std::string::npos;
  });
}

std::optional<Problem> check_frame_paths(const Location& location, const Table& table) {
  const std::string expected =
      fmt::format("{}/{}", kLabeledData, location.video.empty() ? "VIDEO" : location.video);
  if (lacks_frame_paths(table)) {
    return Problem{.rule = "file-malformed",
                   .message = fmt::format(
                       "the rows start with numbers, such as {}, and each must start with the path of "
                       "its image, such as {}/img001.png",
                       in_quotes(table.rows[0].path), expected)};
  }
  const auto here = [&](const Row& row) { return path::name(path::parent(row.path)) == location.video; };
  if (location.video.empty() || table.rows.empty() || std::ranges::any_of(table.rows, here))
    return std::nullopt;
  return Problem{
      .rule = "dlc-file-name",
      .message = fmt::format("the file lies in {}, but its rows send DeepLabCut to {} for the frames; if the "
                             "folder was renamed, give it its old name back",
                             in_quotes(expected), in_quotes(path::parent(table.rows[0].path)))};
}

std::optional<Problem> check_unlisted(const std::string& video, const std::vector<FolderEntry>& entries,
                                      const std::vector<const Table*>& tables) {
  std::unordered_set<std::string_view> listed;
  for (const Table* table : tables) {
    for (const Row& row : table->rows) listed.insert(path::name(row.path));
  }
  std::vector<std::string> names;
  for (const FolderEntry& entry : entries) {
    if (entry.kind == FileKind::file && !listed.contains(entry.name) && layout::is_image_name(entry.name)) {
      names.push_back(entry.name);
    }
  }
  if (names.empty()) return std::nullopt;
  return Problem{.rule = "frame-unlisted",
                 .message = fmt::format("the folder {} has {} with no row of labels ({}); label them with "
                                        "deeplabcut.label_frames if they are meant for training",
                                        in_quotes(video), counted(names.size(), "frame"), some_of(names))};
}

std::vector<Sample> bad_points_in_h5(FileSystem& fs, const LabelPair& pair, const Location& location) {
  const Table& h5 = pair.h5->table;
  const Table& csv = pair.csv->table;
  const Matching matching(h5, csv);
  const Header header = read_header(h5);
  std::vector<Sample> notices;
  for (std::size_t row = 0; row < h5.rows.size(); ++row) {
    Sample notice{
        .kind = Sample::Kind::notice, .file = *pair.files.h5, .record = row, .image = h5.rows[row].path};
    std::optional<Size> bounds;
    for (const Animal& animal : header.animals) {
      for (const Animal::Point& point : animal.points) {
        const Value& x = h5.at(row, point.x);
        const Value& y = h5.at(row, point.y);
        if (agree(x, matching.cell_in(csv, row, point.x)) && agree(y, matching.cell_in(csv, row, point.y)))
          continue;
        if (!bounds) bounds = bounds_of(fs, path::join(location.root, notice.image));
        const RuleId rule = rule_for(x, y, *bounds);
        if (rule.empty()) continue;
        notice.problems.push_back(
            {.rule = rule,
             .message = fmt::format("in the .h5 alone, {} has x {} and y {}; settle the difference "
                                    "from the CSV first, with --sync-from",
                                    in_quotes(h5.columns[point.x].point_name()), cell_text(x), cell_text(y)),
             .effect = Effect::silently_wrong,
             .consequence = "DeepLabCut leaves the point out of the training dataset, and does not say so"});
      }
    }
    if (!notice.problems.empty()) notices.push_back(std::move(notice));
  }
  return notices;
}

}  // namespace dsvalidate::dlc
