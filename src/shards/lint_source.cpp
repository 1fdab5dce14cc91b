#include "shards/lint_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "shards/cluster.h"
#include "shards/part.h"
#include "shards/settings.h"

namespace dsvalidate::shards {

namespace {

bool reads_stdin(const Job& job) { return job.dataset.files.size() == 1 && job.dataset.files[0] == "-"; }

/// A record file whose part is still to be made.
struct Wanted {
  std::size_t job = 0;
  std::size_t file = 0;
};

void copy_chunks(const std::string& file, ChunkWriter& chunks) {
  ChunkReader source(file);
  for (ChunkKind kind = source.next(); kind != ChunkKind::end; kind = source.next())
    chunks.add(kind, source.payload());
}

}  // namespace

LintSource::LintSource(Options options, Access access)
    : options_(std::move(options)),
      access_(std::move(access)),
      fs_(access_.cluster != nullptr ? access_.cluster->files() : local_file_system()) {
  const std::string& name = access_.stdin_name;
  if (name.empty()) {
    workload_ = discover_for_lint(fs_, options_);
    return;
  }
  if (options_.paths != std::vector<std::string>{"-"})
    throw Error("--stdin-name needs \"-\" as the only path");
  // The stream is taken for the file of that name: its split, and the label map beside it, are the file's.
  fs_.add(name);
  Options named = options_;
  named.paths = {name};
  named.input_format = "tfrecord";
  workload_ = discover(fs_, named);
  workload_.jobs.front().dataset.files = {"-"};
}

LintSource::LintSource(Options options, const std::vector<std::string>& partial_results)
    : options_(std::move(options)), fs_(local_file_system()) {
  const std::vector<StoredPart> parts = gather_parts(partial_results);
  Options named = options_;
  named.paths = stand_in_for_records(fs_, options_.paths, parts);
  const auto is_stand_in = [&](const std::string& name) { return fs_.stands_in(name); };
  if (std::ranges::all_of(named.paths, is_stand_in)) named.input_format = "tfrecord";
  workload_ = discover_for_lint(fs_, named);
  table_ = assign_parts(parts, workload_, options_, workload_.remarks);
}

std::size_t LintSource::make_parts(Environment& environment, const CacheFolder* cache) {
  std::vector<JobSettings> settings(workload_.jobs.size());
  const auto name_of = [&](Wanted at) -> const std::string& {
    return workload_.jobs[at.job].dataset.files[at.file];
  };
  const auto advance = [&](Wanted at) {
    environment.advance(fs_.info(name_of(at)).value_or(FileInfo{}).size);
  };

  std::vector<Wanted> wanted;
  std::size_t kept = 0;
  table_.resize(workload_.jobs.size());
  for (std::size_t j = 0; j < workload_.jobs.size(); ++j) {
    const Job& job = workload_.jobs[j];
    if (!has_parts(job) || reads_stdin(job)) continue;
    // A task cannot open a member of an archive.
    if (access_.cluster != nullptr && !zip_holding(job.dataset.path).empty()) continue;
    settings[j] = settings_of(fs_, job, options_);
    for (Wanted at{j, 0}; at.file < job.dataset.files.size(); ++at.file) {
      const auto place =
          cache != nullptr ? cache->find_part(fs_, name_of(at), settings[j].for_part) : std::nullopt;
      table_[j].push_back(place.value_or(PartPlace{}));
      if (place) {
        ++kept;
        advance(at);
      } else {
        wanted.push_back(at);
      }
    }
  }

  const auto keep = [&](Wanted at, const std::function<void(ChunkWriter&)>& fill) {
    std::string entry = cache->part_entry(fs_, name_of(at), settings[at.job].for_part);
    CacheFolder::write(entry, fill);
    return entry;
  };
  if (access_.cluster == nullptr) {
    for (const Wanted at : wanted) {
      const std::string entry = keep(at, [&](ChunkWriter& chunks) {
        write_part(chunks, workload_.jobs[at.job], at.file, settings[at.job].for_part, environment);
      });
      table_[at.job][at.file] = list_parts(entry).front().place;
    }
    return kept;
  }

  std::vector<Cluster::Task> tasks;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const Wanted at = wanted[i];
    const bool same_job = i > 0 && wanted[i - 1].job == at.job;
    const std::size_t shared =
        same_job ? tasks.back().shared : access_.cluster->share(shared_task(settings[at.job].for_task));
    tasks.push_back({"lint", name_of(at), shared, own_task(fs_, name_of(at)), {}});
  }
  access_.cluster->run(
      tasks, cache != nullptr ? Cluster::Parts::apart : Cluster::Parts::merged,
      [&](std::size_t number) { advance(wanted.at(number)); },
      [&](std::size_t number, const PartPlace& place) {
        const Wanted at = wanted.at(number);
        table_[at.job][at.file] = place;
        if (cache != nullptr) keep(at, [&](ChunkWriter& chunks) { copy_chunks(place.file, chunks); });
      });
  return kept;
}

