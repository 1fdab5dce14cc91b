#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace dsvalidate {

/// The Python process that lends us fsspec: python/dsvalidate/_remote/server.py. Any number of requests may
/// be under way, from any threads. One of those that wait takes in the answers.
class RemoteLink {
 public:
  using Message = std::vector<std::string>;

  /// A request, and in time its answer.
  struct Call {
    std::string failure;  ///< How an Error about it starts: "cannot read s3://b/a".
    bool answered = false;
    Message answer;
    std::condition_variable woken;
  };
  using Ticket = std::shared_ptr<Call>;

  /// The one that runs, or else a new one. Without Python or the package, an Error says what `url` needs.
  static std::shared_ptr<RemoteLink> shared(const std::string& url);

  RemoteLink(int socket, int process) : socket_(socket), process_(process) {}
  ~RemoteLink();
  RemoteLink(const RemoteLink&) = delete;
  RemoteLink& operator=(const RemoteLink&) = delete;

  /// Returns at once. `verb` is "info", "list" or "read", and `url` a public name.
  Ticket send(const std::string& verb, const std::string& url, const Message& arguments = {});
  /// Lasts as long as the ticket. A failure is an Error: a search would pass over an IoError.
  const Message& wait(const Ticket& ticket);

 private:
  /// Empty once the process has ended.
  Message receive() const;
  void take_answers(Call& own, std::unique_lock<std::mutex>& lock);

  const int socket_;
  const int process_;
  std::mutex sending_;

  std::mutex mutex_;  // Guards the rest, and each Call until it is answered.
  std::uint64_t calls_ = 0;
  std::map<std::string, std::weak_ptr<Call>> open_;  // By number.
  std::vector<Call*> waiting_;
  bool receiving_ = false;
  bool ended_ = false;
};

}  // namespace dsvalidate
