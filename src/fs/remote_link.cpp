#include "fs/remote_link.h"

#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <span>
#include <utility>

#include "base/little_endian.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/url.h"
#include "fs/cluster_link.h"
#include "fs/file_system.h"

namespace dsvalidate {
namespace {

/// The other end's first message. The number changes with the protocol.
constexpr std::string_view kGreeting = "dsvalidate-remote 1";

/// The current folder may be a dataset's, so nothing is imported from it. Ctrl-C is ours to handle.
constexpr const char* kPythonProgram = R"(import sys
sys.path[:] = filter(None, sys.path)
import signal
signal.signal(signal.SIGINT, signal.SIG_IGN)
try:
    from dsvalidate._remote.server import main
except ImportError:
    sys.exit(1)
main())";

/// Likeliest first. pipx and uv link to the program in an environment, and /proc follows the link.
std::vector<std::string> pythons() {
  if (const char* named = std::getenv("DSVALIDATE_PYTHON"); named != nullptr && *named != '\0')
    return {named};
  std::error_code unknown;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", unknown);
  return {program.parent_path() / "python3", "python3"};
}

/// With `socket` for its standard input. Our standard output is the report's, so it gets none. -1 on failure.
int start_python(std::string python, int socket) {
  std::string flag = "-c";
  std::string program = kPythonProgram;
  std::string safe_path = "PYTHONSAFEPATH=1";
  const std::array<char*, 4> arguments{python.data(), flag.data(), program.data(), nullptr};
  std::vector<char*> variables{safe_path.data()};
  for (char** variable = environ; *variable != nullptr; ++variable) variables.push_back(*variable);
  variables.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t process = -1;
  const int failure =
      ::posix_spawnp(&process, python.c_str(), &actions, nullptr, arguments.data(), variables.data());
  ::posix_spawn_file_actions_destroy(&actions);
  return failure == 0 ? process : -1;
}

std::string what_to_install(const std::string& url) {
  const std::string_view root = path::url_root(url);
  std::string_view backend = "fsspec";
  if (root.starts_with("s3")) backend = "s3fs";
  if (root == "gs://" || root == "gcs://") backend = "gcsfs";
  if (root.starts_with("http")) backend = "fsspec aiohttp";
  return fmt::format(
      "cannot read {}: a URL needs the Python package of this release, which {} does not have; run "
      "`pip install dsvalidate-*.whl {}`, or set DSVALIDATE_PYTHON to a Python that has it",
      url, pythons().back(), backend);
}

bool receive_bytes(int socket, std::span<char> buffer) {
  constexpr int kTickMilliseconds = 100;
  while (!buffer.empty()) {
    const ssize_t done = ::recv(socket, buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (done == 0 || (done < 0 && errno != EAGAIN && errno != EINTR)) return false;
    if (done > 0) {
      buffer = buffer.subspan(static_cast<std::size_t>(done));
      continue;
    }
    throw_if_interrupted();
    pollfd more{.fd = socket, .events = POLLIN};
    ::poll(&more, 1, kTickMilliseconds);
  }
  return true;
}

}  // namespace

std::shared_ptr<RemoteLink> RemoteLink::shared(const std::string& url) {
  if (cluster_link()) return cluster_link();
  static std::mutex mutex;
  static std::weak_ptr<RemoteLink> running;
  const std::scoped_lock lock(mutex);
  if (auto link = running.lock()) return link;
  for (const std::string& python : pythons()) {
    std::array ends{-1, -1};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw Error(IoError("start Python for", url, errno).what());
    auto link = std::make_shared<RemoteLink>(ends[0], start_python(python, ends[1]));
    ::close(ends[1]);
    if (link->receive() != Message{std::string(kGreeting)}) continue;
    running = link;
    return link;
  }
  throw Error(what_to_install(url));
}

RemoteLink::~RemoteLink() {
  ::close(socket_);
  if (process_ <= 0) return;
  // It only reads, so it has nothing to finish.
  ::kill(process_, SIGKILL);
  while (::waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

// A message is its number of fields, then each field after its length. The first is the call's number.

RemoteLink::Ticket RemoteLink::send(const std::string& verb, const std::string& url,
                                    const Message& arguments) {
  auto ticket = std::make_shared<Call>();
  ticket->failure = fmt::format("cannot {} {}", verb == "list" ? "list" : "read", url);
  Message request{"", verb, url_to_fetch(url)};
  request.insert(request.end(), arguments.begin(), arguments.end());
  {
    const std::scoped_lock lock(mutex_);
    request[0] = std::to_string(calls_++);
    open_[request[0]] = ticket;
  }
  std::string bytes;
  append_little_endian(bytes, static_cast<std::uint32_t>(request.size()));
  for (const std::string& field : request) {
    append_little_endian(bytes, static_cast<std::uint32_t>(field.size()));
    bytes += field;
  }
  const std::scoped_lock lock(sending_);
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t done = ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (done < 0 && errno != EINTR) break;  // It has ended, as wait() will say.
    if (done > 0) rest.remove_prefix(static_cast<std::size_t>(done));
  }
  return ticket;
}

RemoteLink::Message RemoteLink::receive() const {
  std::array<char, sizeof(std::uint32_t)> word{};
  if (!receive_bytes(socket_, word)) return {};
  Message message(load_little_endian<std::uint32_t>(word.data()));
  for (std::string& field : message) {
    if (!receive_bytes(socket_, word)) return {};
    field.resize(load_little_endian<std::uint32_t>(word.data()));
    if (!receive_bytes(socket_, field)) return {};
  }
  return message;
}

void RemoteLink::take_answers(Call& own, std::unique_lock<std::mutex>& lock) {
  while (!own.answered && !ended_) {
    lock.unlock();
    Message message;
    try {
      message = receive();
    } catch (const std::exception&) {
      // Ignored: part of a message is lost, which ends the link. wait() tells of an interrupt.
    }
    lock.lock();
    ended_ = message.size() < 2;
    if (ended_) return;
    const auto open = open_.extract(message[0]);
    const Ticket ticket = open ? open.mapped().lock() : nullptr;
    if (!ticket) continue;
    message.erase(message.begin());
    ticket->answer = std::move(message);
    ticket->answered = true;
    ticket->woken.notify_all();
  }
}

const RemoteLink::Message& RemoteLink::wait(const Ticket& ticket) {
  Call& call = *ticket;
  std::unique_lock lock(mutex_);
  waiting_.push_back(&call);
  call.woken.wait(lock, [&] { return call.answered || !receiving_; });
  waiting_.erase(std::ranges::find(waiting_, &call));
  if (!call.answered) {
    receiving_ = true;
    take_answers(call, lock);
    receiving_ = false;
  }
  // Another thread takes over.
  const auto next = std::ranges::find(waiting_, false, &Call::answered);
  if (!receiving_ && next != waiting_.end()) (*next)->woken.notify_all();
  if (!call.answered) {
    throw_if_interrupted();
    throw Error(call.failure + ": the Python process that reads it has ended");
  }
  if (call.answer[0] == "error") throw Error(fmt::format("{}: {}", call.failure, call.answer.at(1)));
  return call.answer;
}

}  // namespace dsvalidate
