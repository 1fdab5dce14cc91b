#include "commands/show/show.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <set>

#include "base/parallel.h"
#include "base/path.h"
#include "base/text.h"
#include "commands/show/lettering.h"
#include "commands/show/scene.h"
#include "fix/plan.h"
#include "formats/layout.h"
#include "fs/file_tools.h"
#include "lint/findings.h"
#include "lint/run.h"
#include "model/rules.h"

namespace dsvalidate {
namespace {

struct Pick {
  Severity worst = Severity::note;
  std::string name;
  Scene scene;
  std::optional<Scene> after;
};

/// What the forks of one pass share.
struct Selection {
  const ShowOptions& wanted;
  std::string replaced;  ///< The real path of the output, if that is a file already.
  /// Findings that span samples, from an earlier pass.
  std::vector<Finding> late;
  std::vector<FixPlan> plans;  ///< One for each dataset, with ShowOptions::after_fix.
  /// A sample must be at least this bad, as a Severity, to be among the first `limit`. It spares loading the
  /// images of the others.
  std::atomic<int> bar = 0;
};

bool is_named(const Sample& sample, const std::string& wanted) {
  const std::string name = path::forward_slashes(wanted);
  for (const std::string* given : {&sample.image, &sample.image_file}) {
    const std::string full = "/" + path::forward_slashes(*given);
    if (full.ends_with("/" + name) || path::stem(full) == name) return true;
  }
  return false;
}

/// Only letters, digits, '-' and '_' survive, so no name can lead out of the output folder.
std::string file_stem(const Sample& sample) {
  std::string stem(path::stem(path::forward_slashes(sample.image)).substr(0, 80));
  const auto is_plain = [](char c) { return ascii::is_alphanumeric(c) || c == '-'; };
  std::ranges::replace_if(stem, std::not_fn(is_plain), '_');
  if (sample.record) return fmt::format("record{}{}{}", *sample.record, stem.empty() ? "" : "_", stem);
  return stem.empty() ? "sample" : stem;
}

/// Under the guards of a real fix, so that no picture promises a repair that would be declined.
std::vector<FixPlan> plans_for_pictures(FileSystem& fs, const Options& options) {
  Repairs repairs;
  for (const RepairFlag& repair : repair_flags())
    repairs.*repair.asked = repair.in_all && !is_mend(repair.repair);
  Workload workload = discover_for_lint(fs, options);
  Environment environment(fs, options, workload);
  return plan_fixes(repairs, workload, environment).plans;
}

/// What the fixed sample still has of the rules of `before`.
std::vector<Finding> findings_left(const SampleView& fixed, std::span<const Finding> before) {
  Problems problems = fixed.sample.problems;
  check_sample(fixed.sample, fixed.canvas, fixed.context, problems);
  std::vector<Finding> left;
  for (const Problem& problem : problems) {
    const auto like = std::ranges::find(before, std::string_view(problem.rule), &Finding::rule);
    if (like == before.end()) continue;
    left.push_back(finding_in_sample(problem, {.severity = like->severity}, fixed.job.dataset, fixed.sample));
  }
  return left;
}

Scene scene_after_fix(const SampleView& view, std::span<const Finding> findings, const FixPlan& plan) {
  const SampleFix fix = fix_sample(view.sample, {}, plan, view.context);
  const Canvas canvas = canvas_of(fix.fixed, view.context.storage);
  const SampleView fixed{view.fs, view.job, view.dataset, fix.fixed, canvas, {}, view.context};
  Scene scene = scene_of(fixed, findings_left(fixed, findings));
  scene.title = fix.edits.empty() ? "fix --all moves nothing here" : "after fix --all";
  for (const Refusal& refusal : fix.refusals) {
    const std::string subject = refusal.object ? fmt::format("object {}: ", *refusal.object) : "";
    scene.notes.push_back({fmt::format("left alone by {}", refusal.action), subject + refusal.reason});
  }
  return scene;
}

bool lacks_font(const Scene& scene) {
  return !lettering::has_glyphs(scene.title) ||
         std::ranges::any_of(scene.figures, [](const Scene::Figure& figure) {
           return !lettering::has_glyphs(figure.label) ||
                  !std::ranges::all_of(figure.points, lettering::has_glyphs, &Scene::Point::name);
         });
}

/// Whether two real folders are the same one, or those of two splits.
bool are_kin(FileSystem& fs, const std::string& one, const std::string& other) {
  const auto is_split = [&](const std::string& folder) { return !layout::split_of(fs, folder).empty(); };
  return one == other ||
         (is_split(one) && is_split(other) && path::within(other, path::parent(path::parent(one))));
}

class Picker final : public Survey {
 public:
  explicit Picker(Selection& selection) : selection_(selection) {}