Summary LintSource::lint(const FindingSink& sink, StatisticsSurvey* statistics) {
  // Each thread here mostly waits for a task. A cluster that scales needs more tasks than it has threads.
  constexpr unsigned kLeastWaiting = 32;
  constexpr unsigned kMostWaiting = 256;
  const bool image_files = access_.cluster != nullptr && !std::ranges::all_of(workload_.jobs, has_parts) &&
                           options_.image_check != ImageCheck::none;
  const unsigned workers = image_files ? access_.cluster->threads() : 0;
  Options options = options_;
  if (workers > 0 && options.jobs == 0) options.jobs = std::clamp(2 * workers, kLeastWaiting, kMostWaiting);
  Environment environment(fs_, options, workload_);
  std::optional<ClusterImages> on_workers;
  if (workers > 0) environment.images = &on_workers.emplace(fs_);
  // Before the long part, so that a bad baseline or rule name stops the run at once.
  LintRun run(workload_, environment, sink);
  Summary summary;
  if (access_.cache.empty()) {
    if (access_.cluster != nullptr) make_parts(environment, nullptr);
    add_datasets(run, workload_, table_, statistics);
    summary = run.finish();
  } else {
    summary = lint_with_cache(run, environment, statistics);
  }
  if (on_workers && on_workers->disk_unseen())
    summary.remarks.emplace_back("The workers do not see the same image files, so one machine read them.");
  return summary;
}

Summary LintSource::lint_with_cache(LintRun& run, Environment& environment, StatisticsSurvey* statistics) {
  const CacheFolder folder(access_.cache);
  const std::size_t kept = make_parts(environment, &folder);
  ImageSource reader(fs_);
  ImageCache images(fs_, folder, environment.images != nullptr ? *environment.images : reader);
  environment.images = &images;
  Summary summary;
  try {
    add_datasets(run, workload_, table_, statistics);
    summary = run.finish();
  } catch (const Error&) {
    images.save(false);  // One unreadable file does not cost the work on all the others.
    throw;
  }
  images.save(true);

  const std::size_t remarks = summary.remarks.size();
  const auto tell = [&](std::uint64_t read, std::string_view noun, std::uint64_t known) {
    if (read + known == 0) return;
    summary.remarks.push_back(fmt::format("Read {}, and took {} from the cache {}.", counted(read, noun),
                                          counted(known, "result"), access_.cache));
  };
  std::size_t files = 0;
  for (const std::vector<PartPlace>& places : table_) files += places.size();
  tell(files - kept, "record file", kept);
  tell(images.read(), "image", images.known());
  if (summary.remarks.size() == remarks)
    summary.remarks.emplace_back("The cache was not used: it is for record files and images.");
  return summary;
}

std::size_t LintSource::write_parts(const std::string& file) {
  for (const Job& job : workload_.jobs) {
    require_parts(job, "linted in parts");
    if (job.dataset.path == "-")
      throw Error("--partial needs --stdin-name, to say which shard the stream is");
  }
  Environment environment(fs_, options_, workload_);
  std::size_t parts = 0;
  write_chunks(local_file_system(), file, [&](ChunkWriter& chunks) {
    for (const Job& job : workload_.jobs) {
      const std::string settings = settings_of(fs_, job, options_).for_part;
      for (std::size_t i = 0; i < job.dataset.files.size(); ++i, ++parts)
        write_part(chunks, job, i, settings, environment);
    }
  });
  return parts;
}

}  // namespace dsvalidate::shards
