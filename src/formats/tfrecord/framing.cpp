#include "formats/tfrecord/framing.h"

#include <fmt/core.h>
#include <isa-l/crc.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/limits.h"
#include "base/little_endian.h"
#include "base/parallel.h"

namespace dsvalidate::tfrecord {
namespace {

/// The product of two polynomials over GF(2), modulo Castagnoli's. The top bit is the constant term.
constexpr std::uint32_t multiply(std::uint32_t a, std::uint32_t b) {
  constexpr std::uint32_t kPolynomial = 0x82f63b78;
  std::uint32_t product = 0;
  for (; a != 0; a <<= 1) {
    product ^= b & (0U - (a >> 31));
    b = (b >> 1) ^ (kPolynomial & (0U - (b & 1)));
  }
  return product;
}

/// Entry k carries a CRC past 2^k bytes: it is x to the power 8 * 2^k.
constexpr auto kByteShifts = [] {
  std::array<std::uint32_t, 64> powers{0x80000000U >> 8};
  for (std::size_t k = 1; k < powers.size(); ++k) powers[k] = multiply(powers[k - 1], powers[k - 1]);
  return powers;
}();

constexpr std::size_t kLengthBytes = 8;
constexpr std::size_t kPiece = 64 << 10;

/// Where the first header in `bytes` starts. Empty records do not count, which makes zeros quick to pass.
std::optional<std::size_t> find_header(std::string_view bytes) {
  for (std::size_t at = 0; at + kHeaderBytes <= bytes.size(); ++at) {
    const auto length = load_little_endian<std::uint64_t>(bytes.data() + at);
    if (length - 1 < limits::kRecordBytes && declared_length(bytes.substr(at))) return at;
  }
  return std::nullopt;
}

}  // namespace

std::uint32_t crc32c(std::string_view bytes, std::uint32_t before) {
  std::uint32_t state = ~before;
  while (!bytes.empty()) {
    const std::size_t count = std::min<std::size_t>(bytes.size(), 1 << 30);
    // ISA-L only reads its input, though it does not say const.
    auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
    state = crc32_iscsi(data, static_cast<int>(count), state);
    bytes.remove_prefix(count);
  }
  return ~state;
}

// A CRC is linear: crc(A B) = crc(A) * x^(8 * |B|) + crc(B).
std::uint32_t crc32c_between(std::uint32_t before, std::uint32_t after, std::uint64_t length) {
  for (std::size_t k = 0; length != 0; ++k, length >>= 1) {
    if ((length & 1) != 0) before = multiply(kByteShifts[k], before);
  }
  return before ^ after;
}

std::string_view FileWindow::view(std::uint64_t offset, std::size_t count) {
  constexpr std::uint64_t kShortHop = 4 << 10;
  constexpr std::size_t kReadAhead = 64 << 10;

  if (offset >= file_.size()) return {};
  count = std::min<std::uint64_t>(count, file_.size() - offset);
  if (offset < start_ || offset + count > start_ + filled_) {
    // Between small records one read serves many headers. Between large ones it would only copy images.
    const bool short_hop = offset > last_offset_ && offset - last_offset_ < kShortHop;
    const std::size_t wanted = short_hop ? std::max(count, kReadAhead) : count;
    if (buffer_.size() < wanted) buffer_.resize(wanted);
    start_ = offset;
    filled_ = file_.read_at(offset, {buffer_.data(), wanted});
  }
  last_offset_ = offset;
  return std::string_view(buffer_.data(), filled_).substr(offset - start_, count);
}

std::string_view StreamWindow::view(std::uint64_t offset, std::size_t count) {
  while (!ended_ && start_ + filled_ < offset + count) read_more();
  if (offset >= start_ + filled_) return {};
  return std::string_view(buffer_.data(), filled_).substr(offset - start_, count);
}

void StreamWindow::read_more() {
  constexpr std::size_t kReadBytes = 256 << 10;

  throw_if_interrupted();
  // Moving no more than is freed keeps the copying linear.
  const std::size_t spent = std::min<std::uint64_t>(released_ - start_, filled_);
  if (spent >= filled_ - spent) {
    std::memmove(buffer_.data(), buffer_.data() + spent, filled_ - spent);
    start_ += spent;
    filled_ -= spent;
  }
  if (buffer_.size() < filled_ + kReadBytes) buffer_.resize(filled_ + kReadBytes);
  const std::size_t got = stream_.read({buffer_.data() + filled_, kReadBytes});
  filled_ += got;
  ended_ = got < kReadBytes;
}

std::optional<std::uint64_t> declared_length(std::string_view bytes) {
  if (bytes.size() < kHeaderBytes) return std::nullopt;
  const auto stored = load_little_endian<std::uint32_t>(bytes.data() + kLengthBytes);
  if (stored != masked(crc32c(bytes.substr(0, kLengthBytes)))) return std::nullopt;
  return load_little_endian<std::uint64_t>(&bytes.front());
}

Compression stored_compression(std::string_view head) {
  // A record's length can spell either magic number.
  if (declared_length(head)) return Compression::none;
  const Compression claimed = compression_of(head);
  const bool small_length = head.size() >= kLengthBytes && load_little_endian<std::uint32_t>(&head[4]) == 0;
  return claimed == Compression::zlib && small_length ? Compression::none : claimed;
}

std::string_view payload_of(std::string_view record) {
  return record.substr(kHeaderBytes, record.size() - kHeaderBytes - kFooterBytes);
}

bool footer_matches(std::string_view record, std::uint32_t payload_crc) {
  return load_little_endian<std::uint32_t>(&record[record.size() - kFooterBytes]) == masked(payload_crc);
}

std::string framed(std::string_view payload) {
  std::string record;
  record.reserve(kHeaderBytes + payload.size() + kFooterBytes);
  append_little_endian<std::uint64_t>(record, payload.size());
  append_little_endian(record, masked(crc32c(record)));
  record += payload;
  append_little_endian(record, masked(crc32c(payload)));
  return record;
}

std::optional<Slot> Scanner::next() {
  window_.release(position_);
  std::optional<std::uint64_t> length = std::exchange(length_here_, std::nullopt);
  std::size_t header_bytes = kHeaderBytes;
  if (!length) {
    const std::string_view header = window_.view(position_, kHeaderBytes);
    if (header.empty()) return std::nullopt;
    header_bytes = header.size();
    length = declared_length(header);
  }
  const Slot::Kind otherwise = header_bytes < kHeaderBytes ? Slot::Kind::cut : Slot::Kind::bad_header;
  const Slot slot = length ? slot_with_header(*length) : damage(otherwise, position_ + 1, 0);
  position_ = slot.span.end();
  return slot;
}

// A right header does not prove that its record is all there: a copy may have lost bytes, or a writer may
// have died and another appended. Hopping over it would then hide healthy records, so the landing place is
// checked.
Slot Scanner::slot_with_header(std::uint64_t length) {
  constexpr std::uint64_t kBeyondAnyFile = 1ULL << 62;
  const Span span{position_, kHeaderBytes + std::min(length, kBeyondAnyFile) + kFooterBytes};
  const bool too_long = length > limits::kRecordBytes;
  if (too_long && !window_.seekable()) refuse("a record");

  const std::string_view landing = window_.view(span.end() - 1, 1 + kHeaderBytes);
  if (landing.empty()) {
    Slot slot = damage(Slot::Kind::bad_payload, position_ + kHeaderBytes, length);
    if (slot.ends_input) slot.kind = Slot::Kind::cut;
    return slot;
  }
  if (too_long) refuse("a record");
  length_here_ = declared_length(landing.substr(1));
  if (length_here_ || landing.size() == 1 || payload_may_be_whole(length)) {
    return {.span = span, .declared = length};
  }
  return damage(Slot::Kind::bad_payload, position_ + kHeaderBytes, length);
}

bool Scanner::payload_may_be_whole(std::uint64_t length) {
  // Overlapping records could have the same bytes checked again and again. Past a budget, believe the header.
  if (verified_bytes_ > 4 * (position_ + length)) return true;
  verified_bytes_ += length;
  const std::uint64_t start = position_ + kHeaderBytes;
  std::uint32_t crc = 0;
  for (std::uint64_t done = 0; done < length; done += kPiece) {
    crc = crc32c(window_.view(start + done, std::min<std::uint64_t>(kPiece, length - done)), crc);
  }
  const std::string_view footer = window_.view(start + length, kFooterBytes);
  return footer.size() == kFooterBytes && footer_matches(footer, crc);
}

Slot Scanner::damage(Slot::Kind kind, std::uint64_t search_from, std::uint64_t declared) {
  // The pieces grow, so that damage every few bytes costs few bytes each time.
  for (std::size_t piece = 64;; piece = std::min(2 * piece, kPiece)) {
    throw_if_interrupted();
    window_.release(search_from);
    const std::string_view bytes = window_.view(search_from, piece);
    const std::optional<std::size_t> found = find_header(bytes);
    if (found || bytes.size() < piece) {
      const std::uint64_t end = search_from + found.value_or(bytes.size());
      return {.kind = kind, .span = {position_, end - position_}, .declared = declared, .ends_input = !found};
    }
    search_from += piece - kHeaderBytes + 1;
    if (!window_.seekable() && search_from - position_ > limits::kRecordBytes) refuse("data with no record");
  }
}

void Scanner::refuse(std::string_view what) const {
  throw Error(fmt::format("{}: {} at byte {} is longer than the limit of {} MiB", path_, what, position_,
                          limits::kRecordBytes >> 20));
}

}  // namespace dsvalidate::tfrecord
