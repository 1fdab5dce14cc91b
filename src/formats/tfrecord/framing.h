#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "formats/tfrecord/window.h"
#include "io/compression.h"
#include "model/value.h"

/// A record is a 64-bit length, that length's CRC, the payload, and the payload's CRC.
namespace dsvalidate::tfrecord {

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
struct Frame {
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

/// Divides its input into frames. It reads only the headers of healthy records, and takes linear time
/// whatever the damage.
class Scanner {
 public:
  /// `path` is for the Error that a record over the size limit throws.
  Scanner(Window& window, std::string path) : window_(window), path_(std::move(path)) {}

  /// A record's bytes stay in the window until the next call.
  std::optional<Frame> next();
  std::uint64_t position() const { return position_; }

 private:
  Frame frame_with_header(std::uint64_t length);
  bool payload_may_be_whole(std::uint64_t length);
  Frame damage(Frame::Kind kind, std::uint64_t search_from, std::uint64_t declared);
  [[noreturn]] void refuse(std::string_view what) const;

  Window& window_;
  std::string path_;
  std::uint64_t position_ = 0;
  std::optional<std::uint64_t> length_here_;  // From the header at position_, if it was seen ahead.
  std::uint64_t verified_bytes_ = 0;
};

}  // namespace dsvalidate::tfrecord
