// Both ends of the tasks that look at images.
#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/parallel.h"
#include "base/path.h"
#include "base/url.h"
#include "dsvalidate/version.h"
#include "fs/cluster_link.h"
#include "fs/file_tools.h"
#include "fs/remote_bytes.h"
#include "images.pb.h"
#include "shards/cluster.h"

namespace dsvalidate::shards {
namespace {

/// Opens one object without asking the store about it, which could list its whole folder in every task.
class OneObject final : public FileSystemWrapper {
 public:
  OneObject(std::shared_ptr<RemoteBytes> bytes, std::uint64_t size)
      : FileSystemWrapper(local_file_system()), bytes_(std::move(bytes)), size_(size) {}

  std::unique_ptr<ReadableFile> open(const std::string& path) override {
    return std::make_unique<RemoteFile>(bytes_, RemoteObject{path, size_});
  }

 private:
  std::shared_ptr<RemoteBytes> bytes_;
  std::uint64_t size_;
};

/// Empty where this machine has another file of that name, or none that it may read.
std::string picture_of(const stored::Looks::File& file, Look look,
                       const std::shared_ptr<RemoteBytes>& store) {
  if (path::is_url(file.name())) {
    OneObject object(store, file.size());
    return stored_picture(look_at(object, public_name(file.name()), look));
  }
  try {
    const FileInfo info = local_file_system().info(file.name()).value_or(FileInfo{});
    if (info.size == file.size() && info.modified_ns == file.modified() && info.changed_ns == file.changed())
      return stored_picture(look_at(local_file_system(), file.name(), look));
  } catch (const IoError&) {
    // Ignored: the process that asked tries it, and reports a failure.
  }
  return {};
}

}  // namespace

ClusterImages::ClusterImages(FileSystem& fs) : ImageSource(fs), here_(fs.real_path(".")) {}

std::vector<ImageInfo> ClusterImages::files(const Dataset& /*dataset*/, std::span<const std::string> paths,
                                            Look look) {
  constexpr std::size_t kImagesInTask = 256;
  std::vector<stored::Looks> tasks;
  std::vector<std::size_t> sent;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const bool is_url = path::is_url(paths[i]);
    if ((disk_unseen_ && !is_url) || !zip_holding(paths[i]).empty()) continue;
    const std::optional<FileInfo> info = fs().info(paths[i]);
    if (!info) continue;
    if (sent.size() % kImagesInTask == 0) {
      tasks.emplace_back().set_release(std::string(version()));
      tasks.back().set_look(static_cast<std::uint32_t>(look));
    }
    stored::Looks::File& file = *tasks.back().add_files();
    file.set_name(is_url ? url_to_fetch(path::normal(paths[i])) : path::join(here_, paths[i]));
    file.set_size(info->size);
    file.set_modified(info->modified_ns);
    file.set_changed(info->changed_ns);
    sent.push_back(i);
  }
  // Each task after its first file, which a failure is put down to.
  RemoteLink::Message request;
  for (std::size_t i = 0; i < tasks.size(); ++i)
    request.insert(request.end(), {paths[sent[i * kImagesInTask]], tasks[i].SerializeAsString()});
  stored::Pictures pictures;
  for (const std::string& result : request.empty() ? request : ask_cluster("look", request)) {
    if (!pictures.MergeFromString(result)) throw Error("a worker's result for some images cannot be read");
  }
  if (static_cast<std::size_t>(pictures.pictures_size()) != sent.size())
    throw Error(fmt::format("the task for {} returned the result of other images", paths.front()));
  const auto is_unseen = [](const std::string& picture) { return picture.empty(); };
  if (!sent.empty() && std::all_of(pictures.pictures().begin(), pictures.pictures().end(), is_unseen))
    disk_unseen_ = true;

  std::vector<ImageInfo> images;
  images.reserve(paths.size());
  for (std::size_t i = 0, next = 0; i < paths.size(); ++i) {
    const bool was_sent = next < sent.size() && sent[next] == i;
    const std::string picture = was_sent ? pictures.pictures(static_cast<int>(next++)) : "";
    images.push_back(picture.empty() ? look_at(fs(), paths[i], look) : load_picture(picture));
  }
  return images;
}

void run_image_task(const std::string& task, const std::string& output) {
  constexpr unsigned kRequestsAtOnce = 16;
  stored::Looks looks;
  if (!cluster_link() ||
      !looks.ParseFromString(read_file(local_file_system(), task, std::numeric_limits<int>::max())) ||
      looks.files().empty()) {
    throw Error(fmt::format("{} is not a task of dsvalidate-dask", task));
  }
  require_same_release(looks.release());
  const auto store = std::make_shared<RemoteBytes>(*cluster_link());
  stored::Pictures pictures;
  int next = 0;
  run_ordered(path::is_url(looks.files(0).name()) ? kRequestsAtOnce : 1, [&]() -> std::optional<Task> {
    if (next == looks.files_size()) return std::nullopt;
    return Task{.work = [&, number = next++]() -> Task::Commit {
      return [&pictures, picture = picture_of(looks.files(number), static_cast<Look>(looks.look()), store)] {
        pictures.add_pictures(picture);
      };
    }};
  });
  write_new_file(local_file_system(), output, pictures.SerializeAsString());
}

}  // namespace dsvalidate::shards
