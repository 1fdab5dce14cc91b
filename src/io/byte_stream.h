#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "io/file_system.h"

namespace dsvalidate {

/// Bytes that can be read only once, and in order.
class ByteStream {
 public:
  virtual ~ByteStream() = default;
  /// Fills `buffer`. Returns fewer bytes only at the end.
  virtual std::size_t read(std::span<char> buffer) = 0;
};

std::unique_ptr<ByteStream> stream_of(std::shared_ptr<const ReadableFile> file);

/// `head`, then `rest` if there is one. It puts back what was read to look at.
std::unique_ptr<ByteStream> stream_of(std::string head, std::unique_ptr<ByteStream> rest = nullptr);

std::unique_ptr<ByteStream> standard_input();

}  // namespace dsvalidate
