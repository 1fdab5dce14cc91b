#include "fs/cluster_link.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include "base/path.h"

namespace dsvalidate {
namespace {

using Fields = RemoteLink::Message;

constexpr std::size_t kClientPiece = 1 << 20;

/// A method of python/dsvalidate/distributed/_disk.py. `action` is as for an IoError.
Fields on_client(std::string_view action, const std::string& method, const std::string& path,
                 Fields arguments = {}) {
  arguments.insert(arguments.begin(), {method, path});
  Fields answer = ask_cluster("disk", arguments);
  if (const int code = std::stoi(answer.at(0)); code != 0) throw IoError(action, path, code);
  answer.erase(answer.begin());
  return answer;
}

FileKind kind_called(const std::string& name) {
  if (name == "file") return FileKind::file;
  return name == "folder" ? FileKind::folder : FileKind::other;
}

std::optional<FileInfo> info_on_client(const std::string& path) {
  const Fields found = on_client("read", "info", path);
  if (found.empty()) return std::nullopt;
  return FileInfo{.kind = kind_called(found.at(0)),
                  .size = std::stoull(found.at(1)),
                  .modified_ns = std::stoll(found.at(2)),
                  .device = std::stoull(found.at(3)),
                  .inode = std::stoull(found.at(4)),
                  .permissions = static_cast<std::uint32_t>(std::stoul(found.at(5))),
                  .changed_ns = std::stoll(found.at(6))};
}

/// It comes in large pieces, since each request passes through the scheduler.
class ClientFile final : public ReadableFile {
 public:
  explicit ClientFile(std::string path) : path_(std::move(path)), size_(fetch(0)) {}

  std::uint64_t size() const override { return size_; }
  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const override {
    const std::scoped_lock lock(mutex_);
    std::size_t done = 0;
    for (std::uint64_t at = offset; done < buffer.size() && at < size_; at = offset + done) {
      if (at < start_ || at >= start_ + piece_.size()) fetch(at);
      if (piece_.empty()) throw Error(path_ + " became shorter while it was being read");
      done += piece_.copy(buffer.data() + done, buffer.size() - done, at - start_);
    }
    return done;
  }

 private:
  /// Returns the file's size.
  std::uint64_t fetch(std::uint64_t start) const {
    Fields answer = on_client("read", "read", path_, {std::to_string(start), std::to_string(kClientPiece)});
    start_ = start;
    piece_ = std::move(answer.at(1));
    return std::stoull(answer[0]);
  }

  std::string path_;
  mutable std::mutex mutex_;
  mutable std::uint64_t start_ = 0;
  mutable std::string piece_;
  std::uint64_t size_;
};

class NewClientFile final : public WritableFile {
 public:
  explicit NewClientFile(std::string path) : path_(std::move(path)) {}

  void append(std::string_view bytes) override {
    held_ += bytes;
    if (held_.size() >= kClientPiece) send();
  }
  void close() override { send(); }

 private:
  void send() {
    for (std::size_t at = 0; at < held_.size(); at += 2 * kClientPiece)
      on_client("write", "append", path_, {held_.substr(at, 2 * kClientPiece)});
    held_.clear();
  }

  std::string path_;
  std::string held_;
};

class ClientDisk final : public FileSystemWrapper {
 public:
  /// `view` is this process's own folder, the client's current one, and then as for Cluster::settle().
  ClientDisk(FileSystem& disk, const Fields& view)
      : FileSystemWrapper(disk),
        disk_(disk),
        here_(view.at(1)),
        same_start_(is_folder(disk, here_) && disk.real_path(".") == disk.real_path(here_)),
        shared_trees_{view[0]} {
    const auto own = view.begin() + 3 + std::stoi(view.at(2));
    for (auto data = view.begin() + 3; data != own; ++data) {
      // A glob or name@N has a folder.
      std::string found = whole(*data);
      while (found != "/" && !info_on_client(found)) found = path::parent(found);
      if (!can_follow(*data) || !is_same_on_both(found)) ask_cluster("unseen");
      shared_trees_.push_back(is_folder(disk, found) ? found : path::parent(found));
    }
    for (auto file = own; file != view.end(); ++file) own_.push_back(whole(*file));
  }

