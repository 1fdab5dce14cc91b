#pragma once

#include <stdexcept>

namespace dsvalidate {

/// The job could not be done: bad options, an unreadable path, a limit passed, an output not written.
/// Wrong data is never an Error. It is a Finding, and the run goes on.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace dsvalidate
