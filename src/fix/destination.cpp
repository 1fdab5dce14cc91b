#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/path.h"
#include "base/text.h"
#include "base/url.h"
#include "fix/output.h"
#include "formats/layout.h"
#include "fs/zip_file_system.h"
#include "lint/guard.h"
#include "lint/leftovers.h"
#include "lint/workload.h"

namespace dsvalidate {
namespace {

using Layout = Dataset::Layout;

/// NAME.fixed.EXT. A compressed file keeps both its extensions.
std::string fixed_file(const std::string& file) {
  const std::string_view name = path::name(file);
  std::string_view stem = path::stem(name);
  const std::string extension = path::extension(name);
  if (extension == ".gz" || extension == ".gzip" || extension == ".zlib" || extension == ".zz")
    stem = path::stem(stem);
  return path::join(path::parent(file), fmt::format("{}.fixed{}", stem, name.substr(stem.size())));
}

std::string fixed_folder(FileSystem& fs, const std::string& root) {
  const std::string_view name = path::name(root);
  if (zip_holding(root) == root)
    return path::join(path::parent(root), fmt::format("{}.fixed", path::stem(root)));
  const std::string real = name == "." || name == ".." ? fs.real_path(root) : root;
  return path::join(path::parent(root), fmt::format("{}.fixed", path::name(real)));
}

/// The roots of the datasets that are folders, as they were written, by their normal paths.
using Roots = std::map<std::string, std::string>;

Roots folder_roots(FileSystem& fs, const Workload& workload) {
  Roots roots;
  for (const Job& job : workload.jobs) {
    if (job.dataset.layout == Layout::folder && is_folder(fs, job.dataset.root))
      roots[path::normal(job.dataset.root)] = job.dataset.root;
  }
  return roots;
}

/// The outermost of them that holds this dataset's.
std::string shared_root(const Roots& roots, const Dataset& dataset) {
  std::string root = dataset.root;
  for (const std::string& above : path::lineage(dataset.root)) {
    if (const auto found = roots.find(above); found != roots.end()) root = found->second;
  }
  return root;
}

/// The archive that holds a file of the dataset, if one does.
std::string zip_around(const Dataset& dataset) {
  std::string archive = zip_holding(dataset.path);
  for (auto file = dataset.files.begin(); archive.empty() && file != dataset.files.end(); ++file)
    archive = zip_holding(*file);
  return archive;
}

void refuse_read_only(const Workload& workload) {
  if (std::ranges::any_of(workload.jobs, [](const Job& job) { return job.format->why_read_only().empty(); }))
    return;
  const Job& job = workload.jobs.front();
  throw Error(fmt::format("{} cannot be fixed: {}", job.dataset.path, job.format->why_read_only()));
}

/// Only a cluster's file system, which has the root of every URL, can write to one.
void check_reach(FileSystem& fs, const std::string& source, const FixOptions& options) {
  const std::string written = public_name(options.output.empty() ? source : options.output);
  if (!path::is_url(written) || fs.info(std::string(path::url_root(written)))) return;
  if (options.output.empty() && options.dry_run) return;
  throw Error(fmt::format(
      "cannot write to {}: name a local copy with -o. Only `dsvalidate-dask fix` writes to a URL, and only "
      "TFRecord files",
      written));
}

/// Whether a folder may be the output of an earlier fix of these datasets, and so be replaced.
bool is_earlier_copy(FileSystem& fs, const Destination& destination, const Workload& workload) {
  if (is_fix_output(path::name(destination.path)) || fs.list(destination.path).empty()) return true;
  const auto has_copy = [&](const std::string& file) {
    return (destination.layout == Layout::shards || path::within(file, destination.source)) &&
           fs.info(destination.target(file));
  };
  return std::ranges::any_of(destination.jobs, [&](std::size_t job) {
    const std::vector<std::string>& files = workload.jobs[job].dataset.files;
    return 2 * std::ranges::count_if(files, has_copy) >= std::ssize(files);
  });
}

/// Whether an existing file is another part of the data, and no earlier copy of this one.
bool is_other_input(FileSystem& fs, const std::string& file, const Job& job) {
  if (is_fix_output(path::name(file)) || !holds_labels(fs, file)) return false;
  const std::string split = layout::split_of(fs, file);
  return !job.format->recognises(fs, file, read_range(*fs.open(file), 0, 64 << 10)) ||
         (!split.empty() && !job.dataset.split.empty() && split != job.dataset.split);
}

void check_place(FileSystem& fs, const Destination& destination, const Workload& workload) {
  const std::optional<FileInfo> existing = fs.info(destination.path);
  const bool folder = destination.layout != Layout::file;
  if (existing && (existing->kind == FileKind::folder) != folder) {
    throw Error(fmt::format("the output {0} exists and is not a {1}; name the {1} to write", destination.path,
                            folder ? "folder" : "file"));
  }
  if (existing && existing->kind == FileKind::file &&
      is_other_input(fs, destination.path, workload.jobs[destination.jobs[0]])) {
    throw Error(
        fmt::format("the output {} holds other data, and is no earlier copy of {}; name another output",
                    destination.path, destination.source));
  }
  // People take -o FOLDER to mean "into it".
  if (existing && existing->kind == FileKind::folder && !is_earlier_copy(fs, destination, workload)) {
    throw Error(fmt::format(
        "the output {} holds other files, and is no earlier copy of {}; name a new folder, such as {}",
        destination.path, destination.source,
        path::join(destination.path, path::name(fixed_folder(fs, destination.source)))));
  }
  // An object store has no folders to make.
  if (!path::is_url(destination.home) && !is_folder(fs, destination.home)) {
    throw Error(
        fmt::format("cannot write {}: the folder {} does not exist", destination.path, destination.home));
  }
}

}  // namespace

std::string Destination::target(const std::string& file) const {
  if (path.empty()) return file;
  if (layout == Layout::shards) return path::join(path, path::name(file));
  if (layout == Layout::file) {
    if (file == source) return path;
    const std::string_view extension = path::name(file).substr(path::stem(file).size());
    return path::join(path::parent(path), fmt::format("{}{}", path::stem(path), extension));
  }
  if (!path::within(file, source)) {
    throw Error(fmt::format(
        "{} lies outside {}, so a fixed copy of that folder cannot hold it; use --in-place", file, source));
  }
  return path::join(path, path::relative(file, source));
}

bool Destination::takes(const std::string& file) const {
  return layout == Layout::folder ? path::within(file, source) : file == source;
}

Destination destination_of_list(const std::string& file, const FixOptions& options) {
  if (options.in_place) return {.source = file, .home = path::parent(file)};
  const std::string home = path::parent(options.output.empty() ? file : path::normal(options.output));
  return {.source = file, .path = path::join(home, path::name(fixed_file(file))), .home = home};
}

std::string Destination::place_of(const Dataset& dataset) const {
  if (path.empty() || zip_holding(source).empty()) return path;
  if (dataset.layout == Layout::folder)
    return path::within(dataset.root, source) ? path::normal(target(dataset.root)) : path;
  const std::string first = target(dataset.files.at(0));
  return dataset.layout == Layout::file ? first : path::parent(first);
}

std::vector<Destination> plan_destinations(FileSystem& fs, const Workload& workload,
                                           const FixOptions& options) {
  refuse_read_only(workload);
  const Roots roots = folder_roots(fs, workload);
  std::vector<Destination> destinations;
  std::map<std::pair<Layout, std::string>, std::size_t> numbers;
  for (std::size_t j = 0; j < workload.jobs.size(); ++j) {
    const Dataset& dataset = workload.jobs[j].dataset;
    if (dataset.path == "-")
      throw Error("a stream cannot be fixed, since a fix reads its input twice; save it to a file");
    Destination destination{.layout = dataset.layout, .source = dataset.root, .jobs = {j}};
    if (dataset.layout == Layout::file) destination.source = dataset.files.at(0);
    if (dataset.layout == Layout::folder) destination.source = shared_root(roots, dataset);
    check_reach(fs, destination.source, options);
    if (const std::string archive = zip_around(dataset); !archive.empty()) {
      if (options.in_place) {
        throw Error(fmt::format("{} is an archive, which is never changed; without --in-place, fix writes {}",
                                archive, fixed_folder(fs, archive)));
      }
      destination = {.layout = Layout::folder, .source = archive, .jobs = {j}};
    }
    const auto [same, is_first] =
        numbers.try_emplace({destination.layout, path::normal(destination.source)}, destinations.size());
    if (!is_first) {
      destinations[same->second].jobs.push_back(j);
      continue;
    }
    if (options.in_place) {
      destination.home = dataset.layout == Layout::folder ? destination.source : in_place_home(dataset);
    } else {
      destination.path = destination.layout == Layout::file ? fixed_file(destination.source)
                                                            : fixed_folder(fs, destination.source);
      if (options.output.ends_with('/') && destination.layout == Layout::file) {
        throw Error(fmt::format("-o {} names a folder, but the copy of {} is one file; name it, as in {}{}",
                                options.output, destination.source, options.output,
                                path::name(destination.source)));
      }
      if (!options.output.empty()) destination.path = path::normal(options.output);
      destination.home = path::parent(destination.path);
      destination.always = !options.output.empty() || (options.force && fs.info(destination.path));
    }
    destinations.push_back(std::move(destination));
  }
  if (!options.output.empty() && destinations.size() > 1) {
    throw Error(fmt::format("-o names the output of one dataset, but {} were found, such as {} and {}",
                            destinations.size(), destinations[0].source, destinations[1].source));
  }
  if (options.in_place) return destinations;
  std::map<std::string, std::string> sources;
  for (const Destination& destination : destinations) {
    const auto [other, is_new] = sources.emplace(path::normal(destination.path), destination.source);
    if (is_new || (zip_holding(other->second).empty() && zip_holding(destination.source).empty())) continue;
    throw Error(fmt::format("{} and {} would both be written to {}; fix them one at a time, with -o",
                            other->second, destination.source, destination.path));
  }
  OutputGuard guard(fs, files_written(destinations, workload));
  guard.note(workload, options.lint);
  guard.check();
  for (const Destination& destination : destinations) check_place(fs, destination, workload);
  return destinations;
}

std::vector<const Destination*> destinations_by_job(const std::vector<Destination>& destinations) {
  std::vector<const Destination*> by_job;
  for (const Destination& destination : destinations) {
    for (const std::size_t job : destination.jobs) {
      by_job.resize(std::max(by_job.size(), job + 1));
      by_job[job] = &destination;
    }
  }
  return by_job;
}

std::vector<std::string> files_written(const std::vector<Destination>& destinations,
                                       const Workload& workload) {
  std::vector<std::string> outputs;
  for (const Destination& destination : destinations) {
    outputs.push_back(destination.path);
    if (destination.path.empty() || destination.layout != Layout::file) continue;
    for (const std::string& file : workload.jobs[destination.jobs[0]].dataset.files)
      outputs.push_back(destination.target(file));
  }
  drop_repeats(outputs);
  return outputs;
}

}  // namespace dsvalidate
