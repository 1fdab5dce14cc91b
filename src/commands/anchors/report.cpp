// The output of `anchors`. Programs depend on the names in the JSON: add to them, and never change one.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "commands/anchors/coverage.h"
#include "report/json.h"
#include "report/wording.h"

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

constexpr std::size_t kShownClasses = 20;

/// A side under a pixel must not read as none.
std::string pixels(Size size) {
  return fmt::format("{:.0f}x{:.0f}", std::max(size.width, 1.0), std::max(size.height, 1.0));
}

std::string counted_boxes(std::uint64_t count) { return counted(count, "box", "boxes"); }

std::string values_text(const std::vector<std::string>& values, bool is_list) {
  if (values.empty()) return "not set";
  return is_list ? fmt::format("[{}]", join(values, ", ")) : values.front();
}

/// In characters, which is near enough to columns.
std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
}

class TextReport {
 public:
  TextReport(const AnchorCoverage& coverage, bool colour) : coverage_(coverage), style_(colour) {}

  std::string write() {
    write_present();
    write_table("class", coverage_.by_class, kShownClasses);
    write_table("size in the input", coverage_.by_size, coverage_.by_size.size());
    write_proposal();
    write_limits();
    write_remarks();
    return std::move(out_);
  }

 private:
  void line(std::string_view text = {}) { out_.append(text).push_back('\n'); }
  bool proposes() const { return !coverage_.changes.empty(); }

  std::string matched_text(std::uint64_t matched) const {
    const std::uint64_t all = coverage_.total.boxes;
    return style_.bold(fmt::format("{} of {} ({})", matched, counted_boxes(all), percent(matched, all)));
  }

  void write_smallest(const AnchorFigures& figures) {
    if (!figures.smallest_box) return;
    const Size box = *figures.smallest_box;
    const Size part{box.width / coverage_.content.width, box.height / coverage_.content.height};
    const std::optional<Size>& image = coverage_.usual_image;
    const std::string in_image =
        image ? fmt::format("{} px of a {} image",
                            pixels({part.width * image->width, part.height * image->height}), pixels(*image))
              : fmt::format("{:.1f}% by {:.1f}% of an image", part.width * 100, part.height * 100);
    line(fmt::format("  smallest box that can match: {} px of the input, or {}", pixels(box), in_image));
  }

  void write_present() {
    line(style_.bold(
        printable(fmt::format("{} against {}", join(coverage_.datasets, ", "), coverage_.model))));
    const std::string source =
        coverage_.usual_image ? fmt::format(", for a {} image", pixels(*coverage_.usual_image)) : "";
    line(fmt::format("  {} on an input of {}{}", counted(coverage_.before.count, "anchor"),
                     pixels(coverage_.input), source));
    line(
        fmt::format("  matched at IoU {:g}: {}", coverage_.threshold, matched_text(coverage_.total.matched)));
    write_smallest(coverage_.before);
  }

  void write_table(std::string_view title, const std::vector<MatchTally>& rows, std::size_t most) {
    const std::size_t shown = std::min(rows.size(), most);
    std::vector<std::string> names;
    std::size_t width = title.size();
    for (std::size_t i = 0; i < shown; ++i) {
      constexpr std::size_t kLongestName = 40;
      const std::string& name = rows[i].name;
      names.push_back(printable(
          name.empty() || name.size() > kLongestName || trim(name) != name ? in_quotes(name) : name));
      width = std::max(width, width_of(names.back()));
    }
    const auto row = [&](std::string_view name, std::string_view count, std::string_view now,
                         std::string_view after) {
      return fmt::format("  {}{:{}} {:>9} {:>9}{}", name, "", width - width_of(name), count, now,
                         proposes() ? fmt::format(" {:>9}", after) : "");
    };
    line();
    line(style_.dim(row(title, "boxes", "matched", "proposed")));
    for (std::size_t i = 0; i < shown; ++i) {
      const MatchTally& tally = rows[i];
      line(row(names[i], std::to_string(tally.boxes), percent(tally.matched, tally.boxes),
               percent(tally.matched_after, tally.boxes)));
    }
    if (shown < rows.size())
      line(fmt::format("  and {} more; --format json lists them all", rows.size() - shown));
  }

  void write_proposal() {
    line();
    if (!proposes()) {
      line(coverage_.total.matched == coverage_.total.boxes
               ? style_.good("Every box is matched, so the anchors need no change.")
               : "The search found no settings that match more boxes with at most twice the anchors.");
      if (!coverage_.written.empty())
        line(fmt::format("Wrote {}, an unchanged copy.", printable(coverage_.written)));
      return;
    }
    line(style_.bold("Proposed anchors"));
    line(fmt::format("  {}, with the same input and matcher", counted(coverage_.after.count, "anchor")));
    line(fmt::format("  matched at IoU {:g}: {}", coverage_.threshold,
                     matched_text(coverage_.total.matched_after)));
    write_smallest(coverage_.after);
    line();
    for (const SettingChange& change : coverage_.changes) {
      line(fmt::format("  {}: {}  {}", change.field, values_text(change.after, change.is_list),
                       style_.dim("# was " + values_text(change.before, change.is_list))));
    }
    line();
    line("They are fitted to these boxes alone. Objects of other sizes or shapes may match less well.");
    if (!coverage_.written.empty()) {
      line(fmt::format(
          "Wrote {}. Train it in a new model folder: the old anchors' prediction heads do not fit.",
          printable(coverage_.written)));
    } else if (!coverage_.config.empty()) {
      line(fmt::format("--write-config FILE writes {} with these values.", printable(coverage_.config)));
    }
  }

  void write_limits() {
    const BetweenAnchors& between = coverage_.between;
    if (between.boxes == 0) return;
    line(fmt::format(
        "Too narrow for anchors that are {:.3g} px apart, whatever their shape: {}. Only a larger input or "
        "tiling the images will help; about {:.1f} times the resolution suits the median one.",
        between.stride, counted_boxes(between.boxes), std::ceil(between.enlargement * 10) / 10));
  }

  void write_remarks() {
    if (coverage_.model_assumed)
      line(fmt::format("No model was named, so {} was assumed; name yours with --model or --pipeline.",
                       coverage_.model));
    if (coverage_.invalid > 0)
      line(fmt::format("Left out for having an error: {}.", counted_boxes(coverage_.invalid)));
    if (coverage_.unsized > 0)
      line(fmt::format("Left out for want of the image's size: {}.", counted_boxes(coverage_.unsized)));
    for (const std::string& remark : coverage_.remarks) line(printable(remark));
  }

  const AnchorCoverage& coverage_;
  Style style_;
  std::string out_;
};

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

std::string anchors_text(const AnchorCoverage& coverage, bool colour) {
  return TextReport(coverage, colour).write();
}

}  // namespace dsvalidate
