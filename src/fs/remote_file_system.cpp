#include "fs/remote_file_system.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "base/parallel.h"
#include "base/path.h"
#include "base/text.h"
#include "fs/remote_bytes.h"

namespace dsvalidate {
namespace {

/// So many names in a folder are asked for singly before it is listed instead.
constexpr unsigned kSingleQuestions = 8;
/// When a folder's files are read in order, so many more are asked for.
constexpr int kFilesAhead = 8;
/// The one cause in an "unseen" answer that is no refusal.
constexpr std::string_view kNotThere = "it does not exist";

/// A refusal in the store's own words.
class Refused final : public IoError {
 public:
  Refused(const std::string& url, int code, const std::string& message)
      : IoError("read", url, code), message_(message) {}
  const char* what() const noexcept override { return message_.what(); }

 private:
  Error message_;
};

std::uint64_t text_hash(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

/// A name from a dataset may be one that no store has, and that one would answer with a failure.
bool can_be_key(std::string_view url) {
  constexpr std::size_t kLongestKey = 1024;
  if (url.size() - path::url_top(url).size() > kLongestKey) return false;
  for (std::size_t length = 0; !url.empty(); url.remove_prefix(length)) {
    length = utf8_sequence_length(url);
    if (length == 0 || ascii::is_control(url[0])) return false;
  }
  return true;
}

/// For a name that is no file, where nothing can be listed. Folders have dots too, as in cats.v3i.yolov8.
bool may_be_folder(std::string_view name) {
  constexpr std::string_view kOfFiles =
      ".avif .bmp .cache .cfg .config .csv .data .gif .gz .h5 .heic .jfif .jpeg .jpg .json .jsonl .names "
      ".pbtxt .pickle .png .record .records .slp .tfrec .tfrecord .tfrecords .tif .tiff .tsv .txt .webp .xml "
      ".yaml .yml .zip ";
  const std::string extension = path::extension(name);
  return !name.starts_with('.') && name.find_first_of("*?[@") == std::string_view::npos &&
         name.find("-of-0") == std::string_view::npos &&
         (extension.empty() || kOfFiles.find(extension + ' ') == std::string_view::npos);
}

}  // namespace

/// One bucket or host. It asks each thing once, so all steps of a run see the same files. Its URLs are normal
/// public names. Safe from any thread.
class RemoteStore : public std::enable_shared_from_this<RemoteStore> {
 public:
  explicit RemoteStore(std::string top) : top_(std::move(top)) {}

  /// Notes a place in it that the user named.
  void add_named(const std::string& url);

  // As those of FileSystem.
  std::optional<FileInfo> info(const std::string& url);
  std::vector<FolderEntry> list(const std::string& url);
  std::unique_ptr<ReadableFile> open(const std::string& url);

  /// On what a run cannot see here. Empty for nothing.
  std::string remark();

 private:
  struct Entry {
    std::string name;
    FileKind kind = FileKind::folder;
    std::optional<std::uint64_t> size;  ///< A web server's index has none.
    std::int64_t version = 0;
    bool opened = false;
  };

  struct Listing {
    enum class State { asked, listed, absent, refused };

    State state = State::asked;
    RemoteLink::Ticket ticket;
    std::vector<Entry> entries;
    std::string refusal;

    bool is_known() const { return state == State::listed || state == State::absent; }
    std::vector<Entry>::iterator find(std::string_view name);
  };

  using Lock = std::unique_lock<std::mutex>;

  // These need the lock, and let go of it while they wait.
  RemoteLink& link();
  const RemoteLink::Message& wait(const RemoteLink::Ticket& ticket, Lock& lock);
  Listing& listing(const std::string& folder, Lock& lock);
  Listing* known_listing(const std::string& folder);
  bool is_ruled_out(const std::string& url);
  bool is_under_listing(const std::string& url);
  const RemoteLink::Ticket& question(const std::string& url);
  std::optional<Entry> find(const std::string& url, Lock& lock);
  std::optional<Entry> ask(const std::string& url, Lock& lock);
  bool is_blind(Lock& lock);
  void expect_next(const std::string& url);

