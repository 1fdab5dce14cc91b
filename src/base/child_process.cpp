#include "base/child_process.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <limits>
#include <span>
#include <system_error>
#include <utility>

#include "base/little_endian.h"
#include "base/parallel.h"
#include "base/sleep_watch.h"

namespace dsvalidate {
namespace {

using Message = ChildProcess::Message;

/// A message is its number of parts, their lengths, and their bytes. Each call fails once the other end is
/// gone.
class Channel {
 public:
  /// `wait` is called before each read.
  Channel(int socket, std::function<void()> wait) : socket_(socket), wait_(std::move(wait)) {}

  bool send(const Message& message) const {
    std::string bytes;
    append_little_endian(bytes, std::uint64_t{message.size()});
    for (const std::string& part : message) append_little_endian(bytes, std::uint64_t{part.size()});
    for (const std::string& part : message) {
      if (part.size() < kSmall) {
        bytes += part;
      } else if (!write(std::exchange(bytes, {})) || !write(part)) {
        return false;
      }
    }
    return write(bytes);
  }

  std::optional<Message> receive(std::uint64_t most_bytes) {
    constexpr std::size_t kWord = sizeof(std::uint64_t);
    std::string words(kWord, '\0');
    if (!read(words)) return std::nullopt;
    const auto count = load_little_endian<std::uint64_t>(words.data());
    if (count > most_bytes / sizeof(std::string)) return std::nullopt;
    words.resize(count * kWord);
    if (!read(words)) return std::nullopt;
    Message message(count);
    for (std::size_t i = 0; i < count; ++i) {
      const auto size = load_little_endian<std::uint64_t>(&words[i * kWord]);
      if (size > most_bytes) return std::nullopt;
      most_bytes -= size;
      message[i].resize(size);
      if (!read(message[i])) return std::nullopt;
    }
    return message;
  }

  bool closed() const { return closed_; }

 private:
  static constexpr std::size_t kSmall = 64 << 10;

  bool write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t done = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (done < 0 && errno != EINTR) return false;
      if (done > 0) bytes.remove_prefix(static_cast<std::size_t>(done));
    }
    return true;
  }

  bool read(std::span<char> buffer) {
    while (!buffer.empty()) {
      wait_();
      const ssize_t done = ::recv(socket_, buffer.data(), buffer.size(), 0);
      closed_ = done == 0 || (done < 0 && errno != EINTR);
      if (closed_) return false;
      if (done > 0) buffer = buffer.subspan(static_cast<std::size_t>(done));
    }
    return true;
  }

  int socket_;
  std::function<void()> wait_;
  bool closed_ = false;
};

/// The parent's handlers are not for the child, and what is meant for the parent reaches it by the socket.
void keep_only_fatal_signals() {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGPROF}) {
    std::signal(number, SIG_DFL);
    sigdelset(&blocked, number);
  }
  ::sigprocmask(SIG_SETMASK, &blocked, nullptr);
}

/// Else it would hold the parent's locks and pipes, and write its last words to the user's terminal.
void close_all_but(int socket) {
  DIR* listing = ::opendir("/dev/fd");
  if (listing == nullptr) return;
  std::vector<int> numbers;
  while (const dirent* entry = ::readdir(listing))
    numbers.push_back(static_cast<int>(std::strtol(entry->d_name, nullptr, 10)));
  ::closedir(listing);
  for (const int number : numbers) {
    if (number != socket) ::close(number);
  }
}

void cap_memory(std::uint64_t more) {
  std::array<char, 32> pages{};
  const int status = ::open("/proc/self/statm", O_RDONLY);
  const bool known = ::read(status, pages.data(), pages.size() - 1) > 0;
  ::close(status);
  rlimit limit{};
  if (!known || ::getrlimit(RLIMIT_AS, &limit) != 0) return;
  const std::uint64_t held = std::strtoull(pages.data(), nullptr, 10) * ::sysconf(_SC_PAGESIZE);
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_cur, held + more);
  ::setrlimit(RLIMIT_AS, &limit);
}

void leave_no_core() {
  const rlimit none{};
  ::setrlimit(RLIMIT_CORE, &none);
#ifdef __linux__
  ::prctl(PR_SET_DUMPABLE, 0);  // A crash reporter ignores the limit.
#endif
}

[[noreturn]] void serve(int socket, const std::function<Message(Message)>& answer,
                        const ChildProcess::Limits& limits) {
  try {
    keep_only_fatal_signals();
    close_all_but(socket);
    cap_memory(limits.memory);
    leave_no_core();
    const auto milliseconds = limits.time.count();
    const itimerval timer{.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000}};
    Channel channel(socket, [] {});
    while (std::optional<Message> request = channel.receive(std::numeric_limits<std::uint64_t>::max())) {
      ::setitimer(ITIMER_PROF, &timer, nullptr);
      if (!channel.send(answer(std::move(*request)))) break;
    }
  } catch (...) {
    ::_exit(1);
  }
  ::_exit(0);
}

}  // namespace

ChildProcess::ChildProcess(const std::function<Message(Message)>& answer, Limits limits, std::string name)
    : name_(std::move(name)), most_bytes_(limits.memory) {
  std::array ends{-1, -1};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0) process_ = ::fork();
  if (process_ == 0) {
    ::close(ends[0]);
    serve(ends[1], answer, limits);
  }
  const int cause = errno;
  ::close(ends[1]);
  socket_ = ends[0];
  if (process_ > 0) return;
  ::close(socket_);
  throw Error(
      fmt::format("cannot start a process for {}: {}", name_, std::generic_category().message(cause)));
}

ChildProcess::~ChildProcess() {
  if (process_ > 0) end(busy_);
}

int ChildProcess::end(bool by_force) {
  const SleepWatch::Served served;
  if (by_force) ::kill(process_, SIGKILL);
  ::shutdown(socket_, SHUT_RDWR);
  ::close(socket_);
  // It stays 0 where the program ignores SIGCHLD, or collects its children itself.
  int status = 0;
  while (::waitpid(process_, &status, 0) < 0 && errno == EINTR) {
  }
  process_ = -1;
  return status;
}

std::optional<Message> ChildProcess::ask(const Message& request) {
  // A child that waits uses no processor time. Counting ticks leaves out the time that a laptop sleeps.
  constexpr int kTickMilliseconds = 100;
  constexpr int kMostMinutes = 10;
  if (process_ < 0) return std::nullopt;
  Channel channel(socket_, [&] {
    pollfd reply{.fd = socket_, .events = POLLIN};
    for (int ticks = 0, ready = 0; (ready = ::poll(&reply, 1, kTickMilliseconds)) <= 0;) {
      throw_if_interrupted();
      if (ready == 0 && ++ticks > kMostMinutes * 60'000 / kTickMilliseconds)
        throw Error(fmt::format("{} gave no answer in {} minutes", name_, kMostMinutes));
    }
  });
  busy_ = true;
  std::optional<SleepWatch::Served> served(std::in_place);
  const bool sent = channel.send(request);
  std::optional<Message> reply = sent ? channel.receive(most_bytes_) : std::nullopt;
  served.reset();
  busy_ = false;
  if (reply) return reply;
  const bool lives = sent && !channel.closed();
  const int status = end(lives);
  if (!lives && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
    throw Error(fmt::format("{} was killed, perhaps for lack of memory", name_));
  return std::nullopt;
}

}  // namespace dsvalidate
