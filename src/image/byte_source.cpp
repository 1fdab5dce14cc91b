#include "image/byte_source.h"

#include <algorithm>

namespace dsvalidate::image {

void ByteSource::load(std::uint64_t offset, std::size_t count) {
  // A header takes a few small reads. More than that is a walk through the file, which large reads suit.
  const std::size_t usual = ++loads_ <= 8 ? 4096 : 65536;
  buffer_.resize(std::min<std::uint64_t>(std::max(count, usual), size_ - offset));
  window_ = std::string_view(buffer_.data(), file_->read_at(offset, buffer_));
  start_ = offset;
}

}  // namespace dsvalidate::image
