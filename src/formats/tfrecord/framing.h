#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "fs/compression.h"
#include "fs/file_system.h"
#include "model/value.h"

namespace dsvalidate::tfrecord {

/// The CRC32C of some earlier bytes followed by `bytes`, given that of the earlier ones.
std::uint32_t crc32c(std::string_view bytes, std::uint32_t before = 0);

/// The CRC32C of the `length` bytes that took a running CRC from `before` to `after`, without reading them.
std::uint32_t crc32c_between(std::uint32_t before, std::uint32_t after, std::uint64_t length);

/// The form in which a TFRecord stores a CRC.
constexpr std::uint32_t masked(std::uint32_t crc) { return ((crc >> 15) | (crc << 17)) + 0xa282ead8U; }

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

// A record is a 64-bit length, that length's CRC, the payload, and the payload's CRC.

inline constexpr std::size_t kHeaderBytes = 12;
inline constexpr std::size_t kFooterBytes = 4;

/// The payload's length, if `bytes` start with a header whose CRC is right.
std::optional<std::uint64_t> declared_length(std::string_view bytes);

/// How a file of records is stored, from its first kHeaderBytes.
Compression stored_compression(std::string_view head);

/// These two take a whole record, header and footer included.
std::string_view payload_of(std::string_view record);
bool footer_matches(std::string_view record, std::uint32_t payload_crc);

std::string framed(std::string_view payload);

/// One record, or the damaged bytes up to the next one.
struct Slot {
  enum class Kind {
    record,       ///< Its payload's CRC is still to be checked.
    bad_header,   ///< No length can be trusted here.
    bad_payload,  ///< The header is right, but no record of its length follows.
    cut,          ///< The input ends inside it.
  };

  Kind kind = Kind::record;
  Span span;
  std::uint64_t declared = 0;  ///< The payload's length, where the header is right.
  bool ends_input = false;     ///< Damage that no record follows.
};

/// Divides its input into slots. It reads only the headers of healthy records, and takes linear time
/// whatever the damage.
class Scanner {
 public:
  /// `path` is for the Error that a record over the size limit throws.
  Scanner(Window& window, std::string path) : window_(window), path_(std::move(path)) {}

  /// A record's bytes stay in the window until the next call.
  std::optional<Slot> next();
  std::uint64_t position() const { return position_; }

 private:
  Slot slot_with_header(std::uint64_t length);
  bool payload_may_be_whole(std::uint64_t length);
  Slot damage(Slot::Kind kind, std::uint64_t search_from, std::uint64_t declared);
  [[noreturn]] void refuse(std::string_view what) const;

  Window& window_;
  std::string path_;
  std::uint64_t position_ = 0;
  std::optional<std::uint64_t> length_here_;  // From the header at position_, if it was seen ahead.
  std::uint64_t verified_bytes_ = 0;
};

}  // namespace dsvalidate::tfrecord
