#include "io/interrupt.h"

#include <atomic>

namespace dsvalidate {
namespace {

std::atomic<bool> requested = false;

}  // namespace

void request_interrupt() { requested.store(true, std::memory_order_relaxed); }

void throw_if_interrupted() {
  if (requested.load(std::memory_order_relaxed)) throw Interrupted();
}

}  // namespace dsvalidate
