#pragma once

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

}  // namespace dsvalidate
