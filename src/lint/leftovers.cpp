#include "lint/leftovers.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/path.h"
#include "formats/tfrecord/format.h"
#include "fs/recovery.h"

namespace dsvalidate {
namespace {

/// As they were written, by their real path.
using Folders = std::map<std::string, std::string>;

Folders own_folders(FileSystem& fs, const std::vector<std::string>& places) {
  Folders folders;
  for (const std::string& place : places) {
    if (path::is_url(place)) continue;
    const std::string folder = is_folder(fs, place) ? place : path::parent(place);
    if (is_folder(fs, folder)) folders.try_emplace(fs.real_path(folder), path::normal(folder));
  }
  return folders;
}

bool concerns(const std::string& target, const Folders& folders) {
  if (target.ends_with(".fixed") && folders.contains(target.substr(0, target.rfind('.')))) return true;
  const auto inside = folders.lower_bound(target + '/');
  return (inside != folders.end() && inside->first.starts_with(target + '/')) ||
         std::ranges::any_of(path::lineage(target),
                             [&](const std::string& up) { return folders.contains(up); });
}

bool has_work_on(FileSystem& fs, const std::string& home, const Folders& folders) {
  try {
    return std::ranges::any_of(unfinished_targets(fs, home),
                               [&](const std::string& target) { return concerns(target, folders); });
  } catch (const Error&) {
    // Far above the dataset, a journal that cannot be read is someone else's.
    return false;
  }
}

}  // namespace

std::set<std::string> homes_around(FileSystem& fs, const std::vector<std::string>& places) {
  const Folders folders = own_folders(fs, places);
  std::set<std::string> homes;
  std::set<std::string> above;
  for (const auto& [real, written] : folders) {
    homes.insert(written);
    for (std::string up = real; up != "/";) {
      up = path::parent(up);
      if (!above.insert(up).second) break;
      if (!folders.contains(up) && has_work_on(fs, up, folders)) homes.insert(up);
    }
  }
  return homes;
}

std::string in_place_home(const Dataset& dataset) {
  if (dataset.layout == Dataset::Layout::folder) return dataset.root;
  return path::parent(dataset.files.empty() ? dataset.path : dataset.files[0]);
}

std::set<std::string> transaction_homes(FileSystem& fs, const Workload& workload) {
  std::vector<std::string> folders;
  for (const Job& job : workload.jobs) {
    if (job.dataset.path == "-") continue;
    folders.push_back(in_place_home(job.dataset));
    for (const std::string& file : job.dataset.files) {
      if (std::string folder = path::parent(file); folder != folders.back())
        folders.push_back(std::move(folder));
    }
  }
  return homes_around(fs, folders);
}

std::vector<std::string> unfinished_fixes(FileSystem& fs, const std::set<std::string>& homes) {
  std::vector<std::string> sentences;
  for (const std::string& home : homes) {
    if (!has_unfinished_transaction(fs, home)) continue;
    sentences.push_back(fmt::format(
        "A fix in {} was cut off half way; run `dsvalidate fix` there again to finish or undo it.", home));
  }
  return sentences;
}

std::vector<std::string> unfinished_cluster_fixes(FileSystem& fs, const Workload& workload) {
  std::set<std::string> folders;
  for (const Job& job : workload.jobs) {
    if (job.format != &tfrecord_format()) continue;
    for (const std::string& file : job.dataset.files) folders.insert(path::parent(file));
  }
  std::vector<std::string> sentences;
  for (const std::string& folder : folders) {
    // Written by python/dsvalidate/distributed/_staging.py.
    const std::string notice = path::join(folder, ".dsvalidate-unfinished");
    if (!is_file(fs, notice)) continue;
    sentences.push_back(
        fmt::format("A fix on a cluster has replaced only some of the shards in {}; {} says how to go on.",
                    folder, notice));
  }
  return sentences;
}

void refuse_unfinished_cluster_fixes(FileSystem& fs, const Workload& workload) {
  const std::vector<std::string> sentences = unfinished_cluster_fixes(fs, workload);
  if (!sentences.empty()) throw Error(sentences.front());
}

}  // namespace dsvalidate
