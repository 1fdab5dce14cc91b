#include "cli/signals.h"

#include <atomic>
#include <csignal>
#include <initializer_list>

#include "base/parallel.h"

namespace dsvalidate::cli {
namespace {

std::atomic<int> caught = 0;

void on_signal(int number) {
  caught = number;
  request_interrupt();
}

}  // namespace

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
