#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace dsvalidate {

/// Why a whole file cannot be read as labels. It ends as a file-malformed problem, never as an Error.
class Malformed : public std::runtime_error {
 public:
  explicit Malformed(const std::string& cause, std::uint64_t line = 0) : runtime_error(cause), line_(line) {}
  std::uint64_t line() const { return line_; }

 private:
  std::uint64_t line_;
};

}  // namespace dsvalidate
