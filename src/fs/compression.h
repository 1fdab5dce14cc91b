#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "fs/file_system.h"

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

enum class Compression { none, gzip, zlib };

/// What the first bytes claim. One in a thousand arbitrary files starts like a zlib stream.
Compression compression_of(std::string_view head);

/// "GZIP" or "ZLIB", as TensorFlow spells them; empty for none.
std::string_view name_of(Compression compression);

/// What is wrong with a compressed stream.
struct StreamFault {
  enum class Kind {
    checksum,     ///< All of it was decoded, but a member's checksum does not match.
    cut,          ///< It ends inside a member. All that is there was decoded.
    undecodable,  ///< Decoding stopped, and what lies behind `offset` was not read.
  };

  Kind kind = Kind::cut;
  std::uint64_t offset = 0;  ///< In the compressed bytes.
};

/// Reads every member of a stream. Damage ends the bytes early, and throws nothing.
class Decompressor : public ByteStream {
 public:
  /// Final once read() has come to the end.
  virtual std::optional<StreamFault> fault() const = 0;
  /// The compressed bytes used so far.
  virtual std::uint64_t consumed() const = 0;
  /// A header for a changed copy of this stream: it keeps a gzip file's name and time.
  virtual std::string header() const = 0;
};

std::unique_ptr<Decompressor> decompress(std::unique_ptr<ByteStream> source, Compression compression);

/// Writes one member.
class Compressor {
 public:
  /// A copy of a damaged stream must not look whole.
  enum class Trailer { right, wrong, absent };

  virtual ~Compressor() = default;
  virtual void append(std::string_view bytes) = 0;
  /// Leaves the file open.
  virtual void finish(Trailer trailer) = 0;
};

/// `file` outlives the result. `header` is a Decompressor's.
std::unique_ptr<Compressor> compress(WritableFile& file, Compression compression, std::string_view header);

}  // namespace dsvalidate
