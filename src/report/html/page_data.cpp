// The JSON that the HTML page's script draws from.
#include "dsvalidate/rules.h"
#include "report/html/html.h"
#include "report/json.h"
#include "report/statistics.h"
#include "report/wording.h"

namespace dsvalidate::html {
namespace {

constexpr std::size_t kLongestName = 80;
constexpr std::size_t kLongestSentence = 500;
constexpr std::size_t kMostLines = 200;
constexpr std::size_t kMostBars = 1500;

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view chunk = bytes.substr(at, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < 3; ++i)
      bits = bits << 8U | (i < chunk.size() ? static_cast<unsigned char>(chunk[i]) : 0U);
    for (std::size_t i = 0; i < 4; ++i) text += i <= chunk.size() ? kDigits[bits >> (18 - 6 * i) & 63U] : '=';
  }
  return text;
}

std::string name_text(std::string_view name) { return shown_text(name, kLongestName); }
std::string sentence_text(std::string_view text) { return shown_text(text, kLongestSentence); }

/// {"items": the first `most`, each through `convert`; "more": how many are left out}.
template <typename Items, typename Convert>
Json capped(const Items& items, std::size_t most, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) {
    if (list.size() == most) break;
    list.push_back(convert(item));
  }
  return {{"more", items.size() - list.size()}, {"items", list}};
}

Json example_json(const ShownFinding& example) {
  const Finding& finding = example.finding;
  Json object{{"severity", finding.severity},
              {"subject", name_text(subject_of(finding))},
              {"place", sentence_text(place_text(finding))},
              {"message", sentence_text(finding.message)},
              {"fix", finding.fix}};
  const Illustration& pictures = example.pictures;
  if (!pictures.before.empty()) object["before"] = base64(pictures.before);
  if (!pictures.after.empty()) object.update({{"after", base64(pictures.after)}, {"fix", pictures.fix}});
  return object;
}

Json rule_json(const RuleGroup& group) {
  const Finding& worst = group.examples.front().finding;
  const Rule* rule = find_rule(group.rule);
  Json subjects = Json::array();
  for (const auto& [name, counts] : group.by_subject)
    subjects.push_back({{"name", name_text(name)}, {"counts", counts}});
  Json examples = Json::array();
  for (const ShownFinding& example : group.examples) examples.push_back(example_json(example));
  return {{"id", group.rule},
          {"summary", rule != nullptr ? rule->summary : ""},
          {"effect", name_of(worst.effect)},
          {"consequence", worst.consequence},
          {"counts", group.counts},
          {"subjects", std::move(subjects)},
          {"examples", std::move(examples)}};
}

Json histogram_json(std::span<const Bucket> buckets) {
  return capped(buckets, kMostBars,
                [](const Bucket& bucket) { return Json{{"name", bucket.name}, {"count", bucket.count}}; });
}

Json anchors_json(const AnchorMap& map) {
  const auto size_json = [](Size size) { return Json::array({size.width, size.height}); };
  return {{"model", name_text(map.model)},
          {"assumed", map.assumed},
          {"image", map.image ? size_json(*map.image) : Json()},
          {"minIou", map.min_iou},
          {"matchedIou", map.matched_iou},
          {"shapes", capped(map.shapes, kMostBars, size_json)},
          {"reach", map.reach}};
}

Json boxes_json(const Statistics& statistics) {
  const BoxStatistics& boxes = statistics.boxes;
  return {{"invalid", boxes.invalid},
          {"octaves", ShapeGrid::kOctaves},
          {"side", ShapeGrid::kSide},
          {"grid", boxes.grid},
          {"byPixels", histogram_json(boxes.by_pixels)},
          {"byShape", histogram_json(boxes.by_shape)},
          {"anchors", statistics.anchors ? anchors_json(*statistics.anchors) : Json()}};
}

Json statistics_json(const Statistics& statistics) {
  const auto split_json = [](const auto& split) {
    const SplitCounts& counts = split.second;
    return Json{{"name", name_text(split.first)},
                {"images", counts.images},
                {"empty", counts.empty_images},
                {"objects", counts.objects}};
  };
  const auto class_json = [](const auto& entry) {
    return Json{{"name", name_text(entry.first)}, {"count", entry.second}};
  };
  const auto point_json = [](const PointCoverage& point) {
    return Json{{"name", name_text(point.name)}, {"count", point.labelled}, {"of", point.objects}};
  };
  return {{"objects", statistics.total.objects},
          {"splits", capped(statistics.splits, kMostLines, split_json)},
          {"classes", capped(ranked_classes(statistics.total), kMostBars, class_json)},
          {"parts", capped(statistics.points, kMostBars, point_json)},
          {"objectsPerImage", histogram_json(objects_per_image(statistics).histogram)},
          {"boxes", boxes_json(statistics)}};
}

}  // namespace

const std::string& subject_of(const Finding& finding) {
  return finding.label.empty() ? finding.keypoint : finding.label;
}

std::string shown_text(std::string_view text, std::size_t bytes) {
  // Cut twice, since escapes make a text longer.
  return shortened(printable(text.substr(0, bytes + 4)), bytes);
}

std::string page_data(const std::vector<RuleGroup>& groups, const Statistics& statistics,
                      const Summary& summary) {
  Json rules = Json::array();
  for (const RuleGroup& group : groups) rules.push_back(rule_json(group));
  const auto dataset_line = [](const DatasetSummary& dataset) {
    std::string text = dataset_text(dataset);
    for (const Load& load : dataset.loads) text += ". " + load_text(dataset, load);
    return sentence_text(text);
  };
  const Json data{{"rules", std::move(rules)},
                  {"datasets", capped(summary.datasets, kMostLines, dataset_line)},
                  {"remarks", capped(summary.remarks, kMostLines, sentence_text)},
                  {"statistics", statistics_json(statistics)}};
  std::string text;
  for (const char c : dump(data)) {
    text += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  }
  return text;
}

}  // namespace dsvalidate::html