  const std::string top_;
  std::mutex mutex_;
  std::shared_ptr<RemoteLink> link_;
  std::optional<RemoteBytes> bytes_;
  std::set<std::string> named_;
  std::optional<bool> blind_;
  std::map<std::string, Listing> listings_;
  std::map<std::string, RemoteLink::Ticket> questions_;
  std::map<std::string, unsigned> questions_in_;
};

std::vector<RemoteStore::Entry>::iterator RemoteStore::Listing::find(std::string_view name) {
  const auto at = std::ranges::lower_bound(entries, name, {}, &Entry::name);
  return at != entries.end() && at->name == name ? at : entries.end();
}

void RemoteStore::add_named(const std::string& url) {
  const Lock lock(mutex_);
  if (named_.insert(url).second) blind_.reset();
}

RemoteLink& RemoteStore::link() {
  if (!link_) {
    link_ = RemoteLink::shared(*named_.begin());
    bytes_.emplace(*link_);
  }
  return *link_;
}

const RemoteLink::Message& RemoteStore::wait(const RemoteLink::Ticket& ticket, Lock& lock) {
  lock.unlock();
  const RemoteLink::Message& answer = link_->wait(ticket);
  lock.lock();
  return answer;
}

RemoteStore::Listing* RemoteStore::known_listing(const std::string& folder) {
  const auto found = listings_.find(folder);
  return found != listings_.end() && found->second.is_known() ? &found->second : nullptr;
}

/// By the nearest listing above it.
bool RemoteStore::is_ruled_out(const std::string& url) {
  if (!can_be_key(url)) return true;
  for (std::string at = url; at != top_; at = path::parent(at)) {
    Listing* around = known_listing(path::parent(at));
    if (around == nullptr) continue;
    const auto entry = around->find(path::name(at));
    return entry == around->entries.end() || (at != url && entry->kind != FileKind::folder);
  }
  return false;
}

bool RemoteStore::is_under_listing(const std::string& url) {
  for (std::string at = url; at != top_; at = path::parent(at)) {
    if (known_listing(path::parent(at)) != nullptr) return true;
  }
  return false;
}

RemoteStore::Listing& RemoteStore::listing(const std::string& folder, Lock& lock) {
  Listing& result = listings_[folder];
  if (result.state != Listing::State::asked) return result;
  if (!result.ticket) result.ticket = link().send("list", folder);
  const RemoteLink::Ticket ticket = result.ticket;
  const RemoteLink::Message& answer = wait(ticket, lock);
  if (result.state != Listing::State::asked) return result;
  result.ticket.reset();
  if (answer[0] != "ok") {
    result.state = answer[0] == "absent" ? Listing::State::absent : Listing::State::refused;
    result.refusal = answer.back();
    return result;
  }
  constexpr std::size_t kFields = 4;
  result.entries.reserve(answer.size() / kFields);
  for (std::size_t i = 1; i + kFields <= answer.size(); i += kFields) {
    Entry& entry = result.entries.emplace_back(Entry{.name = answer[i]});
    if (answer[i + 1] == "folder") continue;
    entry.kind = FileKind::file;
    if (!answer[i + 2].empty()) entry.size = std::stoull(answer[i + 2]);
    if (!answer[i + 3].empty()) entry.version = static_cast<std::int64_t>(text_hash(answer[i + 3]));
  }
  std::ranges::sort(result.entries, {}, &Entry::name);
  result.state = Listing::State::listed;
  return result;
}

const RemoteLink::Ticket& RemoteStore::question(const std::string& url) {
  RemoteLink::Ticket& ticket = questions_[url];
  if (!ticket) ticket = link().send("info", url);
  return ticket;
}

/// Whether the user named a place that cannot be listed. Folders are then taken on trust. Where only those
/// above the dataset cannot, as under a policy for one prefix, that would make up neighbours for it.
bool RemoteStore::is_blind(Lock& lock) {
  if (blind_) return *blind_;
  bool blind = false;
  for (const std::string& url : std::vector(named_.begin(), named_.end())) {
    blind = blind || !((may_be_folder(path::name(url)) && listing(url, lock).is_known()) ||
                       listing(path::parent(url), lock).is_known());
  }
  blind_ = blind;
  return blind;
}

std::optional<RemoteStore::Entry> RemoteStore::ask(const std::string& url, Lock& lock) {
  const RemoteLink::Message& answer = wait(question(url), lock);
  if (answer[0] == "absent") return std::nullopt;
  if (answer[0] == "ok") {
    if (answer.at(1) == "folder") return Entry{};
    return Entry{.kind = FileKind::file,
                 .size = std::stoull(answer.at(2)),
                 .version = answer.at(3).empty() ? 0 : static_cast<std::int64_t>(text_hash(answer[3]))};
  }
  // It is no file that we may read. Only a listing can tell more.
  if (Listing& around = listing(path::parent(url), lock); around.is_known()) {
    const auto entry = around.find(path::name(url));
    if (entry == around.entries.end()) return std::nullopt;
    if (entry->kind == FileKind::file) throw Error(fmt::format("cannot read {}: {}", url, answer.at(1)));
    return *entry;
  }
  const auto below = named_.lower_bound(url + '/');
  const bool holds_named = below != named_.end() && below->starts_with(url + '/');
  if (holds_named) return Entry{};
  if (!may_be_folder(path::name(url))) {
    // In a store that is otherwise open to us, one closed folder must not pass for an empty one.
    if (answer.at(1) != kNotThere && is_under_listing(url) && !is_blind(lock))
      throw Refused(url, EACCES, fmt::format("cannot read {}: {}", url, answer[1]));
    return std::nullopt;
  }
  return is_blind(lock) || listing(url, lock).state == Listing::State::listed ? std::optional(Entry{})
                                                                              : std::nullopt;
}

std::optional<RemoteStore::Entry> RemoteStore::find(const std::string& url, Lock& lock) {
  if (url == top_) return Entry{};
  if (is_ruled_out(url)) return std::nullopt;
  const std::string folder = path::parent(url);
  if (known_listing(folder) == nullptr && !questions_.contains(url) &&
      ++questions_in_[folder] >= kSingleQuestions) {
    listing(folder, lock);
  }
  if (Listing* around = known_listing(folder)) {
    auto entry = around->find(path::name(url));
    if (entry == around->entries.end()) return std::nullopt;
    if (entry->kind == FileKind::folder || entry->size) return *entry;
    // Those who want one file's size mostly want the next one's too.
    for (int left = kFilesAhead; left >= 0 && entry != around->entries.end(); --left, ++entry) {
      if (entry->kind == FileKind::file) question(path::join(folder, entry->name));
    }
  }
  return ask(url, lock);
}

std::optional<FileInfo> RemoteStore::info(const std::string& url) {
  // A folder's size tells how crowded it is.
  constexpr std::uint64_t kEntryBytes = 32;
  Lock lock(mutex_);
  const std::optional<Entry> entry = find(url, lock);
  if (!entry) return std::nullopt;
  const Listing* inside = known_listing(url);
  return FileInfo{.kind = entry->kind,
                  .size = entry->size.value_or(inside != nullptr ? kEntryBytes * inside->entries.size() : 0),
                  .modified_ns = entry->version,
                  .device = text_hash(top_),
                  .inode = text_hash(url),
                  .permissions = entry->kind == FileKind::folder ? 0755U : 0644U};
}

std::vector<FolderEntry> RemoteStore::list(const std::string& url) {
  Lock lock(mutex_);
  if (is_ruled_out(url)) throw IoError("list", url, ENOENT);
  const Listing& found = listing(url, lock);
  if (found.state == Listing::State::absent) throw IoError("list", url, ENOENT);
  if (found.state == Listing::State::refused) {
    throw Refused(
        url, EACCES,
        fmt::format("cannot list {} ({}). Where files may be read but not listed, name a label file, a "
                    "set of shards as name@N, or a data.yaml whose splits are lists of images. A fixed copy "
                    "of a folder cannot be made from there",
                    url, found.refusal));
  }
  std::vector<FolderEntry> entries;
  entries.reserve(found.entries.size());
  for (const Entry& entry : found.entries) entries.push_back({entry.name, entry.kind});
  return entries;
}

/// One thread reads a batch of files in turn, and would else wait for each. Labels may lie among images, so
/// only files with the same extension count.
void RemoteStore::expect_next(const std::string& url) {
  constexpr std::ptrdiff_t kMostBetween = 4;
  const std::string folder = path::parent(url);
  Listing* around = known_listing(folder);
  if (around == nullptr) return;
  std::vector<Entry>& entries = around->entries;
  const auto own = around->find(path::name(url));
  if (own == entries.end() || std::exchange(own->opened, true)) return;
  const std::string extension = path::extension(url);
  const auto is_kin = [&](const Entry& entry) { return path::extension(entry.name) == extension; };
  if (std::none_of(own - std::min(kMostBetween, own - entries.begin()), own,
                   [&](const Entry& entry) { return entry.opened && is_kin(entry); }))
    return;
  const auto last = own + std::min(kMostBetween * kFilesAhead, entries.end() - own);
  int left = kFilesAhead;
  for (auto next = own + 1; next != last && left > 0; ++next) {
    if (!is_kin(*next)) continue;
    --left;
    if (next->size && !next->opened) bytes_->expect({path::join(folder, next->name), *next->size});
  }
}

std::unique_ptr<ReadableFile> RemoteStore::open(const std::string& url) {
  Lock lock(mutex_);
  const std::optional<Entry> entry = find(url, lock);
  if (entry && entry->kind == FileKind::folder) throw IoError("read", url, EISDIR);
  if (!entry) {
    if (known_listing(path::parent(url)) != nullptr || !questions_.contains(url))
      throw IoError("read", url, ENOENT);
    const RemoteLink::Message& answer = wait(question(url), lock);
    if (answer[0] == "absent") throw IoError("read", url, ENOENT);
    throw Refused(url, ENOENT, fmt::format("cannot read {}: {}", url, answer.at(1)));
  }
  expect_next(url);
  return std::make_unique<RemoteFile>(std::shared_ptr<RemoteBytes>(shared_from_this(), &*bytes_),
                                      RemoteObject{url, *entry->size});
}

std::string RemoteStore::remark() {
  Lock lock(mutex_);
  if (!link_ || !is_blind(lock)) return {};
  return fmt::format(
      "Folders in {} cannot be listed, so a file that nothing names was not seen, and one that may not be "
      "read can pass for absent.",
      top_);
}

namespace {

/// The mounted store that has a URL, or null. With `mount`, a new one rather than null.
UrlMount store_of(const std::string& url, bool mount = false) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<RemoteStore>> stores;
  const std::string top(path::url_top(url));
  const std::scoped_lock lock(mutex);
  const auto found = stores.find(top);
  UrlMount store = found == stores.end() ? nullptr : found->second.lock();
  if (!store && mount) stores[top] = store = std::make_shared<RemoteStore>(top);
  return store;
}

class RemoteFileSystem final : public FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;

