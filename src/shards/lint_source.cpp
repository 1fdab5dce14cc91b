#include "shards/lint_source.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "base/embedded.h"
#include "base/path.h"
#include "base/text.h"
#include "dsvalidate/version.h"
#include "fs/file_tools.h"
#include "shards/cluster.h"
#include "shards/part.h"
#include "shards/settings.h"

namespace dsvalidate::shards {

/// A folder with a part for each record file and settings. A changed file's part replaces its old one.
class PartCache {
 public:
  /// Makes the folder if it is not there.
  explicit PartCache(std::string folder);

  /// Empty unless the part is whole, and the file is as it was.
  std::optional<PartPlace> find(FileSystem& fs, const std::string& file, const std::string& settings) const;
  /// `fill` writes one part.
  PartPlace put(FileSystem& fs, const std::string& file, const std::string& settings,
                const std::function<void(ChunkWriter&)>& fill) const;

 private:
  std::string entry_for(FileSystem& fs, const std::string& file, const std::string& settings) const;

  std::string folder_;
  std::string build_;
};

namespace {

/// An entry that a power cut has damaged fails its checksums and is made again, so none is worth an fsync.
class Unsynced final : public FileSystemWrapper {
 public:
  Unsynced() : FileSystemWrapper(local_file_system()) {}
  void sync(const std::string& /*path*/) override {}
};

/// Builds from two commits can have one version. They seldom have the same rules and size too.
std::string this_build() {
  std::uint64_t rules = 0;
  for (const EmbeddedFile& file : embedded_files())
    rules = XXH3_64bits_withSeed(file.content.data(), file.content.size(), rules);
  return fmt::format("{} {} {}", version(), rules,
                     local_file_system().info("/proc/self/exe").value_or(FileInfo{}).size);
}

}  // namespace

PartCache::PartCache(std::string folder) : folder_(std::move(folder)), build_(this_build()) {
  if (path::is_url(folder_))
    throw Error(fmt::format("--cache {} is a URL; the cache is a folder on this machine", folder_));
  Unsynced disk;
  if (make_folders(disk, path::normal(folder_)))
    write_atomically(disk, path::join(folder_, ".gitignore"), "*\n");
}

std::string PartCache::entry_for(FileSystem& fs, const std::string& file, const std::string& settings) const {
  // The name counts besides the place, since some fingerprints are made from it.
  const std::string key =
      fmt::format("{}\n{}\n{}\n{}", build_, fs.real_path(file), path::name(file), settings);
  const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  return path::join(folder_, fmt::format("{:016x}{:016x}.part", hash.high64, hash.low64));
}

std::optional<PartPlace> PartCache::find(FileSystem& fs, const std::string& file,
                                         const std::string& settings) const {
  const std::optional<Stamp> stamp = stamp_of(fs, file);
  if (!stamp || !stamp->modified) return std::nullopt;
  const std::string entry = entry_for(fs, file, settings);
  try {
    const StoredPart part = list_parts(local_file_system(), entry).front();
    if (part.header.stamp == stamp && part.header.settings == settings) return part.place;
  } catch (const Error&) {
    // Ignored: an entry that is absent or damaged is made again.
  }
  return std::nullopt;
}

PartPlace PartCache::put(FileSystem& fs, const std::string& file, const std::string& settings,
                         const std::function<void(ChunkWriter&)>& fill) const {
  Unsynced disk;
  const std::string entry = entry_for(fs, file, settings);
  write_chunks(disk, entry, fill);
  return list_parts(disk, entry).front().place;
}

namespace {

bool reads_stdin(const Job& job) { return job.dataset.files.size() == 1 && job.dataset.files[0] == "-"; }

/// A record file whose part is still to be made.
struct Wanted {
  std::size_t job = 0;
  std::size_t file = 0;
};

void copy_chunks(const std::string& file, ChunkWriter& chunks) {
  ChunkReader source(local_file_system(), file);
  for (ChunkKind kind = source.next(); kind != ChunkKind::end; kind = source.next())
    chunks.add(kind, source.payload());
}

}  // namespace

LintSource::LintSource(Options options, Access access)
    : options_(std::move(options)),
      access_(std::move(access)),
      fs_(access_.cluster != nullptr ? access_.cluster->files() : local_file_system()) {
  const std::string& name = access_.stdin_name;
  if (access_.cluster != nullptr) prepare_for_cluster(options_);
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
  const std::vector<StoredPart> parts = gather_parts(fs_, partial_results);
  Options named = options_;
  named.paths = stand_in_for_records(fs_, options_.paths, parts);
  const auto is_stand_in = [&](const std::string& name) { return fs_.stands_in(name); };
  if (std::ranges::all_of(named.paths, is_stand_in)) named.input_format = "tfrecord";
  workload_ = discover_for_lint(fs_, named);
  table_ = assign_parts(local_file_system(), parts, workload_, options_, workload_.remarks);
}

std::size_t LintSource::make_parts(Environment& environment) {
  std::optional<PartCache> cache;
  if (!access_.cache.empty()) cache.emplace(access_.cache);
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
    settings[j] = settings_of(fs_, job, options_);
    for (Wanted at{j, 0}; at.file < job.dataset.files.size(); ++at.file) {
      const auto place = cache ? cache->find(fs_, name_of(at), settings[j].for_part) : std::nullopt;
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
    table_[at.job][at.file] = cache->put(fs_, name_of(at), settings[at.job].for_part, fill);
  };
  if (access_.cluster == nullptr) {
    for (const Wanted at : wanted) {
      keep(at, [&](ChunkWriter& chunks) {
        write_part(chunks, workload_.jobs[at.job], at.file, settings[at.job].for_part, environment);
      });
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
  access_.cluster->run(tasks, [&](std::size_t number, const PartPlace& place) {
    const Wanted at = wanted.at(number);
    table_[at.job][at.file] = place;
    if (cache) keep(at, [&](ChunkWriter& chunks) { copy_chunks(place.file, chunks); });
    advance(at);
  });
  return kept;
}

Summary LintSource::lint(const FindingSink& sink, StatisticsSurvey* statistics) {
  for (const Job& job : workload_.jobs) {
    if (access_.cluster != nullptr && path::is_url(job.dataset.path)) require_parts(job, "read from a URL");
  }
  Environment environment(fs_, options_, workload_);
  // Before the long part, so that a bad baseline or rule name stops the run at once.
  LintRun run(workload_, environment, sink);
  const std::size_t kept = access_.cluster != nullptr || !access_.cache.empty() ? make_parts(environment) : 0;
  add_datasets(run, workload_, table_, statistics);
  Summary summary = run.finish();
  if (!access_.cache.empty()) {
    std::size_t files = 0;
    for (const std::vector<PartPlace>& places : table_) files += places.size();
    summary.remarks.push_back(files == 0
                                  ? "The cache was not used: it is for TFRecord files, other than streams."
                                  : fmt::format("Read {}, and took {} from the cache {}.",
                                                counted(files - kept, "record file"), counted(kept, "result"),
                                                access_.cache));
  }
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
