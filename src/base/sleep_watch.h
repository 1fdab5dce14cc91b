#pragma once

#include <chrono>

namespace dsvalidate {

/// Tells whether this thread has mostly been asleep, as one is that reads a cold disk or a network.
class SleepWatch {
 public:
  bool mostly_asleep() const;

  /// While one lives, another process works for this thread, so its sleep leaves no core idle.
  class Served;

 private:
  struct Reading {
    std::chrono::nanoseconds wall{};
    std::chrono::nanoseconds work{};
    long sleeps = 0;
  };

  /// Without the times at which this thread was served.
  static Reading read();
  static Reading& served();

  Reading start_ = read();
};

class SleepWatch::Served {
 public:
  Served() = default;
  ~Served();
  Served(const Served&) = delete;
  Served& operator=(const Served&) = delete;

 private:
  Reading start_ = read();
};

}  // namespace dsvalidate
