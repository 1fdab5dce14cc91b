#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "io/file_system.h"
#include "io/spool.h"

/// The container of partial results: a line with the version, then checksummed frames.
namespace dsvalidate::parts {

enum class FrameKind : char { header = 'H', rows = 'R', totals = 'T', end = 'E' };

class FrameWriter {
 public:
  explicit FrameWriter(Spool& bytes);

  void add(FrameKind kind, std::string_view payload);

 private:
  Spool& bytes_;
  std::uint64_t offset_ = 0;
};

/// Writes a file, whole or not at all. An Error of `fill` is passed on as it is.
void write_frames(FileSystem& fs, const std::string& file, const std::function<void(FrameWriter&)>& fill);

class FrameReader {
 public:
  /// A file of another kind, or of a later version, is an Error.
  FrameReader(FileSystem& fs, std::string file);

  /// Reads a frame into payload(). Damage is an Error.
  FrameKind next();
  const std::string& payload() const { return payload_; }

  std::uint64_t position() const { return position_; }
  void seek(std::uint64_t position) { position_ = position; }

  /// Says that the frame last read is damaged.
  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  std::string name_;
  std::unique_ptr<ReadableFile> file_;
  std::uint64_t start_ = 0;
  std::uint64_t position_ = 0;
  std::string payload_;
};

/// Whether a file starts as partial results of any version do.
bool holds_parts(FileSystem& fs, const std::string& file);

}  // namespace dsvalidate::parts