  std::optional<FileInfo> info(const std::string& path) override {
    if (!path::is_url(path)) return FileSystemWrapper::info(path);
    const UrlMount store = store_of(path);
    return store ? store->info(path::normal(path)) : std::nullopt;
  }

  bool is_link(const std::string& path) override {
    return !path::is_url(path) && FileSystemWrapper::is_link(path);
  }

  std::vector<FolderEntry> list(const std::string& folder) override {
    if (!path::is_url(folder)) return FileSystemWrapper::list(folder);
    return mounted("list", folder)->list(path::normal(folder));
  }

  std::unique_ptr<ReadableFile> open(const std::string& path) override {
    if (!path::is_url(path)) return FileSystemWrapper::open(path);
    return mounted("read", path)->open(path::normal(path));
  }

  std::string real_path(const std::string& path) override {
    return path::is_url(path) ? path::normal(path) : FileSystemWrapper::real_path(path);
  }

  // An object may be the source of a local copy.

  void share_like(const std::string& path, const std::string& model, std::uint32_t mask) override {
    if (!path::is_url(model)) FileSystemWrapper::share_like(path, model, mask);
  }

  std::optional<std::uint64_t> room_to_copy(const std::string& file, const std::string& folder) override {
    return path::is_url(file) ? std::nullopt : FileSystemWrapper::room_to_copy(file, folder);
  }

