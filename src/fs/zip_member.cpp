#include "fs/zip_member.h"

#include <fmt/core.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>
#include <utility>
#include <vector>

#include "base/parallel.h"

namespace dsvalidate {
namespace {

constexpr std::uint64_t kMemberPiece = 64 << 10;

std::uint32_t crc_after(std::uint32_t crc, std::span<const char> bytes) {
  return crc32_gzip_refl(crc, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

/// Fills as much of `buffer` as the member's packed bytes from `offset` on can.
std::span<char> read_packed(const ZipMember& member, std::uint64_t offset, std::span<char> buffer) {
  if (offset >= member.packed_size) return {};
  buffer = buffer.first(std::min<std::uint64_t>(buffer.size(), member.packed_size - offset));
  if (member.archive->read_at(member.offset + offset, buffer) != buffer.size()) member.damaged();
  return buffer;
}

class StoredMember final : public ReadableFile {
 public:
  explicit StoredMember(ZipMember member) : member_(std::move(member)) {}

  std::uint64_t size() const override { return member_.size; }

  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const override {
    buffer = read_packed(member_, offset, buffer);
    // A look at an image's header should not cost the whole image.
    const std::uint64_t before = given_.fetch_add(buffer.size());
    if (before <= size() / 2 && before + buffer.size() > size() / 2 &&
        (buffer.size() == size() ? crc_after(0, buffer) : whole_crc()) != member_.crc) {
      member_.damaged();
    }
    return buffer.size();
  }

 private:
  std::uint32_t whole_crc() const {
    std::string piece(std::min(size(), kMemberPiece), '\0');
    std::uint32_t crc = 0;
    for (std::uint64_t offset = 0; offset < size(); offset += piece.size()) {
      throw_if_interrupted();
      crc = crc_after(crc, read_packed(member_, offset, piece));
    }
    return crc;
  }

  ZipMember member_;
  mutable std::atomic<std::uint64_t> given_ = 0;
};

/// Deflate can only be decoded in order. So the decoder's state is kept at the start of each stretch, from
/// where that stretch can be made again, and the stretches that were read last are kept too.
class DeflatedMember final : public ReadableFile {
 public:
  explicit DeflatedMember(ZipMember member)
      : member_(std::move(member)),
        stretch_bytes_(std::clamp<std::uint64_t>(member_.size / 256, 1 << 20, 16 << 20)) {}

  std::uint64_t size() const override { return member_.size; }

  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const override {
    const std::scoped_lock lock(mutex_);
    std::size_t done = 0;
    while (done < buffer.size() && offset + done < size()) {
      const std::uint64_t at = offset + done;
      done += stretch(at / stretch_bytes_).copy(&buffer[done], buffer.size() - done, at % stretch_bytes_);
    }
    return done;
  }

 private:
  static constexpr std::uint64_t kKeptBytes = 64 << 20;

  struct Decoder {
    Decoder() { isal_inflate_init(&state); }

    inflate_state state;
    std::uint64_t consumed = 0;
    std::uint32_t crc = 0;
  };

  const std::string& stretch(std::size_t number) const {
    const auto kept = std::ranges::find(kept_, number, [](const auto& each) { return each.first; });
    if (kept != kept_.end()) {
      kept_.splice(kept_.begin(), kept_, kept);
      return kept->second;
    }
    for (std::size_t next = std::min(number, starts_.size()); next <= number; ++next) {
      kept_.emplace_front(next, decode(next));
      if (kept_.size() > kKeptBytes / stretch_bytes_) kept_.pop_back();
    }
    return kept_.front().second;
  }

  std::string decode(std::size_t number) const {
    throw_if_interrupted();
    auto decoder =
        number == 0 ? std::make_unique<Decoder>() : std::make_unique<Decoder>(*starts_[number - 1]);
    const std::uint64_t left = size() - number * stretch_bytes_;
    std::string bytes(std::min(left, stretch_bytes_), '\0');
    fill(*decoder, bytes);
    decoder->crc = crc_after(decoder->crc, bytes);
    if (bytes.size() == left && decoder->crc != member_.crc) member_.damaged();
    if (bytes.size() < left && number == starts_.size()) starts_.push_back(std::move(decoder));
    return bytes;
  }

  void fill(Decoder& decoder, std::string& bytes) const {
    std::string input(std::min(member_.packed_size, kMemberPiece), '\0');
    inflate_state& state = decoder.state;
    state.avail_in = 0;
    state.next_out = reinterpret_cast<std::uint8_t*>(bytes.data());
    state.avail_out = static_cast<std::uint32_t>(bytes.size());
    while (state.avail_out > 0) {
      if (state.avail_in == 0) {
        state.next_in = reinterpret_cast<std::uint8_t*>(input.data());
        state.avail_in = static_cast<std::uint32_t>(read_packed(member_, decoder.consumed, input).size());
      }
      const std::pair before(state.avail_in, state.avail_out);
      if (isal_inflate(&state) != ISAL_DECOMP_OK || std::pair(state.avail_in, state.avail_out) == before)
        member_.damaged();
      decoder.consumed += std::int64_t{before.first} - state.avail_in;
    }
  }

  ZipMember member_;
  std::uint64_t stretch_bytes_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Decoder>> starts_;         // Of the second stretch, and so on.
  mutable std::list<std::pair<std::size_t, std::string>> kept_;  // The last one read comes first.
};

}  // namespace

void ZipMember::damaged() const {
  throw Error(fmt::format(
      "{} is damaged in its archive, and does not unpack to what was packed; download or pack it again",
      path));
}

std::unique_ptr<ReadableFile> open_member(ZipMember member) {
  constexpr std::uint64_t kBestRatio = 1032;  // Of deflate.
  if (member.packed_size > member.archive->size() ||
      (member.deflated ? member.size / kBestRatio > member.packed_size : member.size != member.packed_size) ||
      (member.size == 0 && member.crc != 0)) {
    member.damaged();
  }
  if (member.deflated) return std::make_unique<DeflatedMember>(std::move(member));
  return std::make_unique<StoredMember>(std::move(member));
}

}  // namespace dsvalidate