  std::unique_ptr<Survey> fork() const override { return std::make_unique<Picker>(selection_); }

  void add(const SampleView& view) override {
    const Sample& sample = view.sample;
    const ShowOptions& wanted = selection_.wanted;
    refuse_to_replace_image(view);
    if (sample.kind != Sample::Kind::image && sample.objects.empty()) return;
    if (wanted.record && sample.record != wanted.record) return;
    if (!wanted.image.empty() && !is_named(sample, wanted.image)) return;
    const std::vector<Finding> findings = findings_to_draw(view);
    if (!wanted.rule.empty() && findings.empty()) return;

    ++matches;
    Severity worst = Severity::note;
    for (const Finding& finding : findings) worst = std::max(worst, finding.severity);
    if (static_cast<int>(worst) < selection_.bar || !has_room_for(worst)) return;
    Pick pick{worst, file_stem(sample), scene_of(view, findings)};
    if (wanted.after_fix) pick.after = scene_after_fix(view, findings, selection_.plans.at(view.dataset));
    keep(std::move(pick));
  }

  void merge(Survey& batch) override {
    auto& other = static_cast<Picker&>(batch);
    matches += other.matches;
    for (Pick& pick : other.picks) keep(std::move(pick));
    if (picks.size() == selection_.wanted.limit) selection_.bar = static_cast<int>(picks.back().worst) + 1;
  }

  std::vector<Pick> picks;  ///< The worst first, then in dataset order.
  std::uint64_t matches = 0;

 private:
  void refuse_to_replace_image(const SampleView& view) const {
    const std::string& replaced = selection_.replaced;
    const std::string& image = view.sample.image_file;
    if (replaced.empty() || image.empty()) return;
    // An image without labels is known only by the company that it keeps.
    const bool beside = !replaced.ends_with(".show.png") &&
                        are_kin(view.fs, view.fs.real_path(path::parent(image)), path::parent(replaced));
    if (!beside && view.fs.info(image) != view.fs.info(replaced)) return;
    throw Error(fmt::format("{} is an image of the dataset; name another output", selection_.wanted.output));
  }

  std::vector<Finding> findings_to_draw(const SampleView& view) const {
    const std::string& rule = selection_.wanted.rule;
    std::vector<Finding> findings;
    for (const Finding& finding : view.findings) {
      // Labels are often looked at without their images. The title then says so.
      if (rule.empty() ? finding.rule != RuleId("image-missing") : finding.rule == rule)
        findings.push_back(finding);
    }
    for (const Finding& finding : selection_.late) {
      const bool here = finding.dataset == view.dataset && finding.record == view.sample.record &&
                        finding.image == view.sample.image &&
                        finding.file == place_in(view.job.dataset, view.sample).file;
      if (here) findings.push_back(finding);
    }
    return findings;
  }

  bool has_room_for(Severity worst) const {
    return picks.size() < selection_.wanted.limit || worst > picks.back().worst;
  }

  void keep(Pick pick) {
    const auto milder =
        std::ranges::find_if(picks, [&](const Pick& other) { return other.worst < pick.worst; });
    picks.insert(milder, std::move(pick));
    if (picks.size() > selection_.wanted.limit) picks.pop_back();
  }