  void hard_link(const std::string& existing, const std::string& path) override {
    if (path::is_url(existing)) throw IoError("create", path, EXDEV);
    FileSystemWrapper::hard_link(existing, path);
  }

  std::unique_ptr<WritableFile> create(const std::string& path,
                                       std::optional<std::uint32_t> permissions) override {
    if (path::is_url(path)) throw IoError("create", path, EROFS);
    return FileSystemWrapper::create(path, permissions);
  }

  void make_folder(const std::string& path) override {
    if (path::is_url(path)) throw IoError("create", path, EROFS);
    FileSystemWrapper::make_folder(path);
  }

 private:
  static UrlMount mounted(std::string_view action, const std::string& url) {
    UrlMount store = store_of(url);
    if (!store) throw IoError(action, url, ENOENT);
    return store;
  }
};

}  // namespace

UrlMount mount_url(FileSystem& fs, const std::string& path) {
  if (!path::is_url(path) || (!store_of(path) && fs.info(path))) return nullptr;
  UrlMount store = store_of(path, true);
  store->add_named(path::normal(path));
  return store;
}

std::string remark_on(const UrlMount& mount) { return mount->remark(); }

bool is_unlistable(FileSystem& fs, const std::string& folder) {
  try {
    fs.list(folder);
    return false;
  } catch (const IoError& error) {
    return error.code() == EACCES;
  }
}

std::vector<std::string> files_among(FileSystem& fs, std::vector<std::string> paths) {
  constexpr unsigned kAtOnce = 32;
  std::vector<std::string> files;
  auto next = paths.begin();
  run_ordered(kAtOnce, [&]() -> std::optional<Task> {
    if (next == paths.end()) return std::nullopt;
    return Task{.work = [&, path = next++]() -> Task::Commit {
      if (!is_file(fs, *path)) return nullptr;
      return [&files, path] { files.push_back(std::move(*path)); };
    }};
  });
  return files;
}

std::unique_ptr<FileSystem> with_mounted_urls(FileSystem& disk) {
  return std::make_unique<RemoteFileSystem>(disk);
}

}  // namespace dsvalidate
