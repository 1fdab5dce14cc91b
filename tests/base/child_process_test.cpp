#include "base/child_process.h"

#include <doctest/doctest.h>
#include <sys/mman.h>

#include <csignal>
#include <cstdlib>

#include "dsvalidate/error.h"

namespace dsvalidate::test {
namespace {

using Parts = ChildProcess::Message;

constexpr ChildProcess::Limits kTight{std::chrono::milliseconds(300), 64 << 20};

Parts misbehave(Parts request) {
  if (request.at(0) == "crash") std::raise(SIGSEGV);
  if (request[0] == "abort") std::abort();
  if (request[0] == "killed") std::raise(SIGKILL);
  for (volatile bool spins = request[0] == "loop"; spins;) {
  }
  if (request[0] == "eat") {
    void* room = ::mmap(nullptr, 1 << 30, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return {room == MAP_FAILED ? "refused" : "granted"};
  }
  return request;
}

TEST_CASE("a child process gives back parts of any size") {
  ChildProcess child(misbehave, kTight, "a test");
  const Parts parts{"a", "", std::string(1 << 20, 'x'), std::string("\0b", 2)};
  CHECK((child.ask(parts) == parts));
  CHECK((child.ask({"again"}) == Parts{"again"}));
}

TEST_CASE("a child's crash or endless loop ends only the child") {
  for (const char* fault : {"crash", "abort", "loop"}) {
    ChildProcess child(misbehave, kTight, "a test");
    CHECK_FALSE(child.ask({fault}).has_value());
    CHECK_FALSE(child.ask({"after"}).has_value());
  }
}

TEST_CASE("a child's memory is capped") {
  CHECK((ChildProcess(misbehave, kTight, "a test").ask({"eat"}) == Parts{"refused"}));
}

TEST_CASE("a child that is killed from outside is not taken for a crash") {
  CHECK_THROWS_AS(ChildProcess(misbehave, kTight, "a test").ask({"killed"}), Error);
}

}  // namespace
}  // namespace dsvalidate::test
