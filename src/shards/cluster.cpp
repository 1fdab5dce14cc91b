#include "shards/cluster.h"

#include <fmt/core.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/little_endian.h"
#include "base/parallel.h"
#include "base/path.h"
#include "formats/tfrecord/format.h"
#include "shards/settings.h"
#include "shards/stand_ins.h"

namespace dsvalidate::shards {
namespace {

constexpr const char* kVariable = "DSVALIDATE_CLUSTER";

std::uint64_t hash_of(const std::string& text) { return XXH3_64bits(text.data(), text.size()); }

/// Calls `move` until it has read or written `size` bytes.
template <typename Byte, typename Move>
void transfer(const Move& move, int socket, Byte* bytes, std::size_t size) {
  while (size > 0) {
    const ssize_t moved = move(socket, bytes, size);
    throw_if_interrupted();
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) throw Error("the process that runs the cluster has gone");
    bytes += moved;
    size -= static_cast<std::size_t>(moved);
  }
}

std::string receive(int socket, std::size_t size) {
  std::string bytes(size, '\0');
  transfer(::read, socket, bytes.data(), size);
  return bytes;
}

std::uint32_t receive_count(int socket) {
  return load_little_endian<std::uint32_t>(receive(socket, sizeof(std::uint32_t)).data());
}

FileKind kind_named(const std::string& name) { return name == "folder" ? FileKind::folder : FileKind::file; }

class RemoteFile final : public ReadableFile {
 public:
  RemoteFile(Cluster& cluster, std::string url, std::uint64_t size)
      : cluster_(cluster), url_(std::move(url)), size_(size) {}

  std::uint64_t size() const override { return size_; }
  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const override {
    if (offset >= size_ || buffer.empty()) return 0;
    const std::uint64_t end = std::min<std::uint64_t>(size_, offset + buffer.size());
    return cluster_.ask({"read", url_, std::to_string(offset), std::to_string(end)})
        .at(0)
        .copy(buffer.data(), buffer.size());
  }

 private:
  Cluster& cluster_;
  std::string url_;
  std::uint64_t size_;
};

class RemoteFiles final : public FileSystemWrapper {
 public:
  explicit RemoteFiles(Cluster& cluster) : FileSystemWrapper(local_file_system()), cluster_(cluster) {}

  std::optional<FileInfo> info(const std::string& path) override {
    if (!path::is_url(path)) return FileSystemWrapper::info(path);
    if (path == path::url_root(path)) return FileInfo{.kind = FileKind::folder};
    const std::string url = path::normal(path);
    const Cluster::Message answer = cluster_.ask({"info", url});
    if (answer.empty()) return std::nullopt;
    const std::string& tag = answer.at(2);
    return FileInfo{.kind = kind_named(answer[0]),
                    .size = std::stoull(answer[1]),
                    .modified_ns = tag.empty() ? 0 : static_cast<std::int64_t>(hash_of(tag)),
                    .inode = hash_of(url)};
  }

  bool is_link(const std::string& path) override {
    return !path::is_url(path) && FileSystemWrapper::is_link(path);
  }

  std::vector<FolderEntry> list(const std::string& folder) override {
    if (!path::is_url(folder)) return FileSystemWrapper::list(folder);
    const Cluster::Message answer = cluster_.ask({"list", path::normal(folder)});
    std::vector<FolderEntry> entries;
    for (std::size_t i = 0; i + 1 < answer.size(); i += 2)
      entries.push_back({answer[i], kind_named(answer[i + 1])});
    std::ranges::sort(entries, {}, &FolderEntry::name);
    return entries;
  }

  std::unique_ptr<ReadableFile> open(const std::string& path) override {
    if (!path::is_url(path)) return FileSystemWrapper::open(path);
    const std::optional<FileInfo> found = info(path);
    if (!found || found->kind != FileKind::file) throw IoError("read", path, found ? EISDIR : ENOENT);
    if (tfrecord::parse_shard_name(path) && tfrecord_format().suggested_by_name(path))
      return file_holding({});
    return std::make_unique<RemoteFile>(cluster_, path::normal(path), found->size);
  }

  std::string real_path(const std::string& path) override {
    return path::is_url(path) ? path::normal(path) : FileSystemWrapper::real_path(path);
  }

 private:
  Cluster& cluster_;
};

}  // namespace

std::unique_ptr<Cluster> Cluster::from_environment() {
  const char* socket = std::getenv(kVariable);
  if (socket == nullptr) return nullptr;
  const std::string text = socket;
  if (text.empty() || text.size() > 6 || text.find_first_not_of("0123456789") != std::string::npos)
    throw Error(fmt::format("{} is set, which only dsvalidate-dask may do; unset it", kVariable));
  return std::make_unique<Cluster>(std::stoi(text));
}

Cluster::Cluster(int socket) : socket_(socket), files_(std::make_unique<RemoteFiles>(*this)) {}

Cluster::Message Cluster::ask(const Message& request) {
  const std::scoped_lock lock(mutex_);
  std::string bytes;
  append_little_endian(bytes, static_cast<std::uint32_t>(request.size()));
  for (const std::string& field : request) {
    append_little_endian(bytes, static_cast<std::uint32_t>(field.size()));
    bytes += field;
  }
  transfer(::write, socket_, bytes.data(), bytes.size());

  Message answer(receive_count(socket_));
  for (std::string& field : answer) field = receive(socket_, receive_count(socket_));
  if (answer.at(0) != "ok") throw Error(answer.at(1));
  answer.erase(answer.begin());
  return answer;
}

std::size_t Cluster::share(const std::string& bytes) { return std::stoull(ask({"share", bytes}).at(0)); }

void Cluster::run(const std::vector<Task>& tasks,
                  const std::function<void(std::size_t, const PartPlace&)>& done) {
  if (tasks.empty()) return;
  Message request{"submit"};
  for (const Task& task : tasks)
    request.insert(request.end(),
                   {task.command, task.file, std::to_string(task.shared), task.own, task.home});
  ask(request);
  for (std::size_t left = tasks.size(); left > 0; --left) {
    const Message answer = ask({"next"});
    const std::size_t number = std::stoull(answer.at(0));
    const StoredPart part = list_parts(local_file_system(), answer.at(1)).at(0);
    if (const std::string& file = tasks.at(number).file; part.header.name != file)
      throw Error(fmt::format("the task for {} returned the result of {}", file, part.header.name));
    done(number, part.place);
  }
}

std::vector<std::string> Cluster::publish(const std::vector<Output>& outputs) {
  Message request{"publish"};
  for (const Output& output : outputs)
    request.insert(request.end(), {output.file, output.home, output.target, output.changed ? "changed" : ""});
  return ask(request);
}

void prepare_for_cluster(Options& options) {
  for (std::string& given : options.paths) {
    if (given == "-") throw Error("a cluster cannot read standard input; name the record files");
    given = without_file_scheme(given);
  }
  for (std::string& pattern : options.exclude) pattern = without_file_scheme(pattern);
  options.label_map = without_file_scheme(options.label_map);
  options.pipeline = without_file_scheme(options.pipeline);
}

std::string without_file_scheme(const std::string& path) {
  return path::url_root(path) == "file://" ? path.substr(path::url_root(path).size()) : path;
}

}  // namespace dsvalidate::shards
