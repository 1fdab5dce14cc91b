#include "base/sleep_watch.h"

#include <sys/resource.h>

namespace dsvalidate {

SleepWatch::Reading& SleepWatch::served() {
  thread_local Reading sum;
  return sum;
}

SleepWatch::Reading SleepWatch::read() {
  rusage usage{};
#ifdef RUSAGE_THREAD
  ::getrusage(RUSAGE_THREAD, &usage);
#endif
  const auto work = std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                    std::chrono::microseconds(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
  return {.wall = std::chrono::steady_clock::now().time_since_epoch() - served().wall,
          .work = work,
          .sleeps = usage.ru_nvcsw - served().sleeps};
}

bool SleepWatch::mostly_asleep() const {
  // Waiting for a core is no sleep, and a contended lock may cause a few.
  constexpr long kLeastSleeps = 8;
  const Reading now = read();
  return now.sleeps - start_.sleeps >= kLeastSleeps && now.wall - start_.wall > 2 * (now.work - start_.work);
}

SleepWatch::Served::~Served() {
  const Reading now = read();
  served().wall += now.wall - start_.wall;
  served().sleeps += now.sleeps - start_.sleeps;
}

}  // namespace dsvalidate