  Selection& selection_;
};

std::string why_none(const ShowOptions& wanted, const Summary& summary) {
  const auto has_records = [](const DatasetSummary& dataset) { return dataset.format == "tfrecord"; };
  if (wanted.record && std::ranges::none_of(summary.datasets, has_records)) {
    return "--record is for TFRecords; name a sample of this dataset with --image";
  }
  std::vector<std::string> terms;
  if (wanted.record) terms.push_back(fmt::format("is record {}", *wanted.record));
  if (!wanted.image.empty()) terms.push_back("has the image " + in_quotes(wanted.image));
  if (!wanted.rule.empty()) terms.push_back("has a finding of " + wanted.rule);
  if (terms.size() == 1 && summary.by_rule.contains(wanted.rule)) {
    return fmt::format("the findings of {} are not about one sample; `dsvalidate lint` lists them",
                       wanted.rule);
  }
  return terms.empty() ? "there is no sample to draw" : "no sample " + join(terms, " and ");
}

std::vector<Pick> pick_samples(const Options& options, const ShowOptions& wanted, std::uint64_t& matches) {
  FileSystem& fs = local_file_system();
  Selection selection{.wanted = wanted,
                      .replaced = is_file(fs, wanted.output) ? fs.real_path(wanted.output) : ""};
  if (wanted.after_fix) selection.plans = plans_for_pictures(fs, options);
  std::vector<Finding> of_rule;
  std::uint64_t rule_matches = 0;
  const FindingSink gather = [&](const Finding& finding) {
    if (finding.rule != wanted.rule || (finding.image.empty() && !finding.record)) return;
    if (wanted.record && finding.record != wanted.record) return;
    if (!wanted.image.empty() && !is_named({.image = finding.image}, wanted.image)) return;
    if (rule_matches++ < wanted.limit) of_rule.push_back(finding);
  };
  Picker picker(selection);
  const Summary summary = lint(options, gather, picker);
  matches = picker.matches;
  if (picker.picks.empty() && !of_rule.empty()) {
    // Duplicates and leaks are known only after the pass, so their samples take a second one.
    selection.late = std::move(of_rule);
    lint(options, {}, picker);
    matches = rule_matches;
  }
  if (picker.picks.empty()) throw Error(why_none(wanted, summary));
  return std::move(picker.picks);
}

/// The ".show" keeps a picture from replacing the image it is of, should both lie in one folder.
std::string free_name(const std::string& stem, std::set<std::string>& taken) {
  std::string name = stem;
  for (int copy = 2; !taken.insert(to_lower(name)).second; ++copy) name = fmt::format("{}-{}", stem, copy);
  return name + ".show.png";
}

}  // namespace

ShowResult show(Options options, const ShowOptions& given) {
  FileSystem& fs = local_file_system();
  ShowOptions wanted = given;
  const bool one_file = path::extension(wanted.output) == ".png" && !is_folder(fs, wanted.output);
  wanted.limit = one_file ? 1 : std::max<std::size_t>(wanted.limit, 1);
  if (!wanted.rule.empty()) wanted.rule = rule_named(wanted.rule).id;
  // To ask for a rule turns it on, as --select does.
  std::erase_if(options.levels,
                [&](const auto& level) { return level.first == wanted.rule && !level.second; });
  options.image_check = std::max(options.image_check, ImageCheck::header);

  ShowResult result;
  const std::vector<Pick> picks = pick_samples(options, wanted, result.matches);
  make_folders(fs, path::normal(one_file ? path::parent(wanted.output) : wanted.output));
  std::set<std::string> taken;
  for (const Pick& pick : picks) {
    const std::string output =
        one_file ? wanted.output : path::join(wanted.output, free_name(pick.name, taken));
    // The dataset chose this name, so a link that has it is replaced, not followed.
    if (!one_file && fs.is_link(output)) fs.remove(output);
    result.pictures.push_back({output, pick.scene.title});
    result.lacks_font = result.lacks_font || lacks_font(pick.scene);
  }

  std::size_t next = 0;
  run_ordered(options.jobs > 0 ? options.jobs : available_cores(), [&]() -> std::optional<Task> {
    if (next == picks.size()) return std::nullopt;
    return Task{.work = [&, index = next++]() -> Task::Commit {
      const Pick& pick = picks[index];
      return [&, index, png = pick.after ? draw_png(pick.scene, *pick.after) : draw_png(pick.scene)] {
        write_atomically(fs, result.pictures[index].path, png);
      };
    }};
  });
  return result;
}

}  // namespace dsvalidate
