#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

/// What passes between the process and whoever started it: output, errors and signals.
namespace dsvalidate::cli {

/// Results go to stdout, buffered. A failed write is an IoError.
void write_output(std::string_view bytes);
void flush_output();

/// A message for stderr. It may have several lines, and holds dataset text safely.
void write_error(std::string_view message);

/// Whether stdout is a terminal that wants colour.
bool output_has_colour();

/// Makes a closed pipe and a file size limit fail the write, rather than kill the process half way.
void turn_write_signals_into_errors();

/// From now on Ctrl-C, SIGTERM and SIGHUP unwind the run, so that it removes what it has staged. A second one
/// kills.
void stop_cleanly_on_signals();

/// Ends the process by the signal that stopped the run, if one did, so that a shell's loop stops too.
void pass_on_signal();

/// A bar on stderr, drawn only on a terminal and only once a run has lasted long enough to need one.
/// Destroying it wipes it.
class ProgressBar {
 public:
  ProgressBar() = default;
  ~ProgressBar() { clear(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  static bool wanted();
  void update(std::uint64_t done, std::uint64_t total);
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point next_draw_ = Clock::now() + std::chrono::milliseconds(500);
  bool drawn_ = false;
};

}  // namespace dsvalidate::cli
