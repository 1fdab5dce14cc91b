#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "dsvalidate/error.h"

namespace dsvalidate {

/// Unwinds a run that was asked to stop, so that a fix removes what it has staged.
class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted") {}
};

/// Asks every run in this process to stop at its next safe point. Safe to call from a signal handler.
void request_interrupt();

void throw_if_interrupted();

/// One piece of an ordered parallel map.
struct Task {
  using Commit = std::function<void()>;

  /// What it holds in memory from being made until it commits.
  std::uint64_t bytes = 0;
  /// Runs on any thread, beside other tasks. What it returns runs alone, and in the order the tasks were
  /// made.
  std::function<Commit()> work;
};

/// Runs tasks on `jobs` threads, the caller's among them, until `next` gives none. This is the only threading
/// in the program. `next` is called by one thread at a time. Only a bounded number of tasks and bytes is
/// under way at once. An exception from `next`, a task or a commit takes that task's turn: all before it
/// commits, nothing after it does, and it is rethrown here. So the outcome is the same for any `jobs`.
/// With 0, there is a thread for each core, and more once tasks are seen to wait for a disk or a network.
void run_ordered(unsigned jobs, const std::function<std::optional<Task>()>& next);

/// The cores that this process may use.
unsigned available_cores();

/// Waits until fewer than available_cores() of these live. For work that takes much memory and waits for
/// nothing, which the threads that were started for a slow disk would otherwise all do at once.
class CoreTurn {
 public:
  CoreTurn();
  ~CoreTurn();
  CoreTurn(const CoreTurn&) = delete;
  CoreTurn& operator=(const CoreTurn&) = delete;
};

}  // namespace dsvalidate
