#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/byte_stream.h"
#include "io/file_system.h"

namespace dsvalidate::tfrecord {

/// A look at part of a file or stream, so that one scanner serves both.
class Window {
 public:
  virtual ~Window() = default;
  /// The `count` bytes at `offset`, or those that exist. The view ends with the next call.
  virtual std::string_view view(std::uint64_t offset, std::size_t count) = 0;
  /// Promises that nothing before `offset` will be asked for again.
  virtual void release(std::uint64_t offset) = 0;
  /// Whether looking far ahead is free. In a stream it means holding, or at least reading, all up to there.
  virtual bool seekable() const = 0;
};

class FileWindow final : public Window {
 public:
  explicit FileWindow(const ReadableFile& file) : file_(file) {}

  std::string_view view(std::uint64_t offset, std::size_t count) override;
  void release(std::uint64_t /*offset*/) override {}
  bool seekable() const override { return true; }

 private:
  const ReadableFile& file_;
  std::string buffer_;
  std::uint64_t start_ = 0;
  std::size_t filled_ = 0;
  std::uint64_t last_offset_ = 0;
};

/// Its memory follows the bytes that have arrived, never the offset that is asked for.
class StreamWindow final : public Window {
 public:
  explicit StreamWindow(ByteStream& stream) : stream_(stream) {}

  std::string_view view(std::uint64_t offset, std::size_t count) override;
  void release(std::uint64_t offset) override { released_ = offset; }
  bool seekable() const override { return false; }

 private:
  void read_more();

  ByteStream& stream_;
  std::string buffer_;
  std::uint64_t start_ = 0;
  std::size_t filled_ = 0;
  std::uint64_t released_ = 0;
  bool ended_ = false;
};

}  // namespace dsvalidate::tfrecord
