#pragma once

#include <cstdio>
#include <functional>
#include <string>
#include <string_view>

namespace dsvalidate {

/// Holds pieces of output until their turn comes: the first 128 KiB in memory, the rest in a temporary file.
/// That file has no name, so nothing is left however the process ends. It is why this bypasses FileSystem.
class Spool {
 public:
  Spool() = default;
  ~Spool();
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;

  void append(std::string_view piece);
  /// Gives back all that was appended, in order, in runs of whole pieces. Leaves the spool empty.
  void drain(const std::function<void(std::string_view)>& take);

 private:
  std::string buffer_;
  std::FILE* file_ = nullptr;
};

}  // namespace dsvalidate
