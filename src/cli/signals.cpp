#include "cli/signals.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <initializer_list>

#include "base/parallel.h"
#include "base/text.h"
#include "cli/command.h"

namespace dsvalidate::cli {
namespace {

std::atomic<int> caught = 0;

void on_signal(int number) {
  caught = number;
  request_interrupt();
}

std::array<struct sigaction, NSIG> earlier_actions{};

/// The heap may be broken, so this allocates nothing.
void write_raw(std::string_view text) {
  for (const char c : text) {
    const char shown = ascii::is_control(c) ? '?' : c;
    if (::write(STDERR_FILENO, &shown, 1) != 1) return;
  }
}

void on_crash(int number, siginfo_t* info, void* /*context*/) {
  if (const std::string* note = CrashNote::current()) {
    write_raw("dsvalidate: ");
    write_raw(*note);
    [[maybe_unused]] const auto written = ::write(STDERR_FILENO, "\n", 1);
    ::_exit(kExitFailed);
  }
  // A fault comes again by itself, where a debugger or a sanitizer expects it. A signal that was sent does
  // not.
  ::sigaction(number, &earlier_actions[number], nullptr);
  if (info->si_code <= 0) std::raise(number);
}

}  // namespace

void explain_noted_crashes() {
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT}) {
    struct sigaction action{};
    action.sa_sigaction = on_crash;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    ::sigaction(number, &action, &earlier_actions[number]);
  }
}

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

}  // namespace dsvalidate::cli
