#include <fmt/core.h>

#include <algorithm>

#include "base/path.h"
#include "fix/output.h"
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
  const std::string real = name == "." || name == ".." ? fs.real_path(root) : root;
  return path::join(path::parent(root), fmt::format("{}.fixed", path::name(real)));
}

/// Absolute, with links resolved as far as the path exists.
std::string resolved(FileSystem& fs, const std::string& place) {
  if (fs.info(place)) return fs.real_path(place);
  if (place == path::parent(place)) return place;
  return path::join(resolved(fs, path::parent(place)), path::name(place));
}

/// The outermost root among the folder datasets that holds this one's.
std::string shared_root(FileSystem& fs, const Workload& workload, const Dataset& dataset) {
  std::string root = dataset.root;
  for (const Job& other : workload.jobs) {
    if (other.dataset.layout == Layout::folder && path::within(root, other.dataset.root) &&
        is_folder(fs, other.dataset.root)) {
      root = other.dataset.root;
    }
  }
  return root;
}

void check_output(FileSystem& fs, const Destination& destination, const Workload& workload) {
  refuse_url_without_cluster(fs, destination.path);
  const std::string output = resolved(fs, destination.path);
  const std::optional<FileInfo> existing = fs.info(destination.path);
  for (const std::size_t j : destination.jobs) {
    const Dataset& dataset = workload.jobs[j].dataset;
    for (const std::string& file : dataset.files) {
      if (!existing && dataset.layout != Layout::file) break;
      const std::string real = resolved(fs, file);
      const bool twin_lands_on_input =
          dataset.layout == Layout::file && resolved(fs, destination.target(file)) == real;
      if (path::within(real, output) || twin_lands_on_input) {
        throw Error(fmt::format(
            "the output {} would overwrite the input {}; --in-place does that, and keeps a backup",
            destination.path, file));
      }
    }
  }
  // Images are not among a dataset's files, but lie under its folder.
  if (existing && destination.layout == Layout::folder && !is_fix_output(path::name(output)) &&
      path::within(output, fs.real_path(destination.source)) && existing->kind == FileKind::folder &&
      !fs.list(output).empty()) {
    throw Error(fmt::format("the output {} would replace a part of the input {}; name another output",
                            destination.path, destination.source));
  }
  if (existing && (existing->kind == FileKind::folder) != (destination.layout != Layout::file)) {
    const bool folder = destination.layout != Layout::file;
    throw Error(fmt::format("the output {} exists and is not a {}; name the {} to write", destination.path,
                            folder ? "folder" : "file", folder ? "folder" : "file"));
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

std::vector<Destination> plan_destinations(FileSystem& fs, const Workload& workload,
                                           const FixOptions& options) {
  std::vector<Destination> destinations;
  for (std::size_t j = 0; j < workload.jobs.size(); ++j) {
    const Dataset& dataset = workload.jobs[j].dataset;
    if (dataset.path == "-")
      throw Error("a stream cannot be fixed, since a fix reads its input twice; save it to a file");
    Destination destination{.layout = dataset.layout, .source = dataset.root, .jobs = {j}};
    if (dataset.layout == Layout::file) destination.source = dataset.files.at(0);
    if (dataset.layout == Layout::folder) destination.source = shared_root(fs, workload, dataset);
    const auto same = std::ranges::find_if(destinations, [&](const Destination& other) {
      return other.layout == destination.layout &&
             path::normal(other.source) == path::normal(destination.source);
    });
    if (same != destinations.end()) {
      same->jobs.push_back(j);
      continue;
    }
    if (options.in_place) {
      destination.home = dataset.layout == Layout::folder ? destination.source : in_place_home(dataset);
    } else {
      destination.path = dataset.layout == Layout::file ? fixed_file(destination.source)
                                                        : fixed_folder(fs, destination.source);
      if (!options.output.empty()) destination.path = path::normal(options.output);
      destination.home = path::parent(destination.path);
    }
    destinations.push_back(std::move(destination));
  }
  if (!options.output.empty() && destinations.size() > 1) {
    throw Error(fmt::format("-o names the output of one dataset, but {} were found, such as {} and {}",
                            destinations.size(), destinations[0].source, destinations[1].source));
  }
  for (const Destination& destination : destinations) {
    if (!options.in_place) check_output(fs, destination, workload);
  }
  return destinations;
}

const Destination& destination_of(const std::vector<Destination>& destinations, std::size_t job) {
  return *std::ranges::find_if(destinations,
                               [&](const Destination& d) { return std::ranges::count(d.jobs, job) > 0; });
}

OutputGuard::OutputGuard(FileSystem& fs, const Workload& workload,
                         const std::vector<Destination>& destinations, const Options& options)
    : FileSystemWrapper(fs) {
  for (const Destination& destination : destinations) {
    if (!destination.path.empty() && fs.info(destination.path))
      outputs_.emplace_back(destination.path, fs.real_path(destination.path));
  }
  for (const std::string& input :
       {options.config, options.baseline, options.pipeline, options.label_map, options.images}) {
    note(input);
  }
  for (const Job& job : workload.jobs) {
    if (job.label_map) note(job.label_map->list().file);
    if (job.trainer) note(job.trainer->config);
  }
}

std::unique_ptr<ReadableFile> OutputGuard::open(const std::string& path) {
  note(path);
  return FileSystemWrapper::open(path);
}

void OutputGuard::note(const std::string& input) {
  if (outputs_.empty() || input.empty() || !info(input)) return;
  const std::string real = real_path(input);
  for (const auto& [output, real_output] : outputs_) {
    if (!path::within(real, real_output)) continue;
    const std::scoped_lock lock(mutex_);
    refusal_ = fmt::format("the output {} would replace the input {}; name another output", output, input);
  }
}

void OutputGuard::check() const {
  if (!refusal_.empty()) throw Error(refusal_);
}

}  // namespace dsvalidate
