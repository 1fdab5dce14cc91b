#include "fs/compression.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>
#include <vector>

#include "base/little_endian.h"
#include "base/parallel.h"

namespace dsvalidate {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kStreamPiece = 256 << 10;
constexpr std::string_view kGzipHeader = "\x1f\x8b\x08\0\0\0\0\0\0\x03"sv;
constexpr std::string_view kZlibHeader = "\x78\x9c";

// The flags in a gzip header's fourth byte (RFC 1952).
constexpr unsigned kHasHeaderCrc = 2;
constexpr unsigned kHasExtra = 4;
constexpr unsigned kHasName = 8;
constexpr unsigned kHasComment = 16;
constexpr unsigned kReservedFlags = 0xe0;

class FileStream final : public ByteStream {
 public:
  explicit FileStream(std::shared_ptr<const ReadableFile> file) : file_(std::move(file)) {}

  std::size_t read(std::span<char> buffer) override {
    const std::size_t got = file_->read_at(offset_, buffer);
    offset_ += got;
    return got;
  }

 private:
  std::shared_ptr<const ReadableFile> file_;
  std::uint64_t offset_ = 0;
};

class PrefixedStream final : public ByteStream {
 public:
  PrefixedStream(std::string head, std::unique_ptr<ByteStream> rest)
      : head_(std::move(head)), rest_(std::move(rest)) {}

  std::size_t read(std::span<char> buffer) override {
    const std::size_t got = head_.copy(buffer.data(), buffer.size(), used_);
    used_ += got;
    return rest_ ? got + rest_->read(buffer.subspan(got)) : got;
  }

 private:
  std::string head_;
  std::size_t used_ = 0;
  std::unique_ptr<ByteStream> rest_;
};

class StandardInput final : public ByteStream {
 public:
  std::size_t read(std::span<char> buffer) override {
    std::size_t done = 0;
    while (done < buffer.size() && !ended_) {
      const ssize_t got = ::read(STDIN_FILENO, buffer.data() + done, buffer.size() - done);
      if (got < 0 && errno != EINTR) throw IoError("read", "standard input", errno);
      throw_if_interrupted();
      if (got > 0) done += static_cast<std::size_t>(got);
      ended_ = got == 0;
    }
    return done;
  }

 private:
  bool ended_ = false;  // A terminal would wait for more after its end of file.
};

std::string trailer_of(Compression compression, std::uint32_t checksum, std::uint32_t size) {
  std::string bytes;
  append_little_endian(bytes, checksum);
  if (compression == Compression::gzip) {
    append_little_endian(bytes, size);
  } else {
    std::ranges::reverse(bytes);
  }
  return bytes;
}

/// ISA-L inflates. Headers and trailers are read here, because it loses its place in a header that spans two
/// buffers, and reads past the end of a zlib member.
class Inflater final : public Decompressor {
 public:
  Inflater(std::unique_ptr<ByteStream> source, Compression compression)
      : source_(std::move(source)), compression_(compression), input_(kSlack + kStreamPiece) {
    isal_inflate_init(&state_);
    in_member_ = start_member();
    // An extra field may describe the compressed bytes, as BGZF's does.
    if (in_member_ && compression == Compression::gzip && (wrapper_[3] & kHasExtra) == 0) header_ = wrapper_;
  }

  std::size_t read(std::span<char> buffer) override {
    std::size_t done = 0;
    while (done < buffer.size() && in_member_) done += inflate(buffer.subspan(done));
    return done;
  }

  std::optional<StreamFault> fault() const override { return fault_; }
  std::uint64_t consumed() const override { return fetched_ - state_.avail_in; }
  std::string header() const override {
    if (!header_.empty()) return header_;
    return std::string(compression_ == Compression::gzip ? kGzipHeader : kZlibHeader);
  }

 private:
  /// Room before the input, for the bytes that ISA-L has read ahead.
  static constexpr std::size_t kSlack = sizeof(std::uint64_t);

