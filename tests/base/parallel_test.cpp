#include "base/parallel.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <latch>
#include <numeric>
#include <ostream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace dsvalidate {
namespace {

using Hook = std::function<void(const std::string& stage, int task)>;

/// Runs `count` tasks, and calls the hook as each is made, works and commits.
void run_tasks(unsigned jobs, int count, std::uint64_t bytes, const Hook& hook) {
  int made = 0;
  run_ordered(jobs, [&]() -> std::optional<Task> {
    if (made == count) return std::nullopt;
    const int task = made++;
    hook("next", task);
    return Task{bytes, [&hook, task]() -> Task::Commit {
                  hook("work", task);
                  return [&hook, task] { hook("commit", task); };
                }};
  });
}

std::vector<int> first(int count) {
  std::vector<int> numbers(static_cast<std::size_t>(count));
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TEST_CASE("tasks work side by side, and commit in order though the first ends last") {
  std::latch others(3);
  std::vector<int> committed;
  run_tasks(2, 200, 0, [&](const std::string& stage, int task) {
    if (stage == "work" && task == 0) others.wait();
    if (stage == "work" && task >= 1 && task <= 3) others.count_down();
    if (stage == "commit") committed.push_back(task);
  });
  CHECK(committed == first(200));
}

TEST_CASE("tasks that sleep, as on a cold disk, get more threads than there are cores") {
  constexpr int kTogether = 16;
  std::atomic<int> working = 0;
  std::atomic<bool> enough = false;
  run_tasks(0, 2000, 0, [&](const std::string& stage, int /*task*/) {
    if (stage != "work") return;
    if (++working >= kTogether) enough = true;
    for (int read = 0; read < 20 && !enough; ++read)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    --working;
  });
  CHECK(enough);
}

TEST_CASE("the earliest exception takes its task's turn, for any number of jobs") {
  for (const unsigned jobs : {0U, 1U, 2U, 8U}) {
    for (const std::string failing : {"next", "work", "commit"}) {
      std::vector<int> committed;
      const Hook hook = [&](const std::string& stage, int task) {
        if (stage == failing && task >= 37) throw std::runtime_error(std::to_string(task));
        if (stage == "commit") committed.push_back(task);
      };
      CHECK_THROWS_WITH(run_tasks(jobs, 100, 0, hook), "37");
      CHECK(committed == first(37));
    }
  }
}

TEST_CASE("huge tasks are under way one at a time") {
  std::atomic<int> committed = 0;
  int most_ahead = 0;
  run_tasks(8, 50, 1ULL << 30, [&](const std::string& stage, int task) {
    if (stage == "next") most_ahead = std::max(most_ahead, task - committed);
    if (stage == "commit") ++committed;
  });
  CHECK(committed == 50);
  CHECK(most_ahead == 0);
}

TEST_CASE("no more threads have a turn at once than there are cores") {
  std::atomic<unsigned> inside = 0;
  std::atomic<int> crowded = 0;
  std::atomic<int> done = 0;
  run_tasks(available_cores() + 6, 200, 0, [&](const std::string& stage, int /*task*/) {
    if (stage != "work") return;
    const CoreTurn turn;
    if (++inside > available_cores()) ++crowded;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    --inside;
    ++done;
  });
  CHECK(done == 200);
  CHECK(crowded == 0);
}

}  // namespace
}  // namespace dsvalidate
