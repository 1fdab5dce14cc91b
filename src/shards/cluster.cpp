#include "shards/cluster.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/path.h"
#include "base/url.h"
#include "dsvalidate/version.h"
#include "formats/tfrecord/format.h"
#include "fs/cluster_link.h"
#include "shards/stand_ins.h"

namespace dsvalidate::shards {
namespace {

class ClusterFiles final : public FileSystemWrapper {
 public:
  ClusterFiles() : FileSystemWrapper(local_file_system()) {}

  std::optional<FileInfo> info(const std::string& path) override {
    if (path::is_url(path) && path == path::url_root(path)) return FileInfo{.kind = FileKind::folder};
    return FileSystemWrapper::info(path);
  }

  std::unique_ptr<ReadableFile> open(const std::string& path) override {
    const bool is_shard = path::is_url(path) && tfrecord::parse_shard_name(path) &&
                          tfrecord_format().suggested_by_name(path) && zip_holding(path).empty();
    return is_shard && is_file(*this, path) ? std::make_unique<HeldFile>("") : FileSystemWrapper::open(path);
  }
};

}  // namespace

std::unique_ptr<Cluster> Cluster::from_environment() {
  return cluster_link() ? std::make_unique<Cluster>() : nullptr;
}

Cluster::Cluster() : files_(std::make_unique<ClusterFiles>()) {}

void Cluster::settle(const Options& options, const std::vector<std::string>& own) {
  RemoteLink::Message places = options.paths.empty() ? RemoteLink::Message{"."} : options.paths;
  if (std::ranges::count(places, "-") > 0)
    throw Error("a cluster cannot read standard input; name the record files");
  const auto is_elsewhere = [](const std::string& place) { return place.empty() || path::is_url(place); };
  places.push_back(options.images);
  std::erase_if(places, [&](const std::string& place) {
    return is_elsewhere(place) || path::extension(place) == ".config";
  });
  // The release, the number of local paths with data, those, and the client's own files.
  places.insert(places.begin(), {std::string(version()), std::to_string(places.size())});
  places.insert(places.end(), own.begin(), own.end());
  places.insert(places.end(), {options.config, options.baseline, options.write_baseline, options.label_map,
                               options.pipeline});
  std::erase_if(places, is_elsewhere);
  require_same_release(ask_cluster("settle", places).at(0));
}

void Cluster::hand_back() {
  ask_cluster("alone");
  throw Error("the client did not take the command back");
}

unsigned Cluster::threads() { return static_cast<unsigned>(std::stoul(ask_cluster("threads").at(0))); }

std::size_t Cluster::share(const std::string& bytes) {
  return std::stoull(ask_cluster("share", {bytes}).at(0));
}

void Cluster::run(const std::vector<Task>& tasks, Parts parts, const std::function<void(std::size_t)>& read,
                  const std::function<void(std::size_t, const PartPlace&)>& done) {
  if (tasks.empty()) return;
  RemoteLink::Message request{parts == Parts::merged ? "merged" : ""};
  for (const Task& task : tasks) {
    request.insert(request.end(),
                   {task.command, url_to_fetch(task.file), std::to_string(task.shared), task.own, task.home});
  }
  ask_cluster("submit", request);
  for (std::size_t left = tasks.size(); left > 0;) {
    // Some consecutive tasks, and their part. Without one, they have been read.
    const RemoteLink::Message answer = ask_cluster("next");
    const std::size_t first = std::stoull(answer.at(0));
    const std::size_t count = std::stoull(answer.at(1));
    if (answer.at(2).empty()) {
      for (std::size_t i = 0; i < count; ++i) read(first + i);
      continue;
    }
    const StoredPart part = list_parts(answer[2]).at(0);
    if (const std::string& file = tasks.at(first).file;
        part.header.name != file || part.header.files != count)
      throw Error(fmt::format("the task for {} returned the result of {}", file, part.header.name));
    done(first, part.place);
    left -= count;
  }
}

std::vector<std::string> Cluster::publish(const std::vector<Output>& outputs) {
  RemoteLink::Message request;
  for (const Output& output : outputs)
    request.insert(request.end(), {output.file, output.home, output.target, output.changed ? "changed" : ""});
  return ask_cluster("publish", request);
}

}  // namespace dsvalidate::shards
