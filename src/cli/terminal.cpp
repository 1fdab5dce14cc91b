#include "cli/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "fs/file_system.h"
#include "report/wording.h"

namespace dsvalidate::cli {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool is_terminal(int descriptor) {
  // On a cluster's worker, those of the client that are.
  const bool relayed = variable("DSVALIDATE_TERMINALS").find(std::to_string(descriptor)) != std::string::npos;
  return (relayed || ::isatty(descriptor) != 0) && variable("TERM") != "dumb";
}

void require_written(bool succeeded) {
  if (!succeeded) throw IoError("write to", "standard output", errno);
}

std::atomic<int> caught = 0;

void on_signal(int number) {
  caught = number;
  request_interrupt();
}

}  // namespace

void write_output(std::string_view bytes) {
  require_written(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size());
}

void flush_output() { require_written(std::fflush(stdout) == 0); }

void write_error(std::string_view message) {
  std::string text = "dsvalidate: ";
  for (const std::string_view line : split(message, '\n')) text += printable(line) + "\n";
  std::fputs(text.c_str(), stderr);
}

bool output_has_colour() { return is_terminal(STDOUT_FILENO) && variable("NO_COLOR").empty(); }

void turn_write_signals_into_errors() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void stop_cleanly_on_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    // Under nohup, a signal that is ignored stays so.
    if (::sigaction(number, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    action.sa_handler = on_signal;
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    ::sigaction(number, &action, nullptr);
  }
}

void pass_on_signal() {
  if (caught != 0) std::raise(caught);
}

bool ProgressBar::wanted() { return is_terminal(STDERR_FILENO); }

void ProgressBar::update(std::uint64_t done, std::uint64_t total) {
  constexpr std::size_t kWidth = 30;
  constexpr double kMegabyte = 1e6;
  if (total == 0 || Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + std::chrono::milliseconds(100);
  drawn_ = true;
  const double share = static_cast<double>(done) / static_cast<double>(total);
  const std::string bar(static_cast<std::size_t>(share * kWidth), '#');
  const std::string line = fmt::format("\r[{:<{}}] {:3.0f}%  {:.0f} of {:.0f} MB\x1b[K", bar, kWidth,
                                       share * 100, done / kMegabyte, total / kMegabyte);
  std::fputs(line.c_str(), stderr);
}

void ProgressBar::clear() {
  if (std::exchange(drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace dsvalidate::cli