  bool has_input() {
    if (state_.avail_in > 0) return true;
    throw_if_interrupted();
    state_.next_in = input_.data() + kSlack;
    state_.avail_in =
        static_cast<std::uint32_t>(source_->read({reinterpret_cast<char*>(state_.next_in), kStreamPiece}));
    fetched_ += state_.avail_in;
    return state_.avail_in > 0;
  }

  bool fail(StreamFault::Kind kind, std::uint64_t offset) {
    fault_ = {kind, offset};
    return in_member_ = false;
  }

  /// Adds bytes to wrapper_.
  bool take(std::size_t count) {
    for (; count > 0; --count) {
      if (wrapper_.size() > kStreamPiece) return fail(StreamFault::Kind::undecodable, consumed());
      if (!has_input()) return fail(StreamFault::Kind::cut, consumed());
      wrapper_ += static_cast<char>(*state_.next_in++);
      --state_.avail_in;
    }
    return true;
  }

  bool take_text() {
    while (take(1)) {
      if (wrapper_.back() == '\0') return true;
    }
    return false;
  }

  bool take_gzip_fields() {
    if (!take(kGzipHeader.size() - wrapper_.size())) return false;
    const unsigned flags = static_cast<unsigned char>(wrapper_[3]);
    if ((flags & kReservedFlags) != 0) return fail(StreamFault::Kind::undecodable, consumed());
    if ((flags & kHasExtra) != 0) {
      if (!take(2) || !take(load_little_endian<std::uint16_t>(&wrapper_[kGzipHeader.size()]))) return false;
    }
    if ((flags & kHasName) != 0 && !take_text()) return false;
    if ((flags & kHasComment) != 0 && !take_text()) return false;
    return (flags & kHasHeaderCrc) == 0 || take(2);
  }

  bool start_member() {
    const bool gzip = compression_ == Compression::gzip;
    const std::uint64_t start = consumed();
    wrapper_.clear();
    if (!take(gzip ? 3 : 2)) return false;
    if (compression_of(wrapper_) != compression_) return fail(StreamFault::Kind::undecodable, start);
    if (gzip && !take_gzip_fields()) return false;
    isal_inflate_reset(&state_);
    state_.crc_flag = gzip ? ISAL_GZIP_NO_HDR : ISAL_ZLIB_NO_HDR;
    return true;
  }

  bool end_member() {
    const auto spare_bits = static_cast<std::uint32_t>(std::max(state_.read_in_length, 0));
    const std::uint64_t spare = state_.read_in >> (spare_bits % 8);
    state_.next_in -= spare_bits / 8;
    state_.avail_in += spare_bits / 8;
    std::memcpy(state_.next_in, &spare, spare_bits / 8);

    const std::string expected = trailer_of(compression_, state_.crc, state_.total_out);
    const std::uint64_t start = consumed();
    wrapper_.clear();
    if (!take(expected.size())) return false;
    if (wrapper_ != expected && !fault_) fault_ = {StreamFault::Kind::checksum, start};
    return true;
  }

  std::size_t inflate(std::span<char> buffer) {
    const bool starved = !has_input();
    const auto room = static_cast<std::uint32_t>(std::min<std::size_t>(buffer.size(), 1 << 30));
    state_.next_out = reinterpret_cast<std::uint8_t*>(buffer.data());
    state_.avail_out = room;
    const int status = isal_inflate(&state_);
    const std::size_t made = room - state_.avail_out;
    if (status != ISAL_DECOMP_OK) {
      fail(StreamFault::Kind::undecodable, consumed());
    } else if (state_.block_state == ISAL_BLOCK_FINISH) {
      in_member_ = end_member() && has_input() && start_member();
    } else if (starved && made == 0) {
      fail(StreamFault::Kind::cut, consumed());
    }
    return made;
  }

