#include "formats/tfrecord/window.h"

#include <algorithm>
#include <cstring>

#include "io/interrupt.h"

namespace dsvalidate::tfrecord {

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
  constexpr std::size_t kPiece = 256 << 10;

  throw_if_interrupted();
  // Moving no more than is freed keeps the copying linear.
  const std::size_t spent = std::min<std::uint64_t>(released_ - start_, filled_);
  if (spent >= filled_ - spent) {
    std::memmove(buffer_.data(), buffer_.data() + spent, filled_ - spent);
    start_ += spent;
    filled_ -= spent;
  }
  if (buffer_.size() < filled_ + kPiece) buffer_.resize(filled_ + kPiece);
  const std::size_t got = stream_.read({buffer_.data() + filled_, kPiece});
  filled_ += got;
  ended_ = got < kPiece;
}

}  // namespace dsvalidate::tfrecord
