#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace dsvalidate::cli {

/// Results go to stdout, buffered. A failed write is an IoError.
void write_output(std::string_view bytes);
void flush_output();

/// A message for stderr. It may have several lines, and holds dataset text safely.
void write_error(std::string_view message);

/// Whether stdout is a terminal that wants colour.
bool output_has_colour();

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
