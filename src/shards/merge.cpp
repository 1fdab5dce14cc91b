#include "shards/merge.h"

#include <fmt/core.h>

#include <cerrno>
#include <map>
#include <set>

#include "base/path.h"
#include "base/text.h"
#include "dsvalidate/version.h"
#include "formats/tfrecord/format.h"
#include "lint/findings.h"
#include "model/finding.h"
#include "shards/settings.h"

namespace dsvalidate::shards {
namespace {

std::string some_of(std::vector<std::string> names) {
  constexpr std::size_t kNamed = 5;
  if (const std::size_t count = names.size(); count > kNamed) {
    names.resize(kNamed);
    names.push_back(fmt::format("and {} more", count - kNamed));
  }
  return join(names, ", ");
}

[[noreturn]] void refuse_missing(const std::vector<std::string>& files) {
  throw Error(fmt::format("there is no partial result for {}: {}", counted(files.size(), "record file"),
                          some_of(files)));
}

void add_merged(LintRun& run, const Job& job, std::size_t number, const std::vector<PartPlace>& places,
                StatisticsSurvey* statistics) {
  Spool findings;
  std::string packed;
  const auto keep = [&](Finding& finding) {
    if (!run.settings().is_on(rule_named(finding.rule))) return;
    finding.dataset = number;
    packed.clear();
    pack(finding, packed);
    findings.append(packed);
  };
  // No part can know of this.
  if (!job.dataset.missing_files.empty()) {
    const Sample notice = tfrecord::missing_shards(job.dataset);
    const Problem& problem = notice.problems.front();
    const Verdict verdict = run.settings().judge(problem, job.trainer.get(), job.dataset.storage.format);
    if (verdict.reported) {
      Finding finding = finding_in_sample(problem, verdict, job.dataset, notice);
      keep(finding);
    }
  }
  DatasetState state;
  for (std::uint32_t file = 0; file < places.size(); file += places[file].files) {
    Totals totals = read_part(places[file], job, file, keep);
    state.merge(totals.state);
    if (statistics != nullptr) statistics->add_counted(job, std::move(totals.statistics));
  }
  run.add_dataset(std::move(state), findings);
}

std::vector<std::string> files_at(const std::string& given) {
  FileSystem& fs = local_file_system();
  if (!fs.info(given)) throw IoError("read", given, ENOENT);
  if (!is_folder(fs, given)) return {given};
  std::vector<std::string> files;
  for (const FolderEntry& entry : fs.list(given)) {
    if (entry.kind != FileKind::folder && !entry.name.starts_with('.'))
      files.push_back(path::join(given, entry.name));
  }
  if (files.empty()) throw Error(fmt::format("the folder {} holds no partial result", given));
  return files;
}

void check_part(const StoredPart& part, const std::string& file, const std::string& settings,
                std::vector<std::string>& changed) {
  if (const std::string reason = mismatch(part.header.settings, settings); !reason.empty()) {
    throw Error(fmt::format("{} does not match: it was made {}; give lint and merge the same settings",
                            part.place.file, reason));
  }
  const std::optional<Stamp>& then = part.header.stamp;
  const std::optional<FileInfo> now = then ? local_file_system().info(file) : std::nullopt;
  if (!now) return;
  if (now->size != then->size)
    throw Error(fmt::format("{} does not match: {} has changed since it was made", part.place.file, file));
  // A copy or a fresh checkout has another time too.
  if (then->modified.value_or(now->modified_ns) != now->modified_ns) changed.push_back(file);
}

void require_whole_sets(const std::vector<std::string>& files) {
  for (std::vector<std::string>& group : tfrecord::group_shards(files)) {
    if (!tfrecord::parse_shard_name(group.front())) continue;
    const Dataset set = tfrecord::shard_set(std::move(group));
    if (!set.missing_files.empty()) refuse_missing(set.missing_files);
  }
}

bool is_at_hand(const std::string& given) {
  FileSystem& fs = local_file_system();
  return fs.info(given) || tfrecord_shard_spec(fs, given) || !expand_glob(fs, given).empty();
}

/// Only their numbers can tell that no file is missing, where the files cannot be listed.
std::vector<std::string> shards_matching(const std::string& pattern, const std::vector<std::string>& names) {
  const std::string plain = path::normal(pattern);
  std::vector<std::string> shards;
  for (const std::string& name : names) {
    if (!glob_matches(plain, path::normal(name))) continue;
    if (!tfrecord::parse_shard_name(name)) {
      throw Error(fmt::format("{} is not at hand and has no shard number, so --expect must name it, not {}",
                              name, pattern));
    }
    shards.push_back(name);
  }
  if (shards.empty()) {
    throw Error(
        fmt::format("there is no partial result for {}; for files that are not at hand, --expect takes "
                    "a name or a glob",
                    pattern));
  }
  require_whole_sets(shards);
  return shards;
}

}  // namespace

bool has_parts(const Job& job) { return job.format == &tfrecord_format(); }

void require_parts(const Job& job, std::string_view doing) {
  if (has_parts(job)) return;
  throw Error(fmt::format(
      "{} is {} data, and only TFRecord files can be {}; --input-format tfrecord leaves it out of a search",
      job.dataset.path, job.dataset.storage.format, doing));
}

void add_datasets(LintRun& run, const Workload& workload, const PartTable& table,
                  StatisticsSurvey* statistics) {
  for (std::size_t number = 0; number < workload.jobs.size(); ++number) {
    if (number < table.size() && !table[number].empty()) {
      add_merged(run, workload.jobs[number], number, table[number], statistics);
    } else {
      run.read_dataset({.survey = statistics});
    }
  }
}

std::vector<StoredPart> gather_parts(const std::vector<std::string>& paths) {
  std::map<std::string, StoredPart> by_name;
  for (const std::string& given : paths) {
    for (const std::string& file : files_at(given)) {
      for (const StoredPart& part : list_parts(file)) {
        if (part.header.files != 1) throw Error(fmt::format("{} is the work of a cluster's task", file));
        const auto [known, added] = by_name.try_emplace(path::normal(part.header.name), part);
        if (added) continue;
        throw Error(fmt::format("{} is repeated: {} and {} both hold its result", part.header.name,
                                known->second.place.file, file));
      }
    }
  }
  std::vector<StoredPart> parts;
  for (auto& [name, part] : by_name) {
    const StoredPart& first = parts.empty() ? part : parts.front();
    if (part.header.release != first.header.release) {
      throw Error(fmt::format("{} does not match: it is from dsvalidate {}, and {} from {}", part.place.file,
                              part.header.release, first.place.file, first.header.release));
    }
    parts.push_back(std::move(part));
  }
  return parts;
}

PartTable assign_parts(const std::vector<StoredPart>& parts, const Workload& workload, const Options& options,
                       std::vector<std::string>& remarks) {
  std::map<std::string, const StoredPart*> by_name;
  for (const StoredPart& part : parts) by_name[path::normal(part.header.name)] = &part;
  auto unused = by_name;
  PartTable table;
  std::vector<std::string> missing;
  std::vector<std::string> changed;
  std::vector<std::string> new_rules;
  for (const Job& job : workload.jobs) {
    std::vector<PartPlace>& places = table.emplace_back();
    if (!has_parts(job)) continue;
    const std::string settings = settings_of(local_file_system(), job, options).for_part;
    for (const std::string& file : job.dataset.files) {
      const auto found = by_name.find(path::normal(file));
      if (found == by_name.end()) {
        missing.push_back(file);
        continue;
      }
      unused.erase(found->first);
      check_part(*found->second, file, settings, changed);
      if (places.empty()) new_rules = rules_unknown_to(found->second->header.settings, settings);
      places.push_back(found->second->place);
    }
  }
  if (!unused.empty()) {
    const StoredPart& part = *unused.begin()->second;
    throw Error(fmt::format("{} does not match: it is of {}, which --expect does not name{}", part.place.file,
                            part.header.name, missing.empty() ? "" : "; it names " + missing.front()));
  }
  if (!missing.empty()) refuse_missing(missing);
  if (!changed.empty())
    remarks.push_back(fmt::format("Modified or copied since their parts were made: {}.", some_of(changed)));
  if (const std::string& release = parts.front().header.release; release != version() || !new_rules.empty()) {
    remarks.push_back(fmt::format("The records were read by dsvalidate {}{}.", release,
                                  new_rules.empty() ? "" : ", which lacks " + some_of(new_rules)));
  }
  return table;
}

std::vector<std::string> stand_in_for_records(StandIns& fs, const std::vector<std::string>& expected,
                                              const std::vector<StoredPart>& parts) {
  std::vector<std::string> made;
  made.reserve(parts.size());
  for (const StoredPart& part : parts) made.push_back(part.header.name);
  if (expected.empty()) {
    require_whole_sets(made);
    for (const std::string& name : made) fs.add(name);
    return made;
  }
  std::set<std::string> known;
  for (const std::string& name : made) known.insert(path::normal(name));
  std::vector<std::string> paths;
  for (const std::string& given : expected) {
    if (is_at_hand(given)) {
      paths.push_back(given);
      continue;
    }
    const bool is_one = known.contains(path::normal(given));
    for (const std::string& name : is_one ? std::vector{given} : shards_matching(given, made)) {
      fs.add(name);
      paths.push_back(name);
    }
  }
  return paths;
}

}  // namespace dsvalidate::shards
