#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fs/file_system.h"
#include "fs/remote_bytes.h"
#include "fs/remote_link.h"

namespace dsvalidate {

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

}  // namespace dsvalidate
