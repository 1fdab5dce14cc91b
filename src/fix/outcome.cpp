#include "fix/outcome.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "lint/findings.h"
#include "model/rules.h"
#include "syntax/text_file.h"

namespace dsvalidate {
namespace {

std::string counted_as(const Object& object) {
  if (object.label) return *object.label;
  return object.class_id ? fmt::format("id {}", *object.class_id) : "no class";
}

std::uint64_t total(const ClassCounts& counts) {
  std::uint64_t sum = 0;
  for (const auto& [name, count] : counts) sum += count;
  return sum;
}

std::vector<std::string> classes_lost(const ClassCounts& dropped, const ClassCounts& before) {
  std::vector<std::string> lost;
  for (const auto& [name, count] : dropped) {
    const auto had = before.find(name);
    if (had != before.end() && had->second == count) lost.push_back(in_quotes(name));
  }
  return lost;
}

bool over_a_tenth(const ClassCounts& dropped, const ClassCounts& before) {
  return total(dropped) * 10 > total(before);
}

void add_left_alone(std::vector<LeftAlone>& list, const LeftAlone& more) {
  const auto known = std::ranges::find_if(list, [&](const LeftAlone& entry) {
    return entry.action == more.action && entry.reason == more.reason;
  });
  if (known == list.end()) {
    list.push_back(more);
  } else {
    known->count += more.count;
  }
}

/// Warns when a class or over a tenth of the objects went. Returns whether size alone accounts for such a
/// loss.
bool judge_losses(const Dataset& dataset, const FixCounts& counts, FixResult& result) {
  const auto records = counts.changes.find("drop-record");
  if (records != counts.changes.end()) {
    result.warnings.push_back(fmt::format("{} loses {}, with labels that could not be counted.", dataset.path,
                                          counted(records->second, "unreadable record")));
  } else if (counts.dropped.empty()) {
    return false;
  }
  const std::uint64_t had = total(counts.before);
  const std::uint64_t gone = total(counts.dropped);
  if (gone >= had) {
    result.no_object_remains = true;
    result.warnings.push_back(
        fmt::format("No object remains in {}: there is nothing left to train on.", dataset.path));
  } else if (over_a_tenth(counts.dropped, counts.before)) {
    result.warnings.push_back(fmt::format("{} loses {} of its {} ({:.0f}%).", dataset.path, gone,
                                          counted(had, "object"), 100.0 * gone / had));
  }
  if (const auto lost = classes_lost(counts.dropped, counts.before); !lost.empty()) {
    result.warnings.push_back(fmt::format("{} loses every object of {} {}.", dataset.path,
                                          lost.size() == 1 ? "class" : "classes", join(lost, ", ")));
  }
  const bool heavy = over_a_tenth(counts.dropped_for_size, counts.before) ||
                     !classes_lost(counts.dropped_for_size, counts.before).empty();
  if (heavy) {
    result.warnings.emplace_back(
        "Small boxes alone do not cause a NaN loss, and an object without its box is learned as background.");
  }
  return heavy;
}

}  // namespace

void count_classes(const Sample& sample, ClassCounts& counts) {
  for (const Object& object : sample.objects) ++counts[counted_as(object)];
}

void add_counts(ClassCounts& into, const ClassCounts& from) {
  for (const auto& [name, count] : from) into[name] += count;
}

void FixCounts::add(const Dataset& dataset, const Sample& sample, const SampleFix& fix,
                    const ChangeSink& sink) {
  changed = changed || !fix.edits.empty();
  if (fix.removes_image) removed_images.push_back(sample.image_file);
  std::size_t drops = 0;
  bool unlabels = false;
  for (const FixStep& step : fix.steps) {
    ++changes[std::string(step.action)];
    if (step.action == "drop-object") {
      const Object& object = sample.objects[*step.object];
      const std::string name = counted_as(object);
      ++drops;
      // The first copy still labels the object.
      unlabels = unlabels || step.rule != RuleId("box-duplicate");
      ++dropped[name];
      boxes_dropped += object.bounds() != nullptr ? 1 : 0;
      if (step.rule == RuleId("box-too-small") || step.rule == RuleId("box-no-anchor"))
        ++dropped_for_size[name];
    }
    if (sink) {
      sink({place_in(dataset, sample, step.object, step.point), std::string(step.action),
            std::string(step.rule), step.fields});
    }
  }
  if (unlabels && fix.fixed.kind == Sample::Kind::image)
    ++(drops == sample.objects.size() ? images_left_empty : images_partly_labelled);
  for (const Refusal& refusal : fix.refusals) {
    add_left_alone(left_alone, {std::string(refusal.action), refusal.reason, 1,
                                place_in(dataset, sample, refusal.object)});
  }
}

void FixCounts::merge(const FixCounts& later) {
  changed = changed || later.changed;
  boxes_dropped += later.boxes_dropped;
  images_left_empty += later.images_left_empty;
  images_partly_labelled += later.images_partly_labelled;
  add_counts(changes, later.changes);
  add_counts(before, later.before);
  add_counts(dropped, later.dropped);
  add_counts(dropped_for_size, later.dropped_for_size);
  for (const LeftAlone& entry : later.left_alone) add_left_alone(left_alone, entry);
}

FixOptions checked_request(FixOptions options) {
  // The guards need the real sizes.
  options.lint.image_check = std::max(options.lint.image_check, ImageCheck::header);
  if (options.in_place && !options.output.empty()) throw Error("--in-place and -o exclude each other");
  const std::string& winner = options.repairs.sync_from;
  if (!winner.empty() && winner != "h5" && winner != "csv") throw Error("--sync-from takes h5 or csv");
  for (const auto& [old_name, name] : options.repairs.map_class) {
    if (name.empty() || name != trim(name) || !is_utf8(name) ||
        std::ranges::any_of(name, ascii::is_control)) {
      throw Error(fmt::format(
          "--map-class: the new name of {} must be a line of UTF-8 text, with no space at its ends",
          in_quotes(old_name)));
    }
  }
  for (const std::string& id : options.repairs.drop) {
    if (is_cause_rule(rule_named(id).id))
      throw Error(fmt::format("{} cannot be dropped; --normalize undoes it", id));
  }
  return options;
}

FixOutcome::FixOutcome(const Workload& workload, const std::vector<Destination>& destinations,
                       const FixOptions& options, const FixPlans& plans)
    : workload_(workload),
      destinations_(destinations),
      by_job_(destinations_by_job(destinations)),
      options_(options),
      plans_(plans),
      result_{.warnings = plans.warnings} {}

void FixOutcome::add_dataset(const FixCounts& counts) {
  const std::size_t job = changed_.size();
  add_counts(result_.changes, counts.changes);
  add_counts(result_.dropped_by_class, counts.dropped);
  result_.objects_before += total(counts.before);
  result_.images_left_empty += counts.images_left_empty;
  result_.images_partly_labelled += counts.images_partly_labelled;
  for (const LeftAlone& entry : counts.left_alone) add_left_alone(result_.left_alone, entry);
  const bool heavy = judge_losses(workload_.jobs[job].dataset, counts, result_);
  if (heavy && options_.in_place && !options_.force && !options_.dry_run) {
    throw Error(fmt::format("nothing was changed: in place, dropping this much needs --force\n  {}",
                            join(result_.warnings, "\n  ")));
  }
  if (counts.changed) changed_destinations_.insert(by_job_[job]);
  if (by_job_[job]->layout != Dataset::Layout::folder) {
    for (const std::string& file : workload_.jobs[job].dataset.files) own_files_.emplace(job, file);
  }
  changed_.push_back(counts.changed);
  boxes_dropped_.push_back(counts.boxes_dropped);
}

bool FixOutcome::is_written(const Destination& destination) const {
  return destination.always || changed_destinations_.contains(&destination);
}

/// What the user will call a file or dataset of `job` once the output is there.
std::string FixOutcome::name_in_output(std::size_t job, const std::string& name) const {
  const Destination& destination = *by_job_[job];
  const Dataset& dataset = workload_.jobs[job].dataset;
  if (options_.dry_run || destination.path.empty() || !is_written(destination)) return name;
  if (destination.layout == Dataset::Layout::folder) {
    return path::within(name, destination.source) ? path::normal(destination.target(name)) : name;
  }
  if (own_files_.contains({job, name})) return destination.target(name);
  return name == dataset.path ? destination.path : name;
}

FindingSink FixOutcome::renaming(const FindingSink& sink) const {
  if (!sink) return {};
  return [this, &sink](Finding finding) {
    finding.file = name_in_output(finding.dataset, finding.file);
    sink(finding);
  };
}

void FixOutcome::check_output(Summary remaining, const std::vector<DatasetState>& states) {
  result_.remaining = std::move(remaining);
  for (std::size_t job = 0; job < states.size(); ++job) {
    const DatasetState& before = plans_.states[job];
    const DatasetState& after = states[job];
    if (after.causes.boxes != before.causes.boxes - boxes_dropped_[job] ||
        after.unreadable > before.unreadable) {
      throw Error(
          fmt::format("nothing was written: the fixed {} does not read back as it should. Either the input "
                      "changed during the run, or this is a fault in dsvalidate",
                      workload_.jobs[job].dataset.path));
    }
    std::string& shown = result_.remaining.datasets[job].path;
    shown = name_in_output(job, shown);
  }
}

void FixOutcome::describe(FileSystem& fs, const Destination& destination) {
  if (!is_written(destination)) return;
  for (const std::size_t number : destination.jobs) {
    const Job& job = workload_.jobs[number];
    if (destination.layout == Dataset::Layout::file) {
      for (const std::string& file : job.dataset.files) {
        if (is_file(fs, file)) result_.outputs.push_back(destination.target(file));
      }
    } else {
      const bool folder = destination.layout == Dataset::Layout::folder;
      const std::string& input = folder ? job.dataset.root : job.dataset.path;
      result_.outputs.push_back(destination.path.empty() ? input : destination.path);
    }
    if (changed_[number])
      result_.next_steps.push_back(job.format->next_step(job.dataset, destination.place_of(job.dataset)));
    for (const std::string& pattern : job.patterns) {
      if (destination.layout != Dataset::Layout::file ||
          !glob_matches(path::normal(pattern), path::normal(destination.path)))
        continue;
      result_.warnings.push_back(fmt::format(
          "The pattern {} also matches {}, so a trainer would read both copies.", pattern, destination.path));
    }
  }
}

FixResult FixOutcome::finish(FileSystem& fs, std::vector<std::string> backups) {
  result_.backups = std::move(backups);
  if (const std::uint64_t errors = result_.remaining.errors; errors > 0 && !result_.changes.empty()) {
    result_.next_steps.push_back(
        fmt::format("Mend the {} before you train.", counted(errors, "remaining error")));
  }
  for (const Destination& destination : destinations_) describe(fs, destination);
  for (auto* list : {&result_.outputs, &result_.next_steps, &result_.warnings}) drop_repeats(*list);
  return std::move(result_);
}

}  // namespace dsvalidate
