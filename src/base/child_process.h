#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace dsvalidate {

/// Runs someone else's parser where it can do no harm: in a copy of this process, which answers requests.
/// Its crash, its endless loop or its hunger for memory end only the copy. For one thread at a time.
class ChildProcess {
 public:
  using Message = std::vector<std::string>;

  struct Limits {
    std::chrono::milliseconds time;  ///< Of the processor, for each request. A busy machine uses up none.
    std::uint64_t memory = 0;        ///< Beyond what this process has now.
  };

  /// `answer` runs in the copy. That has no other thread and no open file, so it must take no lock that a
  /// thread may hold now, other than malloc's. `name` is for messages.
  ChildProcess(const std::function<Message(Message)>& answer, Limits limits, std::string name);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  /// Empty once the copy has crashed or passed a limit. An Error if something else stopped it.
  std::optional<Message> ask(const Message& request);
  void rename(std::string name) { name_ = std::move(name); }

 private:
  /// Returns its wait status.
  int end(bool by_force);

  std::string name_;
  std::uint64_t most_bytes_;
  int socket_ = -1;
  int process_ = -1;
  bool busy_ = false;
};

}  // namespace dsvalidate
