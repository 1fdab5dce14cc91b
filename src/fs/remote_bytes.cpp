#include "fs/remote_bytes.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "dsvalidate/error.h"

namespace dsvalidate {
namespace {

constexpr std::uint64_t kLeastPiece = 64 << 10;
constexpr std::uint64_t kMostPiece = 4 << 20;
/// A second request takes longer than this many more bytes do.
constexpr std::uint64_t kWholeObject = 256 << 10;
/// A reader that skips no more than this is still reading through.
constexpr std::uint64_t kMostSkipped = 1 << 20;
constexpr std::uint64_t kMostAhead = 32 << 20;
constexpr std::uint64_t kMostHeld = 128 << 20;
constexpr std::uint64_t kPieceOverhead = 1 << 10;

}  // namespace

RemoteBytes::Piece RemoteBytes::piece_at(const RemoteObject& object, std::uint64_t offset,
                                         std::uint64_t wanted) {
  const auto after = pieces_.upper_bound({object.url, offset});
  Piece before;
  if (after != pieces_.begin() && std::prev(after)->first.first == object.url)
    before = std::prev(after)->second;
  if (offset < before.end()) return before;

  const bool whole = object.size <= kWholeObject;
  const std::uint64_t run = offset - before.end() <= kMostSkipped ? before.run : 0;
  const std::uint64_t limit =
      after != pieces_.end() && after->first.first == object.url ? after->second.start : object.size;
  Piece piece{.start = std::max(before.end(), whole ? 0 : offset - offset % kLeastPiece)};
  const std::uint64_t length =
      std::clamp(std::max(offset - piece.start + wanted, run), kLeastPiece, kMostPiece);
  piece.length = std::min(whole ? object.size : length, limit - piece.start);
  piece.run = run + piece.length;
  // One byte past the end shows whether the object has grown.
  const std::uint64_t end = piece.end() + (piece.end() == object.size ? 1 : 0);
  piece.ticket = link_.send("read", object.url, {std::to_string(piece.start), std::to_string(end)});

  by_age_.push_back(pieces_.emplace_hint(after, Key(object.url, piece.start), piece));
  for (held_ += piece.length + kPieceOverhead; held_ > kMostHeld; by_age_.pop_front()) {
    held_ -= by_age_.front()->second.length + kPieceOverhead;
    pieces_.erase(by_age_.front());
  }
  return piece;
}

std::size_t RemoteBytes::read(const RemoteObject& object, std::uint64_t offset, std::span<char> buffer) {
  std::size_t done = 0;
  while (done < buffer.size() && offset + done < object.size) {
    const std::uint64_t at = offset + done;
    std::unique_lock lock(mutex_);
    const Piece piece = piece_at(object, at, buffer.size() - done);
    // Never much more than has been read, since the reader of an archive may stop at any member's end.
    const std::uint64_t ahead = piece.run >= kMostPiece ? std::min(piece.run, kMostAhead) : 0;
    for (std::uint64_t next = piece.end(); next < std::min(piece.end() + ahead, object.size);)
      next = piece_at(object, next, kMostPiece).end();
    lock.unlock();
    const std::string& bytes = link_.wait(piece.ticket).at(1);
    if (bytes.size() != piece.length)
      throw Error(fmt::format("{} changed during the run, or only a part of it arrived", object.url));
    done += bytes.copy(buffer.data() + done, buffer.size() - done, at - piece.start);
  }
  return done;
}

void RemoteBytes::expect(const RemoteObject& object) {
  if (object.size == 0) return;
  const std::scoped_lock lock(mutex_);
  piece_at(object, 0, 1);
  piece_at(object, object.size - 1, 1);
}

}  // namespace dsvalidate