  std::optional<FileInfo> info(const std::string& path) override {
    return is_near(path) ? disk_.info(path) : info_on_client(path);
  }
  bool is_link(const std::string& path) override {
    return is_near(path) ? disk_.is_link(path) : !on_client("read", "is_link", path).empty();
  }
  std::unique_ptr<ReadableFile> open(const std::string& path) override {
    if (is_near(path)) return disk_.open(path);
    return std::make_unique<ClientFile>(path);
  }
  std::string real_path(const std::string& path) override {
    return is_near(path) ? disk_.real_path(path) : on_client("find", "real_path", path).at(0);
  }
  std::vector<FolderEntry> list(const std::string& folder) override {
    if (is_near(folder + "/any")) return disk_.list(folder);
    const Fields found = on_client("list", "entries", folder);
    std::vector<FolderEntry> entries;
    for (std::size_t i = 0; i + 2 < found.size(); i += 3)
      entries.push_back({found[i], kind_called(found[i + 1]), !found[i + 2].empty()});
    std::ranges::sort(entries, {}, &FolderEntry::name);
    return entries;
  }
  /// Only to ask whether a fix is under way, which cannot be told from here.
  std::unique_ptr<FileLock> try_lock(const std::string& path) override {
    return is_near(path + "/any") ? disk_.try_lock(path) : std::make_unique<FileLock>();
  }

  // Reports, baselines and the cache are written by the client, as its user.

  std::unique_ptr<WritableFile> create(const std::string& path,
                                       std::optional<std::uint32_t> permissions) override {
    on_client("create", "create", path, {std::to_string(permissions.value_or(0666))});
    return std::make_unique<NewClientFile>(path);
  }
  void make_folder(const std::string& path) override { on_client("make the folder", "make_folder", path); }
  void share_like(const std::string& path, const std::string& model, std::uint32_t /*mask*/) override {
    on_client("create", "share_like", path, {model});
  }
  void rename(const std::string& from, const std::string& to) override {
    on_client("rename", "rename", from, {to});
  }
  void remove(const std::string& path) override { on_client("remove", "remove", path); }
  void sync(const std::string& path) override { on_client("sync", "sync", path); }

 private:
  std::string whole(const std::string& path) const { return path::normal(path::join(here_, path)); }
  bool can_follow(const std::string& path) const { return same_start_ || path.starts_with('/'); }

  bool is_same_on_both(const std::string& path) const {
    const auto identity = [](const std::optional<FileInfo>& info) {
      const FileInfo known = info.value_or(FileInfo{});
      return std::tuple(known.inode, known.modified_ns, known.changed_ns);
    };
    try {
      return identity(disk_.info(path)) == identity(info_on_client(path));
    } catch (const IoError&) {
      return false;
    }
  }

  /// Whether it is read from the worker's disk.
  bool is_near(const std::string& path) {
    const std::string name = whole(path);
    const auto holds_it = [&](const std::string& place) { return path::within(name, place); };
    const bool setting = name.ends_with(".pbtxt") || name.ends_with(".config");
    if (!can_follow(path) || setting || std::ranges::any_of(own_, holds_it)) return false;
    if (std::ranges::any_of(shared_trees_, holds_it)) return true;
    const std::string folder = path::parent(name);
    const std::scoped_lock lock(mutex_);
    if (!shared_folders_.contains(folder)) shared_folders_.emplace(folder, is_same_on_both(folder));
    return shared_folders_[folder];
  }

  FileSystem& disk_;
  const std::string here_;
  const bool same_start_;  // A relative path means the same on both.
  std::vector<std::string> shared_trees_;
  std::vector<std::string> own_;
  std::mutex mutex_;
  std::map<std::string, bool> shared_folders_;
};

std::shared_ptr<RemoteLink> link_from_environment() {
  constexpr const char* kVariable = "DSVALIDATE_CLUSTER";
  const char* socket = std::getenv(kVariable);
  if (socket == nullptr) return nullptr;
  const std::string text = socket;
  if (text.empty() || text.size() > 6 || text.find_first_not_of("0123456789") != std::string::npos)
    throw Error(fmt::format("{} is set, which only dsvalidate-dask may do; unset it", kVariable));
  return std::make_shared<RemoteLink>(std::stoi(text), -1);
}

}  // namespace

const std::shared_ptr<RemoteLink>& cluster_link() {
  static const std::shared_ptr<RemoteLink> link = link_from_environment();
  return link;
}

RemoteLink::Message ask_cluster(const std::string& verb, const RemoteLink::Message& arguments) {
  const RemoteLink::Ticket ticket = cluster_link()->send(verb, {}, arguments);
  ticket->failure = "cannot use the cluster";
  const Fields& answer = cluster_link()->wait(ticket);
  if (answer.at(0) != "ok") throw Error(answer.at(1));
  return {answer.begin() + 1, answer.end()};
}

std::unique_ptr<FileSystem> client_disk(FileSystem& disk) {
  const Fields view = cluster_link() ? ask_cluster("view") : Fields();
  if (view.empty()) return nullptr;
  return std::make_unique<ClientDisk>(disk, view);
}

}  // namespace dsvalidate
