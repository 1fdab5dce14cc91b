// The JSON of `anchors`. Programs depend on these names: add to them, and never change one.
#include "report/anchors_report.h"
#include "report/json_document.h"

namespace dsvalidate {
namespace {

Json size_json(Size size) { return {{"width", size.width}, {"height", size.height}}; }

/// The keys that the model's own anchors and the proposed ones both have.
void put_figures(Json& object, const AnchorCoverage& coverage, const AnchorFigures& figures,
                 std::uint64_t MatchTally::* matched) {
  const auto rows = [&](const std::vector<MatchTally>& tallies) {
    Json list = Json::array();
    for (const MatchTally& tally : tallies)
      list.push_back({{"name", tally.name}, {"boxes", tally.boxes}, {"matched", tally.*matched}});
    return list;
  };
  object["matched"] = coverage.total.*matched;
  object["anchor_count"] = figures.count;
  if (figures.smallest_box) object["smallest_box"] = size_json(*figures.smallest_box);
  object["by_class"] = rows(coverage.by_class);
  object["by_size"] = rows(coverage.by_size);
}

Json proposal_json(const AnchorCoverage& coverage) {
  Json proposal = Json::object();
  put_figures(proposal, coverage, coverage.after, &MatchTally::matched_after);
  for (const SettingChange& change : coverage.changes) {
    // Numbers, truth values and lists are spelled alike in a config and in JSON.
    Json values = Json::array();
    for (const std::string& value : change.after) values.push_back(Json::parse(value));
    proposal["settings"][change.field] = change.is_list ? values : values.front();
  }
  return proposal;
}

}  // namespace

std::string anchors_json(const AnchorCoverage& coverage) {
  Json object{{"schema", kSchema},
              {"datasets", coverage.datasets},
              {"model", coverage.model},
              {"model_assumed", coverage.model_assumed},
              {"threshold", coverage.threshold},
              {"input_size", size_json(coverage.input)},
              {"boxes", coverage.total.boxes},
              {"left_out", coverage.invalid + coverage.unsized}};
  if (coverage.usual_image) object["image_size"] = size_json(*coverage.usual_image);
  put_figures(object, coverage, coverage.before, &MatchTally::matched);
  if (!coverage.changes.empty()) object["proposal"] = proposal_json(coverage);
  if (const BetweenAnchors& between = coverage.between; between.boxes > 0) {
    object["needs_larger_input"] = {{"boxes", between.boxes}, {"factor", between.enlargement}};
  }
  if (!coverage.written.empty()) object["written"] = coverage.written;
  object["remarks"] = coverage.remarks;
  if (!coverage.best_iou.empty()) object["best_iou"] = coverage.best_iou;  // NaN is written as null.
  return dump(object) + "\n";
}

}  // namespace dsvalidate
