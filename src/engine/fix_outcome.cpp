#include "engine/fix_outcome.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "io/glob.h"
#include "io/path.h"
#include "model/add_once.h"
#include "model/text.h"

namespace dsvalidate {

void check_request(const FixOptions& options) {
  if (options.in_place && !options.output.empty()) throw Error("--in-place and -o exclude each other");
  const std::string& winner = options.repairs.sync_from;
  if (!winner.empty() && winner != "h5" && winner != "csv") throw Error("--sync-from takes h5 or csv");
  for (const std::string& id : options.repairs.drop) {
    if (is_cause_rule(rule_named(id).id))
      throw Error(fmt::format("{} cannot be dropped; --normalize undoes it", id));
  }
}

FixOutcome::FixOutcome(const Workload& workload, const std::vector<Destination>& destinations,
                       const FixOptions& options, const FixPlans& plans)
    : workload_(workload),
      destinations_(destinations),
      options_(options),
      plans_(plans),
      result_{.warnings = plans.warnings} {}

void FixOutcome::add_dataset(const FixCounts& counts) {
  const bool heavy = add_to_result(workload_.jobs[changed_.size()].dataset, counts, result_);
  if (heavy && options_.in_place && !options_.force && !options_.dry_run) {
    throw Error(fmt::format("nothing was changed: in place, dropping this much needs --force\n  {}",
                            join(result_.warnings, "\n  ")));
  }
  changed_.push_back(counts.changed);
  boxes_dropped_.push_back(counts.boxes_dropped);
}

bool FixOutcome::is_written(const Destination& destination) const {
  return !options_.output.empty() ||
         std::ranges::any_of(destination.jobs, [&](std::size_t job) { return changed_[job]; });
}

/// What the user will call a file or dataset of `job` once the output is there.
std::string FixOutcome::name_in_output(std::size_t job, const std::string& name) const {
  const Destination& destination = destination_of(destinations_, job);
  const Dataset& dataset = workload_.jobs[job].dataset;
  if (options_.dry_run || destination.path.empty() || !is_written(destination)) return name;
  if (destination.layout == Dataset::Layout::folder) {
    return path::within(name, destination.source) ? path::normal(destination.target(name)) : name;
  }
  if (std::ranges::find(dataset.files, name) != dataset.files.end()) return destination.target(name);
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
    if (destination.layout != Dataset::Layout::file) {
      add_once(result_.outputs, destination.path.empty() ? job.dataset.path : destination.path);
    }
    for (const std::string& file : job.dataset.files) {
      if (destination.layout == Dataset::Layout::file && is_file(fs, file)) {
        add_once(result_.outputs, destination.target(file));
      }
    }
    if (changed_[number]) add_once(result_.next_steps, job.format->next_step(job.dataset, destination.path));
    for (const std::string& pattern : job.patterns) {
      if (destination.layout != Dataset::Layout::file ||
          !glob_matches(path::normal(pattern), path::normal(destination.path)))
        continue;
      add_once(result_.warnings,
               fmt::format("The pattern {} also matches {}, so a trainer would read both copies.", pattern,
                           destination.path));
    }
  }
}

FixResult FixOutcome::finish(FileSystem& fs, std::vector<std::string> backups) {
  result_.backups = std::move(backups);
  for (const Destination& destination : destinations_) describe(fs, destination);
  return std::move(result_);
}

}  // namespace dsvalidate
