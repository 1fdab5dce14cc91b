#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "base/sleep_watch.h"

namespace dsvalidate {
namespace {

std::atomic<bool> interrupt_requested = false;

class OrderedRun {
 public:
  OrderedRun(unsigned jobs, const std::function<std::optional<Task>()>& next)
      : jobs_(jobs > 0 ? jobs : available_cores()), may_grow_(jobs == 0), next_(next) {}

  void run() {
    work();
    // work() returns once the source is exhausted, and no thread starts after that.
    std::vector<std::jthread> threads;
    {
      const std::scoped_lock lock(source_mutex_);
      threads.swap(threads_);
    }
    threads.clear();
    if (error_) std::rethrow_exception(error_);
  }

 private:
  static constexpr std::uint64_t kBytesInFlight = 64 << 20;
  static constexpr std::size_t kTasksPerJob = 4;
  /// Reads in flight that keep a disk's or a network's queue full.
  static constexpr unsigned kWaitingJobs = 32;

  struct Slot {
    std::uint64_t bytes = 0;
    bool done = false;
    Task::Commit commit;
    std::exception_ptr error;
  };

  void work() {
    while (true) {
      Task task;
      Slot* slot = claim(task);
      if (slot == nullptr) return;
      const auto watch = may_grow_ && jobs_ < kWaitingJobs ? std::make_optional<SleepWatch>() : std::nullopt;
      if (!slot->error) {
        try {
          slot->commit = task.work();
        } catch (...) {
          slot->error = std::current_exception();
        }
      }
      if (watch && watch->mostly_asleep()) jobs_ = kWaitingJobs;
      task = {};
      finish(*slot);
    }
  }

  /// Waits for room, then takes the next task and its place in the order. Null when there is no more to do.
  Slot* claim(Task& task) {
    const std::scoped_lock source_lock(source_mutex_);
    if (exhausted_) return nullptr;
    {
      std::unique_lock lock(mutex_);
      room_.wait(lock,
                 [&] { return error_ || (slots_.size() < kTasksPerJob * jobs_ && bytes_ < kBytesInFlight); });
      exhausted_ = error_ != nullptr;
    }
    if (exhausted_) return nullptr;
    Slot slot;
    try {
      throw_if_interrupted();
      std::optional<Task> made = next_();
      exhausted_ = !made;
      if (exhausted_) return nullptr;
      task = std::move(*made);
      slot.bytes = task.bytes;
      start_thread();
    } catch (...) {
      exhausted_ = true;
      slot.error = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    bytes_ += slot.bytes;
    return &slots_.emplace_back(std::move(slot));
  }

  /// Threads start one a task, so that a small input pays for few.
  void start_thread() {
    if (threads_.size() + 1 >= jobs_) return;
    try {
      threads_.emplace_back([this] { work(); });
    } catch (const std::system_error&) {
      // Ignored: the threads that exist do the work.
    }
  }

  /// Marks a slot done, and commits all that is now due, unless another thread is doing so.
  void finish(Slot& slot) {
    std::unique_lock lock(mutex_);
    slot.done = true;
    if (committing_) return;
    committing_ = true;
    while (!error_ && !slots_.empty() && slots_.front().done) {
      Slot due = std::move(slots_.front());
      lock.unlock();
      try {
        if (due.commit) std::exchange(due.commit, nullptr)();
      } catch (...) {
        due.error = std::current_exception();
      }
      lock.lock();
      error_ = due.error;
      bytes_ -= due.bytes;
      slots_.pop_front();
      room_.notify_all();
    }
    committing_ = false;
  }

  std::atomic<unsigned> jobs_;
  const bool may_grow_;
  const std::function<std::optional<Task>()>& next_;

  std::mutex source_mutex_;  // Guards next_, exhausted_ and threads_. Taken before mutex_.
  bool exhausted_ = false;
  std::vector<std::jthread> threads_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable room_;
  std::deque<Slot> slots_;
  std::uint64_t bytes_ = 0;
  bool committing_ = false;
  std::exception_ptr error_;
};

/// Not std::counting_semaphore, which can miss a release in libstdc++ 12.
struct FreeCores {
  std::mutex mutex;
  std::condition_variable freed;
  unsigned count = available_cores();
};

FreeCores& free_cores() {
  static FreeCores cores;
  return cores;
}

}  // namespace

CoreTurn::CoreTurn() {
  FreeCores& cores = free_cores();
  std::unique_lock lock(cores.mutex);
  cores.freed.wait(lock, [&] { return cores.count > 0; });
  --cores.count;
}

CoreTurn::~CoreTurn() {
  FreeCores& cores = free_cores();
  const std::scoped_lock lock(cores.mutex);
  ++cores.count;
  cores.freed.notify_one();
}

void request_interrupt() { interrupt_requested.store(true, std::memory_order_relaxed); }

void throw_if_interrupted() {
  if (interrupt_requested.load(std::memory_order_relaxed)) throw Interrupted();
}

void run_ordered(unsigned jobs, const std::function<std::optional<Task>()>& next) {
  OrderedRun(jobs, next).run();
}

unsigned available_cores() {
#ifdef __linux__
  // A cluster's scheduler grants a job some of the machine's cores, not all.
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return static_cast<unsigned>(CPU_COUNT(&allowed));
#endif
  return std::max(std::thread::hardware_concurrency(), 1U);
}

}  // namespace dsvalidate