  std::unique_ptr<ByteStream> source_;
  Compression compression_;
  std::vector<std::uint8_t> input_;
  inflate_state state_{};
  std::uint64_t fetched_ = 0;
  bool in_member_ = false;
  std::string wrapper_;  // The header or trailer being read.
  std::string header_;
  std::optional<StreamFault> fault_;
};

class Deflater final : public Compressor {
 public:
  Deflater(WritableFile& file, Compression compression)
      : file_(file),
        compression_(compression),
        checksum_(compression == Compression::zlib ? 1 : 0),
        scratch_(ISAL_DEF_LVL2_DEFAULT),
        output_(kStreamPiece) {
    isal_deflate_init(&stream_);
    stream_.level = 2;
    stream_.level_buf = scratch_.data();
    stream_.level_buf_size = static_cast<std::uint32_t>(scratch_.size());
  }

  void append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const auto count = static_cast<std::uint32_t>(std::min(bytes.size(), kStreamPiece));
      // ISA-L only reads its input, though it does not say const.
      stream_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
      stream_.avail_in = count;
      checksum_ = compression_ == Compression::gzip ? crc32_gzip_refl(checksum_, stream_.next_in, count)
                                                    : isal_adler32(checksum_, stream_.next_in, count);
      size_ += count;
      while (stream_.avail_in > 0) deflate();
      bytes.remove_prefix(count);
    }
  }

  void finish(Trailer trailer) override {
    stream_.next_in = scratch_.data();  // The caller's last bytes may be gone by now.
    stream_.end_of_stream = 1;
    while (stream_.internal_state.state != ZSTATE_END) deflate();
    if (trailer == Trailer::absent) return;
    file_.append(trailer_of(compression_, trailer == Trailer::right ? checksum_ : ~checksum_, size_));
  }

 private:
  void deflate() {
    stream_.next_out = reinterpret_cast<std::uint8_t*>(output_.data());
    stream_.avail_out = kStreamPiece;
    if (isal_deflate(&stream_) != COMP_OK) throw Error("the output could not be compressed");
    file_.append({output_.data(), kStreamPiece - stream_.avail_out});
  }

  WritableFile& file_;
  Compression compression_;
  std::uint32_t checksum_;
  std::uint32_t size_ = 0;  // Wraps, as gzip's field does.
  std::vector<std::uint8_t> scratch_;
  std::vector<char> output_;
  isal_zstream stream_{};
};

}  // namespace

std::unique_ptr<ByteStream> stream_of(std::shared_ptr<const ReadableFile> file) {
  return std::make_unique<FileStream>(std::move(file));
}

std::unique_ptr<ByteStream> stream_of(std::string head, std::unique_ptr<ByteStream> rest) {
  return std::make_unique<PrefixedStream>(std::move(head), std::move(rest));
}

std::unique_ptr<ByteStream> standard_input() { return std::make_unique<StandardInput>(); }

Compression compression_of(std::string_view head) {
  if (head.starts_with(kGzipHeader.substr(0, 3))) return Compression::gzip;
  if (head.size() < 2) return Compression::none;
  // RFC 1950: deflate with a window of at most 32 KiB, no preset dictionary, and a check on the two bytes.
  const unsigned method = static_cast<unsigned char>(head[0]);
  const unsigned flags = static_cast<unsigned char>(head[1]);
  const bool zlib = (method & 0x8f) == 8 && (flags & 0x20) == 0 && (method * 256 + flags) % 31 == 0;
  return zlib ? Compression::zlib : Compression::none;
}

std::string_view name_of(Compression compression) {
  if (compression == Compression::none) return {};
  return compression == Compression::gzip ? "GZIP" : "ZLIB";
}

std::unique_ptr<Decompressor> decompress(std::unique_ptr<ByteStream> source, Compression compression) {
  return std::make_unique<Inflater>(std::move(source), compression);
}

std::unique_ptr<Compressor> compress(WritableFile& file, Compression compression, std::string_view header) {
  file.append(header);
  return std::make_unique<Deflater>(file, compression);
}

}  // namespace dsvalidate
