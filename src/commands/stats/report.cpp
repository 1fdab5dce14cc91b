#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "commands/stats/statistics.h"
#include "report/statistics.h"
#include "report/wording.h"

namespace dsvalidate {
namespace {

constexpr std::size_t kMostRows = 100;
constexpr std::size_t kMostSplitColumns = 6;
constexpr std::size_t kLongestName = 48;
constexpr double kBarWidth = 20;

/// The first column holds names, the last a bar or nothing, and those between them numbers.
using Row = std::vector<std::string>;

std::string bar(std::uint64_t part, std::uint64_t whole) {
  const double share = whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
  std::string text(static_cast<std::size_t>(std::ceil(kBarWidth * share)), '#');
  return text;
}

std::string name_cell(std::string_view name) { return shortened(name, kLongestName); }
std::string split_cell(const std::string& split) { return split.empty() ? "(no split)" : name_cell(split); }

std::string line_of(const Row& row, const std::vector<std::size_t>& widths) {
  std::string line = fmt::format("{:<{}}", row.front(), widths.front());
  for (std::size_t i = 1; i + 1 < row.size(); ++i) line += fmt::format("  {:>{}}", row[i], widths[i]);
  return row.back().empty() ? line : line + "  " + row.back();
}

/// The first row is the heading. A table with no other is left out.
std::string table(std::vector<Row> rows, const Style& style) {
  if (rows.size() < 2) return {};
  const std::size_t left_out = rows.size() - std::min(rows.size(), kMostRows + 1);
  rows.resize(rows.size() - left_out);
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text = "\n" + style.bold(line_of(rows.front(), widths)) + "\n";
  for (std::size_t i = 1; i < rows.size(); ++i) text += line_of(rows[i], widths) + "\n";
  if (left_out > 0)
    text += style.dim(fmt::format("... and {} more (--format json lists all)", with_commas(left_out))) + "\n";
  return text;
}

std::vector<Row> split_rows(const Statistics& statistics) {
  std::vector<Row> rows{{"Split", "images", "empty", "objects", "classes", "keypoints", ""}};
  const auto add = [&](const std::string& name, const SplitCounts& counts) {
    const auto used =
        std::ranges::count_if(counts.classes, [](const auto& entry) { return entry.second > 0; });
    rows.push_back({name, with_commas(counts.images), with_commas(counts.empty_images),
                    with_commas(counts.objects), with_commas(static_cast<std::uint64_t>(used)),
                    with_commas(counts.keypoints), ""});
  };
  for (const auto& [split, counts] : statistics.splits) add(split_cell(split), counts);
  if (statistics.splits.size() > 1) add("all", statistics.total);
  return rows;
}

std::vector<Row> class_rows(const Statistics& statistics) {
  const bool by_split = statistics.splits.size() > 1 && statistics.splits.size() <= kMostSplitColumns;
  const decltype(statistics.splits) none;
  const auto& columns = by_split ? statistics.splits : none;
  std::vector<Row> rows{{"Class"}};
  for (const auto& [split, counts] : columns) rows.back().push_back(split_cell(split));
  rows.back().insert(rows.back().end(), {"objects", "share", ""});
  const auto classes = ranked_classes(statistics.total);
  for (const auto& [name, objects] : classes) {
    Row& row = rows.emplace_back(Row{name_cell(name)});
    for (const auto& [split, counts] : columns) {
      const auto found = counts.classes.find(name);
      row.push_back(with_commas(found == counts.classes.end() ? 0 : found->second));
    }
    row.insert(row.end(), {with_commas(objects), percent(objects, statistics.total.objects),
                           bar(objects, classes.front().second)});
  }
  return rows;
}

std::vector<Row> histogram_rows(const char* title, const char* unit, std::span<const Bucket> buckets) {
  std::vector<Row> rows{{title, unit, "share", ""}};
  std::uint64_t total = 0;
  for (const Bucket& bucket : buckets) total += bucket.count;
  if (total == 0) return rows;
  const std::uint64_t most = std::ranges::max(buckets, {}, &Bucket::count).count;
  for (const Bucket& bucket : buckets) {
    rows.push_back({std::string(bucket.name), with_commas(bucket.count), percent(bucket.count, total),
                    bar(bucket.count, most)});
  }
  return rows;
}

std::vector<Row> image_size_rows(const Statistics& statistics) {
  std::vector<Row> rows{{"Image size", "images", "share", ""}};
  std::uint64_t rest = statistics.total.images;
  const auto add = [&](const std::string& name, std::uint64_t images) {
    rows.push_back({name, with_commas(images), percent(images, statistics.total.images), ""});
  };
  for (const auto& [size, images] : usual_image_sizes(statistics)) {
    add(fmt::format("{}x{}", size.width, size.height), images);
    rest -= images;
  }
  if (rest > 0 && rows.size() > 1) add("other or unknown", rest);
  return rows;
}

std::vector<Row> point_rows(const std::vector<PointCoverage>& points) {
  std::vector<Row> rows{{"Keypoint", "labelled", "occluded", "coverage", ""}};
  for (const PointCoverage& point : points) {
    rows.push_back({name_cell(point.name), with_commas(point.labelled), with_commas(point.occluded),
                    percent(point.labelled, point.objects), bar(point.labelled, point.objects)});
  }
  return rows;
}

}  // namespace

std::string stats_text(const Statistics& statistics, const Summary& summary, bool colour) {
  const Style style(colour);
  std::string text;
  for (DatasetSummary dataset : summary.datasets) {
    dataset.model.clear();  // No figure here depends on it.
    text += printable(dataset_text(dataset)) + "\n";
  }
  text += table(split_rows(statistics), style) + table(class_rows(statistics), style);
  if (statistics.total.images > 0) {
    const ObjectsPerImage spread = objects_per_image(statistics);
    text += table(histogram_rows("Objects per image", "images", spread.histogram), style);
    text += fmt::format("least {}, median {}, mean {:.1f}, most {}\n", spread.least, spread.median,
                        spread.mean, spread.most);
  }
  const BoxStatistics& boxes = statistics.boxes;
  text += table(image_size_rows(statistics), style);
  text += table(histogram_rows("Box size", "boxes", boxes.by_pixels), style);
  text += table(histogram_rows("Box size, of the image", "boxes", boxes.by_share), style);
  text += table(histogram_rows("Box width:height", "boxes", boxes.by_shape), style);
  text += table(point_rows(statistics.points), style);

  std::string closing = remarks_text(summary.remarks);
  if (boxes.invalid > 0) {
    closing += fmt::format("Sizes and shapes leave out {}.\n",
                           counted(boxes.invalid, "invalid box", "invalid boxes"));
  }
  if (summary.errors > 0)
    closing += "The data has errors, which can skew these figures: run `dsvalidate lint`.\n";
  return closing.empty() ? text : text + "\n" + closing;
}

}  // namespace dsvalidate
